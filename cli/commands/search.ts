import { printable } from '../../base/log.js';
import type { Advice } from '../../store/search/advice.js';
import { defineCommand, formatOption } from '../command.js';
import { filterOptions, filtersOf, single } from '../search-options.js';

/** What fits a terminal. The other formats have every column of `torrents`. */
const TABLE_COLUMNS = `if(content = 'fake', concat('[FAKE: a program] ', found.name), found.name) AS name,
  formatReadableSize(size) AS total, file_count AS files, announces, seeders,
  toDate(added) AS day, toDate(last_seen) AS seen, infohash`;

export const searchCommand = defineCommand({
  usage: 'search [terms..]',
  summary: 'Find torrents by their name, or by what they are',
  options: (cli) =>
    filterOptions(
      cli.positional('terms', { type: 'string', array: true, describe: 'Words, an info-hash or a magnet link' }),
    )
      .option('sort', {
        ...single,
        describe:
          'What comes first: best, newest, announces, size, seeders, seen or episode. Default: best for terms, else newest',
      })
      .option('limit', { ...single, default: '20', describe: 'Rows to print, up to 100,000' })
      .option('format', formatOption)
      .example('$0 search amelie 4k', 'Any spelling, and the best match first')
      .example('$0 search --match exact ubuntu 22.04', 'Both substrings as typed, the newest first')
      .example(`$0 search --title '"Reed"' --sort episode`, 'One series, in order')
      .example('$0 search 纪录片 --sort announces', 'The most popular first')
      .example('$0 search debian --exclude arm --min-size 1GB', 'With filters')
      .example('$0 search --content ebook --since 7d', 'Filters alone')
      .example('$0 search --files -- concert -live', 'A term that starts with a hyphen goes after --'),
  async run(args) {
    const { z } = await import('zod');
    const { withStore } = await import('../with-store.js');
    const { printRows } = await import('../print-rows.js');
    const { findTorrents, MAX_LIMIT, SEARCH_ORDERS, torrentRows, usualOrder } =
      await import('../../store/search/search.js');
    const { adviceFor } = await import('../../store/search/advice.js');
    const { oneOf, parseTyped, wholeNumber } = await import('../../store/search/filters.js');
    const { UsageError } = await import('../../base/errors.js');
    const { terms = [], format } = args;
    const { isEmpty, ...filters } = await filtersOf(args, terms);
    const { sort = usualOrder(filters), limit } = parseTyped(
      z.object({ sort: oneOf(SEARCH_ORDERS).optional(), limit: wholeNumber(1, MAX_LIMIT) }),
      { sort: args.sort, limit: args.limit },
      (field) => `--${field}`,
    );
    if (isEmpty && terms.length === 0)
      throw new UsageError('give a term or a filter to search for\nSee "weir search --help".');
    return withStore(args, async (connection, signal) => {
      const search = { ...filters, sort, limit, signal };
      const hashes = await findTorrents(connection, search);
      if (hashes.length === 0)
        console.error('%s', `No torrent matches. ${wordsOf(await adviceFor(connection, search))}`.trim());
      if (hashes.length === 0 && format === 'table') return;
      const columns = format === 'table' ? TABLE_COLUMNS : '*';
      await printRows(connection, { ...torrentRows(hashes, columns), signal }, format);
    });
  },
});

function wordsOf(advice: Advice | undefined): string {
  switch (advice?.kind) {
    case 'not stored':
      return `${advice.hash} is not stored; "weir run magnets" can fetch it.`;
    case 'broken link':
      return advice.problem;
    case 'best would match':
      return 'Some do with --match best, which forgives spelling.';
    case 'typing error':
      return `Did you mean "${printable(advice.suggestion)}"?`;
    default:
      return '';
  }
}
