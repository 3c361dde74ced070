import { defineCommand, formatOption } from '../command.js';

/** A FORMAT clause of the user's own, which ClickHouse obeys whatever format is asked for. */
const OWN_FORMAT = /\bFORMAT\s+(?!(ASC|DESC)\b)\w+(\s+SETTINGS\s[^]*)?[\s;]*$/i;

export const sqlCommand = defineCommand({
  usage: 'sql <query>',
  summary: 'Run ClickHouse SQL over the views: sightings, torrents, files, dht_traffic, users, friendships',
  options: (cli) =>
    cli
      .positional('query', {
        type: 'string',
        demandOption: true,
        describe: 'One statement, or - to read it from standard input',
      })
      .option('format', formatOption)
      .example('$0 sql "SELECT kind, count() FROM sightings GROUP BY kind"', '')
      .example('$0 sql "SELECT * FROM torrents" --format parquet > torrents.parquet', '')
      .example('$0 sql - < report.sql', ''),
  async run(args) {
    const { withStore } = await import('../with-store.js');
    const { printAsIs, printRows } = await import('../print-rows.js');
    const { text } = await import('node:stream/consumers');
    const sql = args.query === '-' ? await text(process.stdin) : args.query;
    return withStore(args, (connection, signal) => {
      const query = { sql, signal, free: true };
      if (OWN_FORMAT.test(sql)) return printAsIs(connection.query({ ...query, format: 'TabSeparated' }));
      return printRows(connection, query, args.format);
    });
  },
});
