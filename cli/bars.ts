import stringWidth from 'string-width';
import { printable } from '../base/log.js';
import { formatCell, type Report, type ReportRow } from '../store/reports.js';
import { alignColumns } from './columns.js';

const BAR_WIDTH = 24;
const WIDEST_CELL = 48;
const WRAPPED_LINE = /\S.{0,78}(?= |$)/g;
const EIGHTHS = ['', '▏', '▎', '▍', '▌', '▋', '▊', '▉'];

/** A report as a titled table, with a bar after its value. */
export function drawReport({ title, description, method, value }: Report, rows: readonly ReportRow[]): string {
  const [first] = rows;
  if (!first) return `${title}\n${description}\nNo data yet.\n`;
  // The hash would wrap each line of an ordinary terminal. The other formats have it.
  const columns = Object.keys(first).filter((column) => column !== 'infohash');
  const most = Math.max(...rows.map((row) => Number(row[value])));
  const withBar = <Cell>(cells: Cell[], bar: Cell): Cell[] => cells.toSpliced(columns.indexOf(value) + 1, 0, bar);
  const body = rows.map((row) =>
    withBar(
      columns.map((column) => fit(printable(formatCell(row, column)))),
      barOf(Number(row[value]) / (most || 1)),
    ),
  );
  const isNumeric = columns.map((column) => typeof first[column] === 'number');
  const table = alignColumns([withBar(columns, ''), ...body], withBar(isNumeric, false));
  const notes = method ? ['', ...(`Method: ${method}`.match(WRAPPED_LINE) ?? [])] : [];
  return [title, description, '', ...table, ...notes, ''].join('\n');
}

function barOf(fraction: number): string {
  const eighths = Math.ceil(fraction * BAR_WIDTH * 8);
  return '█'.repeat(Math.floor(eighths / 8)) + (EIGHTHS[eighths % 8] ?? '');
}

function fit(text: string): string {
  const characters = [...text.slice(0, WIDEST_CELL * 4)];
  if (characters.length <= WIDEST_CELL && stringWidth(text) <= WIDEST_CELL) return text;
  characters.splice(WIDEST_CELL - 1);
  while (stringWidth(characters.join('')) >= WIDEST_CELL) characters.pop();
  return `${characters.join('')}…`;
}
