import { defineCommand, formatOption } from '../command.js';

/** What fits a terminal. The other formats have every column of `torrents`. */
const TABLE_COLUMNS =
  'name, formatReadableSize(size) AS total, file_count AS files, announces, toDate(added) AS day, infohash';

export const searchCommand = defineCommand({
  usage: 'search <terms..>',
  summary: 'Find torrents whose name has every term as a substring',
  options: (cli) =>
    cli
      .positional('terms', {
        type: 'string',
        array: true,
        demandOption: true,
        describe: 'Substrings, an info-hash or a magnet link',
      })
      .option('files', { type: 'boolean', default: false, describe: "Also look in the files' paths" })
      .option('sort', {
        choices: ['newest', 'announces', 'size'] as const,
        default: 'newest' as const,
        describe: 'What comes first',
      })
      .option('limit', { type: 'number', default: 20, requiresArg: true, describe: 'Rows to print, up to 100,000' })
      .option('format', formatOption)
      .example('$0 search ubuntu 22.04', 'Both terms, in any letter case')
      .example('$0 search 纪录片 --sort announces', 'The most popular first')
      .example('$0 search --files -- -live.flac', 'A term that starts with a hyphen goes after --'),
  async run(args) {
    const { withStore } = await import('../with-store.js');
    const { printRows } = await import('../print-rows.js');
    const { findTorrents, MAX_LIMIT, torrentRows } = await import('../../store/search.js');
    const { UsageError } = await import('../../engine/errors.js');
    const { terms, files, sort, limit, format } = args;
    if (!Number.isInteger(limit) || limit < 1 || limit > MAX_LIMIT) {
      throw new UsageError(`--limit takes a whole number from 1 to ${MAX_LIMIT}; for more, use "weir sql"`);
    }
    return withStore(args, async (connection, signal) => {
      const hashes = await findTorrents(connection, { text: terms.join(' '), files, sort, limit });
      if (hashes.length === 0) console.error('No torrent matches.');
      if (hashes.length === 0 && format === 'table') return;
      await printRows(
        connection,
        { ...torrentRows(hashes, sort, format === 'table' ? TABLE_COLUMNS : '*'), signal },
        format,
      );
    });
  },
});
