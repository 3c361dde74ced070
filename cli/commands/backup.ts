import { defineCommand } from '../command.js';

export const backupCommand = defineCommand({
  usage: 'backup <folder>',
  summary: 'Copy the embedded store and saved state to a new folder, also while a pipeline runs',
  options: (cli) =>
    cli
      .positional('folder', { type: 'string', demandOption: true, describe: 'It must not exist yet' })
      .example('$0 backup /mnt/backups/weir-monday', ''),
  async run(args) {
    const { backUp } = await import('../../store/upkeep/backup.js');
    const { withEmbedded } = await import('../with-embedded.js');
    await withEmbedded(args, (signal) => backUp(args.data, args.folder, signal));
    console.error('Backed up %s to %s.', args.data, args.folder);
  },
});
