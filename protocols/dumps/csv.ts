import { isUtf8 } from 'node:buffer';
import { CsvError, parse, type Options } from 'csv-parse';
import { parse as parseWhole } from 'csv-parse/sync';
import { FormatError } from '../format-error.js';
import type { Columns } from './columns.js';
import type { DumpRecord } from './record.js';
import { readHash } from './values.js';

const DELIMITERS = [',', ';', '\t', '|'];
/** A spreadsheet may have a title and notes above its header. */
const SEARCHED_LINES = 30;
const MAX_ROW_MIB = 32;
/** An empty cell costs memory too, and the parser's own limit doesn't count it. A cell may hold a list of files. */
const MAX_DELIMITERS = 2_000_000;
const HASH_CELL = /[,;|\t\r\n][0-9a-f]{40}[,;|\t\r\n]/i;
const DIALECT: Options = { relax_quotes: true, relax_column_count: true, record_delimiter: ['\r\n', '\n', '\r'] };

export interface CsvLayout {
  delimiter: string;
  /** Without a header, the columns are named 1, 2 and so on. */
  header: string[];
  firstLine: number;
  /** Whether a space follows each delimiter, as people type it. */
  isSpaced: boolean;
}

/** Finds the header and the delimiter in a file's first lines, by a column's name or else by the first hash. */
export function findLayout(head: string, columns: Columns): CsvLayout | undefined {
  const lines = head.split(/\r\n|\n|\r/, SEARCHED_LINES);
  const readings = lines.flatMap((line, index) =>
    DELIMITERS.map((delimiter) => ({ index, delimiter, cells: cellsOf(line, delimiter) }))
      .filter(({ cells }) => cells.length > 1)
      .sort((a, b) => b.cells.length - a.cells.length),
  );
  const hasHash = (cells: string[]): boolean => cells.some((cell) => readHash(cell));
  const first = readings.find(({ cells }) => hasHash(cells) || columns.planFor(cells).sources.hash.length > 0);
  if (!first) return undefined;
  const { index, delimiter, cells } = first;
  const isAbove = (other: typeof first): boolean =>
    other.index < index && other.delimiter === delimiter && other.cells.filter(Boolean).length > 1;
  const header = hasHash(cells) ? readings.findLast(isAbove) : first;
  const [, ...laterCells] = lines[(header ?? first).index]?.split(delimiter) ?? [];
  const isSpaced = delimiter !== '\t' && laterCells.every((cell) => cell.startsWith(' '));
  if (header) return { delimiter, isSpaced, header: header.cells, firstLine: header.index + 2 };
  return { delimiter, isSpaced, header: cells.map((_, column) => String(column + 1)), firstLine: index + 1 };
}

function cellsOf(line: string, delimiter: string): string[] {
  try {
    return (parseWhole(line, { ...DIALECT, delimiter, ltrim: delimiter !== '\t' })[0] ?? []).map((cell) => cell.trim());
  } catch {
    return [];
  }
}

export async function* csvRecords(input: AsyncIterable<Buffer>, layout: CsvLayout): AsyncIterable<DumpRecord[]> {
  const { delimiter, header, firstLine, isSpaced } = layout;
  const records: DumpRecord[] = [];
  let line = 1;
  // Rows are taken as they are found: a stream that fails would discard those that it still holds.
  const take = (cells: string[]): undefined => {
    const row = cells.join(delimiter);
    if (line >= firstLine && cells.some((cell) => cell.trim())) records.push(recordOf(cells, row, header, line));
    line += row.split(/\r\n|\n|\r/).length;
  };
  // Bytes are kept as they are, so that one row that isn't UTF-8 doesn't spoil the file or pass unnoticed.
  const limits = { encoding: 'latin1', max_record_size: MAX_ROW_MIB * 2 ** 20 } as const;
  const parser = parse({ ...DIALECT, ...limits, delimiter, ltrim: isSpaced, on_record: take }).on(
    'error',
    () => undefined,
  );
  const stopped = (cause: string): FormatError => new FormatError(`nothing was read from line ${line} on: ${cause}`);
  async function* feed(write: (done: (error?: Error | null) => void) => void): AsyncIterable<DumpRecord[]> {
    const error = await new Promise<Error | null | undefined>(write);
    yield records.splice(0);
    if (!error) return;
    const isLong = error instanceof CsvError && error.code === 'CSV_MAX_RECORD_SIZE';
    const cause = isLong ? `a row is over ${MAX_ROW_MIB} MiB, or a quote is never closed` : 'a quote is never closed';
    throw stopped(cause);
  }
  let delimiters = 0;
  for await (const chunk of input) {
    const before = line;
    yield* feed((done) => parser.write(chunk, done));
    delimiters = line > before ? 0 : delimiters + chunk.toString('latin1').split(delimiter).length - 1;
    if (delimiters > MAX_DELIMITERS) throw stopped(`a row has over ${MAX_DELIMITERS.toLocaleString('en')} delimiters`);
  }
  yield* feed((done) => parser.end(done));
}

function recordOf(cells: string[], row: string, header: string[], number: number): DumpRecord {
  const bytes = Buffer.from(row, 'latin1');
  const refused = (problem: string): DumpRecord => ({ number, text: bytes.toString(), problem });
  if (!isUtf8(bytes)) return refused('not UTF-8: save the file as "CSV UTF-8"');
  if (cells.slice(header.length).some((cell) => cell.trim())) {
    return refused(
      `${cells.length} cells under ${header.length} columns; a cell with the delimiter in it needs quotes`,
    );
  }
  if (cells.some((cell) => /[\r\n]/.test(cell) && HASH_CELL.test(cell) && /[,;|\t]/.test(cell))) {
    return refused('a quote that is not closed joins this row to those below it');
  }
  const decoded = (cell = ''): string => (/[\x80-\xff]/.test(cell) ? Buffer.from(cell, 'latin1').toString() : cell);
  const values = Object.fromEntries(header.flatMap((name, index) => (name ? [[name, decoded(cells[index])]] : [])));
  return { number, values, text: JSON.stringify(values) };
}
