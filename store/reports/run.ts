import { UsageError, WeirError } from '../../base/errors.js';
import { matchName, unknownName } from '../../base/names.js';
import { formatSize } from '../../base/quantities.js';
import { bind, QueryError, type Connection, type Reader } from '../connection/connection.js';
import { firstRows, TEXT_ROWS, type TextBlock, type TextColumn } from '../connection/text-rows.js';
import { componentRows, pageRankRows } from '../graph/measures.js';
import { MEANINGS } from '../schema/meanings.js';
import type { Report } from './catalogue.js';
import type { ReportChart } from './report-file.js';
import { inScope, lackedBy, WHOLE_STORE, type Scope } from './scope.js';
import { namesReadBy } from './sql-text.js';

export interface ReportReaders {
  connection: Connection;
  /** For reports of one's own. Whoever may open the page can save one, so they get no more rights than its queries. */
  guest: Reader;
}

export interface ReportResult extends TextBlock {
  /** The report has more rows than these. */
  isCut: boolean;
  /** The report's chart, with its columns as the result spells them. */
  chart: (ReportChart & { x: string }) | undefined;
}

/** These take many rounds over a graph, so Weir computes them, and the report's query only lays them out. */
const MEASURES = new Map([
  ['pagerank', pageRankRows],
  ['components', componentRows],
]);
const measureOf = ({ name, path }: Report): typeof pageRankRows | undefined => (path ? undefined : MEASURES.get(name));

export const isComputed = (report: Report): boolean => measureOf(report) !== undefined;

/** Those of Weir's views that it reads. */
export function viewsOf(report: Report): string[] {
  return isComputed(report) ? ['users'] : namesReadBy(report.query).filter((name) => Object.hasOwn(MEANINGS, name));
}

/** A query that gives the report's rows by itself. */
export async function queryOf(
  connection: Connection,
  report: Report,
  scope: Scope,
  signal?: AbortSignal,
): Promise<string> {
  if (report.problem) throw new WeirError(report.problem);
  const lacked = lackedBy(report.query, scope);
  if (lacked) throw new UsageError(`what the report "${report.name}" counts has no ${lacked}`);
  return bind({ sql: inScope(report.query, scope), params: await measureOf(report)?.(connection, signal) });
}

/** Gives a way to read the report's rows in any format. */
export function readerOf({ connection, guest }: ReportReaders, { path }: Report): Reader {
  if (!path) return connection;
  return {
    async *query(query) {
      try {
        yield* guest.query(query);
      } catch (error) {
        throw error instanceof QueryError ? new WeirError(`${path}: ${error.message}`) : error;
      }
    },
  };
}

export async function runReport(
  readers: ReportReaders,
  report: Report,
  scope = WHOLE_STORE,
  signal?: AbortSignal,
): Promise<ReportResult> {
  const sql = await queryOf(readers.connection, report, scope, signal);
  const result = await firstRows(
    readerOf(readers, report).query({ sql, format: TEXT_ROWS, interactive: true, signal }),
  );
  return { ...result, chart: chartFor(report, result.columns) };
}

function chartFor({ chart, name, path = name }: Report, columns: TextColumn[]): ReportResult['chart'] {
  if (!chart) return undefined;
  const names = columns.map((column) => column.name);
  const find = (typed: string): string => {
    const found = matchName(typed.trim(), names);
    if (found === undefined)
      throw new WeirError(`${path}: its chart has an ${unknownName('column', typed.trim(), names)}`);
    return found;
  };
  // A column's name may hold a comma too, as `round(x, 2)` does.
  const y = chart.y.flatMap((typed) => (matchName(typed, names) ? [typed] : typed.split(','))).map(find);
  const text = columns.find((column) => y.includes(column.name) && column.kind !== 'number');
  if (text) throw new WeirError(`${path}: its chart needs numbers, but the column "${text.name}" is ${text.type}`);
  return { kind: chart.kind, y, x: chart.x ? find(chart.x) : (names[0] ?? ''), by: chart.by && find(chart.by) };
}

/** The rows of each origin that is compared, or else of each site, apart. One such column names each part. */
export function partsOf({ columns, rows, chart }: ReportResult, { origins }: Scope): (TextBlock & { name?: string })[] {
  const key = origins.length > 1 ? 'origin' : 'site';
  const at = columns.findIndex(({ name }) => name === key);
  if (at < 0 || (key === 'site' && (!chart || chart.x === key || chart.by === key))) return [{ columns, rows }];
  const parts = new Map<string, TextBlock['rows']>(key === 'origin' ? origins.map((name) => [name, []]) : []);
  for (const row of rows) {
    const name = row[at] ?? '';
    if (!parts.has(name)) parts.set(name, []);
    parts.get(name)?.push(row.toSpliced(at, 1));
  }
  return [...parts].map(([name, own]) => ({ name, columns: columns.toSpliced(at, 1), rows: own }));
}

const FIGURE = new Intl.NumberFormat('en', { maximumSignificantDigits: 4 });

/** A cell for people to read. A hash stands in for a name that is not known. */
export function formatCell({ columns }: TextBlock, row: (string | null)[], at: number): string {
  const [text, column] = [row[at] ?? '', columns[at]];
  if (column?.name === 'torrent' && text === '') return row[columns.findIndex(({ name }) => name === 'infohash')] ?? '';
  if (column?.kind === 'time') return text.replace('T', ' ').replace(/(:00(\.0+)?|\.\d+)?Z?$/, '');
  if (column?.kind !== 'number' || !/^-?\d/.test(text) || column.name === 'year') return text;
  if (column.name === 'bytes') return formatSize(Number(text));
  if (/^-?\d+$/.test(text)) return BigInt(text).toLocaleString('en');
  // By significant digits, so that a small figure never reads 0, or the same as its neighbours.
  return Math.abs(Number(text)) < 1000 ? FIGURE.format(Number(text)) : Math.round(Number(text)).toLocaleString('en');
}
