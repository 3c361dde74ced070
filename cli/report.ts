import { UsageError, WeirError } from '../base/errors.js';
import { printable } from '../base/log.js';
import { Guest } from '../store/connection/guest/guest.js';
import { allReports, findReport, type Report } from '../store/reports/catalogue.js';
import { formatReport } from '../store/reports/report-file.js';
import { isComputed, queryOf, readerOf, runReport, type ReportReaders } from '../store/reports/run.js';
import { inScope, lackedBy, readScope, WHOLE_STORE, type Scope, type TypedScope } from '../store/reports/scope.js';
import { drawReport } from './bars.js';
import { alignColumns } from './columns.js';
import type { Format, GlobalOptions } from './command.js';
import { print, printRows } from './print-rows.js';
import { withStore } from './with-store.js';

interface Arguments extends GlobalOptions, TypedScope {
  name: string | undefined;
  list: boolean | undefined;
  sql: boolean | undefined;
  format: Format;
}

export async function report(args: Arguments): Promise<void> {
  const { data, format } = args;
  if (args.list) return list(allReports(data));
  if (args.name === undefined) {
    const reports = allReports(data);
    if (args.sql || format !== 'table')
      throw new UsageError(`name one report: ${reports.map(({ name }) => name).join(', ')}`);
    return withScope(args, (readers, scope, signal) => printAll(readers, reports, scope, signal));
  }
  const chosen = findReport(data, args.name);
  const needsStore = isComputed(chosen) || chosen.problem || (args.since ?? args.until ?? args.origin) !== undefined;
  if (args.sql && !needsStore) return print([formatReport({ ...chosen, query: inScope(chosen.query, WHOLE_STORE) })]);
  return withScope(args, async (readers, scope, signal) => {
    if (format === 'table' && !args.sql)
      return print([drawReport(chosen, await runReport(readers, chosen, scope, signal), scope)]);
    const sql = await queryOf(readers.connection, chosen, scope, signal);
    if (args.sql) return print([formatReport({ ...chosen, query: sql })]);
    return printRows(readerOf(readers, chosen), { sql, signal }, format);
  });
}

async function withScope(
  args: Arguments,
  work: (readers: ReportReaders, scope: Scope, signal: AbortSignal) => Promise<void>,
): Promise<void> {
  await withStore(args, async (connection, signal) => {
    const guest = new Guest(connection, !args.clickhouse);
    return work({ connection, guest }, await readScope(connection, args, (field) => `--${field}`), signal);
  });
}

function list(reports: Report[]): Promise<void> {
  const rows = reports.map(({ name, title, description, problem }) =>
    [name, problem ?? (description || title)].map(printable),
  );
  return print(alignColumns(rows, [false, false]).map((line) => `${line}\n`));
}

/** A report that fails doesn't keep the others from being printed. */
async function printAll(readers: ReportReaders, reports: Report[], scope: Scope, signal: AbortSignal): Promise<void> {
  const [empty, leftOut, failures]: [string[], string[], string[]] = [[], [], []];
  for (const one of reports) {
    if (!one.problem && lackedBy(one.query, scope)) {
      leftOut.push(one.name);
      continue;
    }
    try {
      const result = await runReport(readers, one, scope, signal);
      if (result.rows.length === 0) empty.push(one.name);
      else await print([drawReport(one, result, scope), '\n']);
    } catch (error) {
      if (!(error instanceof WeirError) || !one.path) throw error;
      failures.push(error.message);
    }
  }
  if (empty.length > 0) console.error(printable(`No data yet for: ${empty.join(', ')}`));
  if (leftOut.length > 0)
    console.error(printable(`Left out, since what they count has no such time or origin: ${leftOut.join(', ')}`));
  if (failures.length > 0) throw new WeirError(failures.join('\n'));
}
