import { readFileSync } from 'node:fs';
import { shipped } from '../package-root.js';
import { selectRows, type Connection, type Statement } from './connection/connection.js';
import { componentRows, pageRankRows } from './graph/measures.js';

/** The files in reports/, in the order in which they are shown. */
export const REPORT_NAMES = [
  'most-announced',
  'top-torrents',
  'trending',
  'discoveries',
  'resolve-yield',
  'clients',
  'messages',
  'traffic',
  'talkers',
  'versions',
  'round-trips',
  'sessions',
  'churn',
  'dht-size',
  'suspects',
  'categories',
  'sizes',
  'levels',
  'best-connected',
  'pagerank',
  'components',
  'friendship-changes',
] as const;
export type ReportName = (typeof REPORT_NAMES)[number];

export interface Report {
  name: ReportName;
  title: string;
  description: string;
  /** How it comes to its figures, and what they can't tell. Empty where the description says it all. */
  method: string;
  /** Bars compare things, and columns follow a scale. The query's first column labels them. */
  chart: 'bars' | 'columns';
  /** The column that gives their length. */
  value: string;
  sql: string;
}

export type ReportRow = Record<string, string | number>;

/** A report's file starts with comments: its title, a description, its chart as `Bars: column`, and any `Method: …`. */
export function loadReport(name: ReportName): Report {
  const sql = readFileSync(shipped('reports', `${name}.sql`), 'utf8');
  const comments = sql.slice(0, sql.search(/^[^-]/m)).split('\n');
  const [title = '', description = '', drawing = '', ...rest] = comments.map((line) => line.slice(2).trim());
  const method = rest.join(' ').replace('Method: ', '').trim();
  const [kind, value = ''] = drawing.split(': ');
  return { name, title, description, method, chart: kind === 'Columns' ? 'columns' : 'bars', value, sql };
}

/** These take many rounds over a graph, so Weir computes them, and the report's query only lays them out. */
const MEASURES: Partial<Record<ReportName, typeof pageRankRows>> = {
  pagerank: pageRankRows,
  components: componentRows,
};

/** Whether its query gives its rows alone, and so is worth copying. */
export const isPlainSql = ({ name }: Report): boolean => !(name in MEASURES);

export async function statementOf(connection: Connection, report: Report, signal?: AbortSignal): Promise<Statement> {
  return { sql: report.sql, params: await MEASURES[report.name]?.(connection, signal) };
}

export async function runReport(connection: Connection, report: Report, signal?: AbortSignal): Promise<ReportRow[]> {
  return selectRows(connection, { ...(await statementOf(connection, report, signal)), interactive: true, signal });
}

const UNITS = ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB', 'EiB'];

export function formatSize(bytes: number): string {
  const power = Math.min(UNITS.length - 1, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  const amount = bytes / 1024 ** power;
  return `${amount.toFixed(power === 0 || amount >= 100 ? 0 : 1)} ${UNITS[power]}`;
}

/** A report's cell for people to read. A hash stands in for a name that is not known. */
export function formatCell(row: ReportRow, column: string): string {
  const value = row[column];
  if (column === 'torrent' && value === '') return String(row.infohash);
  if (typeof value === 'number') return column === 'bytes' ? formatSize(value) : value.toLocaleString('en');
  return column === 'hour' || column === 'time' ? String(value).slice(0, 16).replace('T', ' ') : (value ?? '');
}
