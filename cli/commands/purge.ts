import { defineCommand } from '../command.js';

export const purgeCommand = defineCommand({
  usage: 'purge <lists..>',
  summary: 'Remove the stored torrents that block lists name, with their files and sightings',
  options: (cli) =>
    cli
      .positional('lists', {
        type: 'string',
        array: true,
        demandOption: true,
        describe: 'Block list files, hashes or magnet links',
      })
      .option('dry-run', { type: 'boolean', default: false, describe: 'Only print the torrents that would go' })
      .example('$0 purge blocked.txt --dry-run', 'See what a list would remove')
      .example('$0 purge blocked.txt', 'Remove it')
      .example('$0 purge c9e15763f722f23e98a29decdfae341b98d53056', 'Remove one torrent'),
  async run(args) {
    const { purge } = await import('../purge.js');
    return purge(args.lists, args.dryRun, args);
  },
});
