import { readNumber } from '../../base/numbers.js';
import { readMoment } from '../../base/time.js';
import { FormatError } from '../format-error.js';
import type { Peekable } from './chunks.js';
import { CsvSplitter, type CsvRow } from './csv.js';

const DELIMITERS = [',', ';', '\t', '|'];
/** A spreadsheet may have a title and notes above its header. */
const SEARCHED_LINES = 30;
/** The rows below it show how wide the table is. */
const SAMPLED_ROWS = 100;
const HEAD_BYTES = 256 * 1024;

/** A row near the start of a file as one delimiter would cut it, with its cells trimmed. */
export interface Reading extends CsvRow {
  delimiter: string;
  isSpaced: boolean;
}

/** "Client Name" becomes client_name, which an expression can use. */
export function asFieldName(heading: string): string {
  const words = heading
    .normalize()
    .toLowerCase()
    .match(/[\p{L}\p{M}\p{N}]+/gu);
  return words?.join('_') ?? '';
}

/** Enough of a text to find its layout in. A pipe's writer may be slow, so it is not kept waiting for more lines than count. */
export async function peekHead(text: Peekable): Promise<Buffer> {
  for (let length = 1; ;) {
    const head = await text.peek(length);
    if (head.length < length || head.length >= HEAD_BYTES) return head;
    if (head.toString('latin1').split('\n', SAMPLED_ROWS + 1).length > SAMPLED_ROWS) return head;
    length = head.length + 1;
  }
}

function rowsOf(head: Buffer, delimiter: string): Reading[] {
  const splitter = new CsvSplitter({ delimiter });
  const rows: Reading[] = [];
  for (const chunk of [head.subarray(0, HEAD_BYTES), undefined]) {
    for (const row of splitter.rows(chunk)) {
      const isSpaced = delimiter !== '\t' && row.cells.slice(1).some((cell) => /^ ./.test(cell));
      if (rows.push({ ...row, cells: row.cells.map((cell) => cell.trim()), delimiter, isSpaced }) === SAMPLED_ROWS)
        return rows;
    }
  }
  return rows;
}

/** The rows that could be the header, for a reader that knows it by its names: the earliest first, and then the widest. */
export function readingsOf(head: Buffer): Reading[] {
  return DELIMITERS.flatMap((delimiter) => rowsOf(head, delimiter))
    .filter(({ line }) => line <= SEARCHED_LINES)
    .sort((a, b) => a.line - b.line || b.cells.length - a.cells.length);
}

/** The rows at the start of a file, cut by the delimiter that gives the most of them one width. */
export function tableOf(head: Buffer, given?: string): Reading[] {
  const tables = (given ? [given] : DELIMITERS).map((delimiter) => {
    const rows = rowsOf(head, delimiter);
    const [width, count] = commonest(rows.map(({ cells }) => cells.length).filter((width) => width > 1));
    // One column, with a delimiter in a few of its values.
    return { rows, width, count: count * 4 < rows.length && rows[0]?.cells.length === 1 ? 0 : count };
  });
  const [best] = tables.filter(({ count }) => count > 0).sort((a, b) => b.count - a.count || b.width - a.width);
  return (best ?? tables[0])?.rows ?? [];
}

/** The header among `rows`, whose names are not known: the first that spans the table and holds no values. */
export function headerOf(rows: readonly Reading[]): Reading | undefined {
  const spanOf = ({ cells }: Reading): number => cells.findLastIndex(Boolean) + 1;
  const filledIn = ({ cells }: Reading): number => cells.filter(Boolean).length;
  const [width] = commonest(rows.map(({ cells }) => cells.length));
  const usual = Math.max(...rows.filter(({ cells }) => cells.length === width).map(spanOf));
  const index = rows.findIndex((row) => spanOf(row) >= usual && filledIn(row) * 2 >= spanOf(row) && !isNote(row));
  const [above, header, below] = [rows[index - 1], rows[index], rows[index + 1]];
  if (!header) return undefined;
  const isAboveInDoubt =
    above && filledIn(above) > 1 && above.line === header.line - 1 && !(below && holdsValues(below));
  if (holdsValues(header) || isAboveInDoubt || header.line > SEARCHED_LINES) {
    throw new FormatError(
      `can't tell its header, since line ${header.line} looks like a row. Give the "header_line", or "columns" if it has none`,
    );
  }
  return header;
}

/** Excel's `sep=;`, and a remark as scripts write them. */
const isNote = ({ cells }: Reading): boolean => cells[0] === 'sep=' || /^# \S+ \S/.test(cells[0] ?? '');

/** A year may well be a heading. */
function holdsValues({ cells }: Reading): boolean {
  return cells.some(
    (cell) => !/^(19|20)\d\d$/.test(cell) && (readNumber(cell.slice(0, 50)) ?? readMoment(cell)) !== undefined,
  );
}

/** Of two that are equally common, the larger. */
function commonest(numbers: readonly number[]): [value: number, count: number] {
  const counts = new Map<number, number>();
  for (const number of numbers) counts.set(number, (counts.get(number) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1] || b[0] - a[0])[0] ?? [0, 0];
}
