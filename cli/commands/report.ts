import { defineCommand, formatOption } from '../command.js';

export const reportCommand = defineCommand({
  usage: 'report [name]',
  summary: 'Print ready-made analytics: one report, or all of them',
  options: (cli) =>
    cli
      .positional('name', { type: 'string', describe: 'One of the reports that --list shows' })
      .option('list', { type: 'boolean', conflicts: 'sql', describe: 'Name the reports' })
      .option('sql', { type: 'boolean', describe: "Print the report's query, to copy and change" })
      .option('format', formatOption)
      .example('$0 report', 'Every report that has data')
      .example('$0 report trending --format csv', 'One, for a spreadsheet')
      .example('$0 report clients --sql > mine.sql', 'A start for your own'),
  async run(args) {
    const { matchName, unknownName } = await import('../../base/names.js');
    const { UsageError } = await import('../../base/errors.js');
    const { isPlainSql, loadReport, REPORT_NAMES, runReport, statementOf } = await import('../../store/reports.js');
    const { drawReport } = await import('../bars.js');
    const { alignColumns } = await import('../columns.js');
    const { print, printRows } = await import('../print-rows.js');
    const { withStore } = await import('../with-store.js');
    const all = REPORT_NAMES.map(loadReport);
    if (args.list) {
      const lines = alignColumns(
        all.map(({ name, description }) => [name, description]),
        [false, false],
      );
      return print(lines.map((line) => `${line}\n`));
    }
    if (args.name === undefined) {
      if (args.sql || args.format !== 'table') throw new UsageError(`name one report: ${REPORT_NAMES.join(', ')}`);
      return withStore(args, async (connection, signal) => {
        const empty: string[] = [];
        for (const report of all) {
          const rows = await runReport(connection, report, signal);
          if (rows.length === 0) empty.push(report.name);
          else await print([drawReport(report, rows), '\n']);
        }
        if (empty.length > 0) console.error(`No data yet for: ${empty.join(', ')}`);
      });
    }
    const name = matchName(args.name, REPORT_NAMES);
    if (!name) throw new UsageError(unknownName('report', args.name, REPORT_NAMES));
    const report = loadReport(name);
    if (args.sql && !isPlainSql(report))
      throw new UsageError(`Weir computes ${name} itself, so it has no query to copy`);
    if (args.sql) return print([report.sql]);
    return withStore(args, async (connection, signal) => {
      if (args.format === 'table') return print([drawReport(report, await runReport(connection, report, signal))]);
      return printRows(connection, { ...(await statementOf(connection, report, signal)), signal }, args.format);
    });
  },
});
