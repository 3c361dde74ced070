import { UsageError } from '../../base/errors.js';
import { defineCommand } from '../command.js';
import { filterOptions, filtersOf, single } from '../search-options.js';

export const purgeCommand = defineCommand({
  usage: 'purge [lists..]',
  summary: 'Remove torrents with their files and sightings, and keep them out',
  options: (cli) =>
    filterOptions(
      cli
        .positional('lists', {
          type: 'string',
          array: true,
          describe: 'Block list files, builtin:abuse, builtin:fakes, builtin:adult, hashes or magnet links',
        })
        .option('dry-run', { type: 'boolean', default: false, describe: 'Only print the torrents that would go' })
        .option('undo', { type: 'boolean', describe: 'Let the torrents that these arguments purged be stored again' })
        .option('all', { type: 'boolean', implies: 'undo', describe: 'With --undo: all that was ever purged' })
        .option('origin', {
          ...single,
          describe: 'In place of torrents: the sightings, messages and counts of a crawl or capture',
        })
        .option('keep-counts', { type: 'boolean', implies: 'origin', describe: 'With --origin: only its raw rows' })
        .option('search', {
          ...single,
          describe: 'In place of lists: what "weir search --match exact" finds for these terms',
        }),
    )
      .example('$0 purge blocked.txt --dry-run', 'See what a list would remove')
      .example('$0 purge c9e15763f722f23e98a29decdfae341b98d53056', 'Remove one torrent')
      .example('$0 purge --search "codec pack" --max-size 5MB', 'Remove what a search finds')
      .example('$0 purge --origin monday.pcap', 'Take a replay back'),
  async run(args) {
    const { byLists, bySearch, purge, purgeOrigin, undoPurge } = await import('../purge.js');
    const { lists = [], search = '', dryRun, undo, all, origin } = args;
    // It removes things, so it takes only what was typed.
    const filters = await filtersOf({ ...args, match: args.match ?? 'exact' }, [search]);
    const ways = [lists.length > 0, !filters.isEmpty, all, origin !== undefined].filter(Boolean).length;
    if (ways === 0)
      throw new UsageError('name a list, a hash, --search TERMS, a filter or --origin NAME\nSee "weir purge --help".');
    if (ways > 1)
      throw new UsageError('give only one of these: lists and hashes, a search and its filters, --origin, or --all');
    if (undo && dryRun) throw new UsageError('--undo has no dry run; the view "purged" lists what is kept out');
    if (origin !== undefined && undo)
      throw new UsageError('an origin is not kept out; replay it again to bring it back');
    if (origin !== undefined)
      return purgeOrigin(origin, { isDry: dryRun, keepsCounts: args.keepCounts ?? false }, args);
    if (all) return undoPurge(undefined, args);
    // As typed, since an age such as 7d means another time each day.
    const typed = Object.keys(filters).map((name) => [name, args[name.replace('_', '-')]]);
    const rule = JSON.stringify({ search, ...Object.fromEntries(typed) });
    const selection = lists.length > 0 ? byLists(lists) : bySearch(filters, rule);
    return undo ? undoPurge(selection, args) : purge(selection, dryRun, args);
  },
});
