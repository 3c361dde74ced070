import { defineCommand } from '../command.js';

export const restoreCommand = defineCommand({
  usage: 'restore <folder>',
  summary: 'Fill a new or empty data folder from a backup',
  options: (cli) =>
    cli
      .positional('folder', { type: 'string', demandOption: true, describe: 'What "weir backup" wrote' })
      .example('$0 restore /mnt/backups/weir-monday --data restored', ''),
  async run(args) {
    const { restore } = await import('../../store/upkeep/backup.js');
    const { withEmbedded } = await import('../with-embedded.js');
    await withEmbedded(args, (signal) => restore(args.folder, args.data, signal));
    console.error('Restored %s into %s.', args.folder, args.data);
  },
});
