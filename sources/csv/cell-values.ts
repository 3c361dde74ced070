import { MAX_DIGITS, readNumber } from '../../base/numbers.js';
import { FormatError } from '../../protocols/format-error.js';
import type { Reading } from '../../protocols/input/csv-header.js';

/** With a leading zero or plus it is a code or a phone number, and 12e34 may be a hash. */
const PLAIN_NUMBER = /^ *-?(0|[1-9]\d*)(\.\d+(e[-+]?\d+)?|e[-+]\d+)? *$/i;
const WITH_DECIMAL_COMMA = /^ *-?(\d+|[1-9]\d{0,2}([.\s]\d{3})+)(,\d+)? *$/;
/** Its mark could group thousands, or start a fraction. */
const EITHER_WAY = /^ *-?[1-9]\d{0,2}[.,]\d{3} *$/;

interface CellOptions {
  text: readonly string[];
  time: string;
  decimal_comma?: boolean | undefined;
}

/** Gives a cell's value. `rows` are the first below the header. */
export function cellReader(
  { text, time, decimal_comma }: CellOptions,
  rows: readonly Reading[],
): (cell: string, name: string) => unknown {
  const hasDecimalComma = decimal_comma ?? decimalCommaIn(rows);
  return (cell, name) => {
    // A row with an empty time must not pass for one that has no such field.
    if (cell === '') return name === time ? cell : null;
    if (cell.length > MAX_DIGITS || text.includes(name)) return cell;
    if (hasDecimalComma === undefined && EITHER_WAY.test(cell)) {
      throw new FormatError(
        `${name}: ${cell.trim()} may be thousands or a fraction; give "decimal_comma" as true or false`,
      );
    }
    const spelt =
      hasDecimalComma && WITH_DECIMAL_COMMA.test(cell) ? cell.replace(/[.\s]/g, '').replace(',', '.') : cell;
    return PLAIN_NUMBER.test(spelt) ? (readNumber(spelt) ?? cell) : cell;
  };
}

/** Spreadsheets separate with semicolons where the comma is the decimal mark, but so do others. Undefined if no column tells. */
function decimalCommaIn(rows: readonly Reading[]): boolean | undefined {
  if (rows[0]?.delimiter !== ';') return false;
  const columns = rows[0].cells.map((_, index) => rows.flatMap(({ cells }) => cells[index] || []));
  const shows = (mark: string, form: RegExp): boolean =>
    columns.some(
      (cells) =>
        cells.every((cell) => form.test(cell)) && cells.some((cell) => cell.includes(mark) && !EITHER_WAY.test(cell)),
    );
  const [comma, point] = [shows(',', WITH_DECIMAL_COMMA), shows('.', PLAIN_NUMBER)];
  return comma === point ? undefined : comma;
}
