import { causeOf } from '../../base/errors.js';
import { stringifyJson } from '../../base/json.js';
import { CsvSplitter, type CsvDialect, type CsvRow } from './csv.js';
import type { InputRecord, Records } from './record.js';

export interface CsvLayout extends CsvDialect {
  /** A name for each column. One with an empty name is left out. */
  names: readonly string[];
  /** Rows come after it. 0 for a file without a header. */
  headerLine: number;
  /** Gives a cell's value. Default: its text. A throw fails the row. */
  cellValue?: (cell: string, name: string) => unknown;
}

/** Gives the records that a chunk completes, or without a chunk the last ones. */
export function csvReader(layout: CsvLayout): (chunk?: Buffer) => Generator<InputRecord> {
  const splitter = new CsvSplitter({ ...layout, width: layout.names.length });
  let header: string[] = [];
  // Files that were joined each brought their header.
  const isHeader = ({ cells }: CsvRow): boolean =>
    header.length > 1 && header.every((cell, index) => cells[index]?.trim() === cell);
  return function* (chunk) {
    for (const row of splitter.rows(chunk)) {
      if (row.line === layout.headerLine) header = row.cells.map((cell) => cell.trim());
      if (row.line > layout.headerLine && !isHeader(row)) yield recordOf(row, layout);
    }
  };
}

export async function* csvRecords(input: AsyncIterable<Buffer>, layout: CsvLayout): Records {
  const read = csvReader(layout);
  function* batchOf(chunk?: Buffer): Generator<InputRecord[]> {
    const records: InputRecord[] = [];
    try {
      for (const record of read(chunk)) records.push(record);
    } finally {
      // Also those before a row that ends the reading.
      yield records;
    }
  }
  for await (const chunk of input) yield* batchOf(chunk);
  yield* batchOf();
}

function recordOf({ line: number, cells, text = '', problem }: CsvRow, layout: CsvLayout): InputRecord {
  const { names, delimiter, cellValue } = layout;
  if (problem) return { number, text, problem };
  if (cells.length > names.length && cells.slice(names.length).some((cell) => cell.trim())) {
    const problem = `${cells.length} cells under ${names.length} columns; a cell with "${delimiter}" in it needs quotes`;
    return { number, text: cells.join(delimiter), problem };
  }
  const values: Record<string, unknown> = {};
  try {
    names.forEach((name, index) => {
      const cell = cells[index] ?? '';
      if (name) values[name] = cellValue ? cellValue(cell, name) : cell;
    });
  } catch (error) {
    return { number, text: cells.join(delimiter), problem: causeOf(error) };
  }
  return new CsvRecord(number, values);
}

/** Its text is needed only if it fails. */
class CsvRecord implements InputRecord {
  constructor(
    readonly number: number,
    readonly values: Record<string, unknown>,
  ) {}

  get text(): string {
    return stringifyJson(this.values);
  }
}
