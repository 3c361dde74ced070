import { isUtf8 } from 'node:buffer';
import { parse } from 'csv-parse/sync';
import { matchName, unknownName } from '../../base/names.js';
import { readUpTo, type Table, type TableOptions } from './table.js';

const MAX_MEBIBYTES = 256;
const MAX_ROWS = 2_000_000;
const DELIMITERS = [',', ';', '\t', '|'];
/** Titles and notes that a spreadsheet may have above its header. */
const MAX_LINES_ABOVE_HEADER = 10;
const DIALECT = {
  bom: true,
  trim: true,
  relax_quotes: true,
  relax_column_count: true,
  skip_records_with_empty_values: true,
  record_delimiter: ['\r\n', '\n', '\r'],
};

export function readCsvTable({ file, by, key = by, fields }: TableOptions): Table {
  if (key.length !== by.length) throw new Error('"key" needs one column for each field of "by"');
  const bytes = readUpTo(file, MAX_MEBIBYTES);
  if (!isUtf8(bytes) || bytes.includes(0))
    throw new Error('it is not UTF-8 text; save it as "CSV UTF-8", or name it *.mmdb if it is one');
  const { delimiter, columns, rowsAbove } = findHeader(bytes, key);
  const keyColumns = key.map((name) => columnOf(name, columns));
  const added = fields ?? columns.filter((name, index) => name !== '' && !keyColumns.includes(index));
  const addedColumns = added.map((name) => columnOf(name, columns));

  const rows = new Map<string, { line: number; values: (string | undefined)[] }>();
  const addRow = (cells: string[], { lines: line }: { lines: number }): null => {
    if (cells.slice(columns.length).some(Boolean)) {
      throw new Error(`line ${line} has more cells than the header; put text with "${delimiter}" in it in quotes`);
    }
    const rowKey = keyOf(keyColumns.map((column) => cells[column]));
    if (rowKey === undefined) return null;
    const values = addedColumns.map((column) => cells[column]?.trim() || undefined);
    const earlier = rows.get(rowKey);
    if (earlier?.values.some((value, index) => value !== values[index])) {
      throw new Error(`lines ${earlier.line} and ${line} give different values for the same ${key.join(' and ')}`);
    }
    if (!earlier && rows.set(rowKey, { line, values }).size > MAX_ROWS)
      throw new Error(`it has more than ${MAX_ROWS} rows`);
    return null;
  };
  parse(bytes, { ...DIALECT, delimiter, from: rowsAbove + 2, on_record: addRow });
  return {
    fields: added,
    shapes: added.map(() => ({ type: 'string' })),
    find: (key) => rows.get(keyOf(key) ?? '')?.values,
  };
}

/** The header is the first line that names the key's columns, and its delimiter the one that makes it so. */
function findHeader(
  bytes: Buffer,
  key: readonly string[],
): { delimiter: string; columns: string[]; rowsAbove: number } {
  const failures: unknown[] = [];
  const candidates = DELIMITERS.flatMap((delimiter) => {
    try {
      const rows = parse(bytes, { ...DIALECT, delimiter, to: MAX_LINES_ABOVE_HEADER + 1 });
      return rows.map((cells, rowsAbove) => ({ delimiter, columns: cells.map(asFieldName), rowsAbove }));
    } catch (error) {
      failures.push(error);
      return [];
    }
  }).sort((a, b) => a.rowsAbove - b.rowsAbove || b.columns.length - a.columns.length);
  const header = candidates.find(({ columns }) => key.every((name) => matchName(asFieldName(name), columns)));
  if (header) return header;
  if (failures.length > 0 && (candidates[0]?.columns.length ?? 0) < 2) throw failures[0];
  const columns = candidates[0]?.columns ?? [];
  const missing = key.find((name) => !matchName(asFieldName(name), columns)) ?? '';
  throw new Error(`${unknownName('column', missing, columns)} ("by" names the event's field, and "key" its column)`);
}

/** "Client Name" becomes client_name, which an expression can use. */
const asFieldName = (heading: string): string =>
  (
    heading
      .normalize()
      .toLowerCase()
      .match(/[\p{L}\p{M}\p{N}]+/gu) ?? []
  ).join('_');

function columnOf(name: string, columns: readonly string[]): number {
  const column = matchName(asFieldName(name), columns);
  if (column === undefined) throw new Error(unknownName('column', name, columns));
  if (columns.indexOf(column) !== columns.lastIndexOf(column)) throw new Error(`two columns are named "${column}"`);
  return columns.indexOf(column);
}

function keyOf(parts: readonly unknown[]): string | undefined {
  const texts = parts.map((part) => (part === undefined || typeof part === 'object' ? '' : `${part as string}`.trim()));
  return texts.some(Boolean) ? texts.join('\0').normalize().toLowerCase() : undefined;
}
