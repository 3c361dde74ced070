import { defineCommand, formatOption } from '../command.js';

export const sqlCommand = defineCommand({
  usage: 'sql <query>',
  summary: 'Run ClickHouse SQL over views such as torrents, files, sightings and users',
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
    const { runSql } = await import('../run-sql.js');
    const { text } = await import('node:stream/consumers');
    return runSql(args.query === '-' ? await text(process.stdin) : args.query, args.format, args);
  },
});
