import { defineCommand, formatOption, last } from '../command.js';

/** What fits a terminal. The other formats have every column of `torrents`. */
const TABLE_COLUMNS =
  'name, formatReadableSize(size) AS total, file_count AS files, announces, toDate(added) AS day, infohash';

const single = { type: 'string', requiresArg: true, coerce: last<string> } as const;
const repeatable = { type: 'string', array: true, nargs: 1 } as const;

export const searchCommand = defineCommand({
  usage: 'search [terms..]',
  summary: 'Find torrents whose name has every term as a substring',
  options: (cli) =>
    cli
      .positional('terms', { type: 'string', array: true, describe: 'Substrings, an info-hash or a magnet link' })
      .option('files', { type: 'boolean', default: false, describe: "Also look in the files' paths" })
      .option('sort', { ...single, default: 'newest', describe: 'What comes first: newest, announces or size' })
      .option('limit', { ...single, default: '20', describe: 'Rows to print, up to 100,000' })
      .option('exclude', { ...repeatable, describe: 'Leave out torrents with this term. May be repeated' })
      .option('regex', { ...single, describe: 'An RE2 expression that must match too, in any letter case' })
      .option('category', {
        ...repeatable,
        describe: 'video, audio, book, image, software, archive or other. Several are comma-separated',
      })
      .option('season', { ...single, describe: 'The season in the name' })
      .option('episode', { ...single, describe: 'The episode in the name' })
      .option('min-size', { ...single, describe: 'At least this large, such as 700MB' })
      .option('max-size', { ...single, describe: 'At most this large, such as 4GiB' })
      .option('since', { ...single, describe: 'Added on or after a day (2026-01-31), or within an age (7d)' })
      .option('until', { ...single, describe: 'Added on or before a day, or longer ago than an age' })
      .option('format', formatOption)
      .example('$0 search ubuntu 22.04', 'Both terms, in any letter case')
      .example('$0 search 纪录片 --sort announces', 'The most popular first')
      .example('$0 search debian --exclude arm --min-size 1GB', 'With filters')
      .example('$0 search --category book --since 7d', 'Filters alone')
      .example('$0 search --files -- -live.flac', 'A term that starts with a hyphen goes after --'),
  async run(args) {
    const { withStore } = await import('../with-store.js');
    const { printRows } = await import('../print-rows.js');
    const { findTorrents, MAX_LIMIT, SEARCH_ORDERS, torrentRows } = await import('../../store/search.js');
    const { oneOf, parseTyped, typedFilters, wholeNumber } = await import('../../store/search-filters.js');
    const { UsageError } = await import('../../base/errors.js');
    const { terms = [], files, format, regex, season, episode, since, until } = args;
    const { sort, limit, ...filters } = parseTyped(
      typedFilters.extend({ sort: oneOf(SEARCH_ORDERS), limit: wholeNumber(1, MAX_LIMIT) }),
      {
        ...{ regex, season, episode, since, until, sort: args.sort, limit: args.limit },
        exclude: args.exclude?.join(' '),
        category: args.category?.join(','),
        min_size: args.minSize,
        max_size: args.maxSize,
      },
      (field) => `--${field.replace('_', '-')}`,
    );
    if (terms.length === 0 && Object.keys(filters).length === 0) {
      throw new UsageError('give a term or a filter to search for\nSee "weir search --help".');
    }
    return withStore(args, async (connection, signal) => {
      const hashes = await findTorrents(connection, { ...filters, text: terms.join(' '), files, sort, limit, signal });
      if (hashes.length === 0) console.error('No torrent matches.');
      if (hashes.length === 0 && format === 'table') return;
      const columns = format === 'table' ? TABLE_COLUMNS : '*';
      await printRows(connection, { ...torrentRows(hashes, sort, columns), signal }, format);
    });
  },
});
