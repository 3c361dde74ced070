import { UsageError } from '../../base/errors.js';
import { defineCommand, last } from '../command.js';
import { filterOptions, filtersOf, single } from '../search-options.js';

const lowered = (value: string | string[]): string => last(value).toLowerCase();

export const exportCommand = defineCommand({
  usage: 'export <what> [terms..]',
  summary: 'Write the torrents for "weir import" to standard output',
  options: (cli) =>
    filterOptions(
      cli
        .positional('what', { choices: ['torrents'], coerce: lowered, demandOption: true })
        .positional('terms', { type: 'string', array: true, describe: 'Only the torrents that "weir search" finds' })
        .option('format', { ...single, coerce: lowered, describe: 'Torrents are jsonl' }),
    )
      .example('$0 export torrents | gzip > torrents.jsonl.gz', 'All, with their files, dates, seeders and announces')
      .example('$0 export torrents debian --since 30d', 'Those that a search finds'),
  async run(args) {
    const { exportTorrents } = await import('../export.js');
    const { terms = [], format } = args;
    const filters = await filtersOf(args, terms);
    if (format !== undefined && format !== 'jsonl') {
      throw new UsageError(
        'torrents are exported as jsonl. "weir sql" and "weir search" write tables in other formats',
      );
    }
    return exportTorrents(filters.isEmpty ? undefined : filters, args);
  },
});
