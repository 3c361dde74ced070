import stringWidth from 'string-width';
import { printable } from '../base/log.js';
import type { TextBlock } from '../store/connection/text-rows.js';
import type { Report } from '../store/reports/catalogue.js';
import { formatCell, partsOf, type ReportResult } from '../store/reports/run.js';
import type { Scope } from '../store/reports/scope.js';
import { alignColumns } from './columns.js';

const BAR_WIDTH = 24;
const WIDEST_CELL = 48;
const WRAPPED_LINE = /\S.{0,78}(?= |$)/g;
const EIGHTHS = ['', '▏', '▎', '▍', '▌', '▋', '▊', '▉'];

/** A report as a titled table for each site or origin, with a bar after its value. */
export function drawReport({ title, description, method }: Report, result: ReportResult, scope: Scope): string {
  const value = result.chart?.y[0];
  const tables = partsOf(result, scope).flatMap((part) => [
    '',
    ...(part.name === undefined ? [] : [`${part.name}:`]),
    // Origins are drawn to one scale, since they are to be compared.
    ...(part.rows.length > 0 ? tableOf(part, value, scope.origins.length > 1 ? result : part) : ['No data.']),
  ]);
  const cut = result.isCut ? [`These are the first ${result.rows.length} rows. "--format csv" gives all.`] : [];
  const notes = method ? ['', ...(`Method: ${method}`.match(WRAPPED_LINE) ?? [])] : [];
  const body = result.rows.length > 0 ? [...tables, ...cut, ...notes] : ['No data yet.'];
  return [title, ...(description ? [description] : []), ...body, ''].map(printable).join('\n');
}

function tableOf(part: TextBlock, value: string | undefined, scale: TextBlock): string[] {
  const amounts = ({ columns, rows }: TextBlock): number[] => {
    const at = columns.findIndex(({ name }) => name === value);
    return rows.map((row) => Math.max(0, Number(row[at]) || 0));
  };
  const [lengths, most] = [amounts(part), Math.max(...amounts(scale))];
  // Beside a torrent's name, the hash would wrap each line of an ordinary terminal. The other formats have it.
  const hasName = part.columns.some(({ name }) => name === 'torrent');
  const shown = [...part.columns.entries()].filter(([, { name }]) => name !== 'infohash' || !hasName);
  const barAt = shown.findIndex(([, { name }]) => name === value) + 1;
  const withBar = <Cell>(cells: Cell[], bar: Cell): Cell[] => (barAt > 0 ? cells.toSpliced(barAt, 0, bar) : cells);
  const body = part.rows.map((row, index) =>
    withBar(
      shown.map(([at]) => fit(printable(formatCell(part, row, at)))),
      barOf((lengths[index] ?? 0) / (most || 1)),
    ),
  );
  const [names, isNumeric] = [shown.map(([, { name }]) => name), shown.map(([, { kind }]) => kind === 'number')];
  return alignColumns([withBar(names, ''), ...body], withBar(isNumeric, false));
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
