import { UsageError } from '../../base/errors.js';
import { defineCommand, last } from '../command.js';
import { filterOptions, filtersOf, single } from '../search-options.js';

const lowered = (value: string | string[]): string => last(value).toLowerCase();

export const exportCommand = defineCommand({
  usage: 'export <what> [terms..]',
  summary: 'Write the torrents for "weir import", the friends for a graph tool, or all as a data set',
  options: (cli) =>
    filterOptions(
      cli
        .positional('what', { choices: ['torrents', 'graph', 'dataset'], coerce: lowered, demandOption: true })
        .positional('terms', {
          type: 'string',
          array: true,
          describe: 'Only the torrents that "weir search" finds. For a data set, its folder',
        })
        .option('format', { ...single, coerce: lowered, describe: 'Torrents are jsonl. A graph is gexf or graphml' })
        .option('private', {
          type: 'boolean',
          default: false,
          describe: 'Include private torrents, whose comments may hold a passkey',
        })
        .option('anonymise', {
          type: 'boolean',
          alias: 'anonymize',
          describe: 'For a data set: hide peers, nodes and users',
        })
        .option('site', { ...single, describe: 'For a graph: only this site' }),
    )
      .example('$0 export torrents | gzip > torrents.jsonl.gz', 'All, with their files, dates, seeders and announces')
      .example('$0 export torrents debian --since 30d', 'Those that a search finds')
      .example('$0 export graph --format gexf > friends.gexf', 'For Gephi')
      .example('$0 export dataset study --anonymise', 'A folder of Parquet files, to publish'),
  async run(args) {
    const { exportFriends, exportToFolder, exportTorrents } = await import('../export.js');
    const { what, terms = [], format, site } = args;
    const filters = await filtersOf(args, what === 'dataset' ? [] : terms);
    if (what === 'dataset') {
      const [folder, ...others] = terms;
      if (!folder || others.length > 0) throw new UsageError('name one folder: weir export dataset DIR');
      if (!filters.isEmpty || (format ?? 'parquet') !== 'parquet' || site !== undefined)
        throw new UsageError('a data set is the whole store as Parquet; it takes only --anonymise and --private');
      return exportToFolder(folder, { anonymise: args.anonymise ?? false, private: args.private }, args);
    }
    if (args.anonymise) throw new UsageError('--anonymise is for "weir export dataset"');
    if (what === 'graph') {
      if (!filters.isEmpty) throw new UsageError('terms and filters select torrents; a graph takes only --site');
      return exportFriends(format, site, args);
    }
    if (site !== undefined) throw new UsageError('--site is for "weir export graph"');
    if (format !== undefined && format !== 'jsonl') {
      throw new UsageError(
        'torrents are exported as jsonl. "weir sql" and "weir search" write tables in other formats',
      );
    }
    return exportTorrents(filters.isEmpty ? undefined : filters, args.private, args);
  },
});
