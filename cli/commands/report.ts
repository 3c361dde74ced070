import { defineCommand, formatOption } from '../command.js';
import { single } from '../search-options.js';

export const reportCommand = defineCommand({
  usage: 'report [name]',
  summary: "Print Weir's reports and those in DATA/reports: one, or all of them",
  options: (cli) =>
    cli
      .positional('name', { type: 'string', describe: 'One of the reports that --list shows' })
      .option('list', { type: 'boolean', conflicts: 'sql', describe: 'Name the reports' })
      .option('sql', { type: 'boolean', describe: "Print the report's query, to copy and change" })
      .option('since', { ...single, describe: 'From a day (2026-01-31), a time, or an age (7d, 2w, 6mo)' })
      .option('until', { ...single, describe: 'Up to the end of a day, a time, or an age' })
      .option('origin', {
        type: 'string',
        array: true,
        nargs: 1,
        describe: 'Only what this crawl or capture brought. Give two to compare them',
      })
      .option('format', formatOption)
      .example('$0 report', 'Every report that has data')
      .example('$0 report trending --format csv', 'One, for a spreadsheet')
      .example('$0 report clients --origin dht --origin study.pcap', 'A crawl beside a capture')
      .example('$0 report clients --sql > mine.sql', 'A start for your own, to put in DATA/reports'),
  run: async (args) => (await import('../report.js')).report(args),
});
