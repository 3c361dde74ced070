import { readingsOf, type Reading } from '../input/csv-header.js';
import { csvRecords, type CsvLayout } from '../input/csv-records.js';
import type { InputRecord, Records } from '../input/record.js';
import type { Columns } from './columns.js';
import { readHash } from './values.js';

const HASH_CELL = /[,;|\t\r\n][0-9a-f]{40}[,;|\t\r\n]/i;

/** Finds a dump's header and delimiter, by a column's name or else by the first hash. Without a header, the columns are 1, 2 and so on. */
export function findLayout(head: Buffer, columns: Columns): CsvLayout | undefined {
  const readings = readingsOf(head).filter(({ cells }) => cells.length > 1);
  const hasHash = (cells: string[]): boolean => cells.some((cell) => readHash(cell));
  const first = readings.find(({ cells }) => hasHash(cells) || columns.planFor(cells).sources.hash.length > 0);
  if (!first) return undefined;
  const { line, delimiter, cells } = first;
  const isAbove = (other: Reading): boolean =>
    other.line < line && other.delimiter === delimiter && other.cells.filter(Boolean).length > 1;
  const header = hasHash(cells) ? readings.findLast(isAbove) : first;
  const { isSpaced } = header ?? first;
  if (header) return { delimiter, isSpaced, names: header.cells, headerLine: header.line };
  return { delimiter, isSpaced, names: cells.map((_, column) => String(column + 1)), headerLine: line - 1 };
}

export async function* dumpRecords(input: AsyncIterable<Buffer>, layout: CsvLayout): Records {
  for await (const records of csvRecords(input, layout)) yield records.map(unlessJoined);
}

/** A cell over several lines is good CSV, but not one that holds the hash of a later row. */
function unlessJoined(record: InputRecord): InputRecord {
  const cells = Object.values(record.values ?? {}) as string[];
  if (!cells.some((cell) => /[\r\n]/.test(cell) && HASH_CELL.test(cell) && /[,;|\t]/.test(cell))) return record;
  return {
    number: record.number,
    text: cells.join(),
    problem: 'a quote that is not closed joins this row to those below it',
  };
}
