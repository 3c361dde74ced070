import { readFileSync } from 'node:fs';
import { shipped } from '../package-root.js';
import { selectRows, type Connection } from './connection.js';

/** The files in reports/, in the order in which they are shown. */
export const REPORT_NAMES = [
  'most-announced',
  'trending',
  'discoveries',
  'resolve-yield',
  'clients',
  'messages',
  'categories',
  'sizes',
  'levels',
  'best-connected',
] as const;
export type ReportName = (typeof REPORT_NAMES)[number];

export interface Report {
  name: ReportName;
  title: string;
  description: string;
  /** Bars compare things, and columns follow a scale. The query's first column labels them. */
  chart: 'bars' | 'columns';
  /** The column that gives their length. */
  value: string;
  sql: string;
}

export type ReportRow = Record<string, string | number>;

/** A report's file starts with three comments: its title, a description, and its chart as `Bars: column`. */
export function loadReport(name: ReportName): Report {
  const sql = readFileSync(shipped('reports', `${name}.sql`), 'utf8');
  const [title = '', description = '', drawing = ''] = sql.split('\n', 3).map((line) => line.slice(2).trim());
  const [kind, value = ''] = drawing.split(': ');
  return { name, title, description, chart: kind === 'Columns' ? 'columns' : 'bars', value, sql };
}

export function runReport(connection: Connection, { sql }: Report, signal?: AbortSignal): Promise<ReportRow[]> {
  return selectRows(connection, { sql, interactive: true, signal });
}

const UNITS = ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB', 'EiB'];

export function formatSize(bytes: number): string {
  const power = Math.min(UNITS.length - 1, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  const amount = bytes / 1024 ** power;
  return `${amount.toFixed(power === 0 || amount >= 100 ? 0 : 1)} ${UNITS[power]}`;
}

/** A report's cell for people to read. */
export function formatCell(column: string, value: string | number | undefined): string {
  if (typeof value === 'number') return column === 'bytes' ? formatSize(value) : value.toLocaleString('en');
  return column === 'hour' ? String(value).slice(0, 16).replace('T', ' ') : (value ?? '');
}
