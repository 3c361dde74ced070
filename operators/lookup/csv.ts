import { matchName, unknownName } from '../../base/names.js';
import { asFieldName, readingsOf, type Reading } from '../../protocols/input/csv-header.js';
import { csvReader } from '../../protocols/input/csv-records.js';
import { decodeWhole } from '../../protocols/input/decode.js';
import { checkIsText } from '../../protocols/input/only-text.js';
import { Entries, keyOf } from './entries.js';
import { readUpTo, type Table, type TableOptions } from './table.js';

const MAX_MEBIBYTES = 256;

export function readCsvTable(file: string, { by, key = by, fields, encoding }: TableOptions): Table {
  if (key.length !== by.length) throw new Error('"key" needs one column for each field of "by"');
  const text = decodeWhole(readUpTo(file, MAX_MEBIBYTES), encoding);
  checkIsText(text);
  const { delimiter, cells, line: headerLine } = findHeader(text, key);
  const columns = cells.map(asFieldName);
  const keyColumns = key.map((name) => columnOf(name, columns));
  const added = fields ?? columns.filter((name) => name !== '' && !keyColumns.includes(name));
  const addedColumns = added.map((name) => columnOf(name, columns));

  const entries = new Entries();
  const read = csvReader({ delimiter, names: columns, headerLine, cellValue: (cell) => cell.trim() || undefined });
  for (const chunk of [text, undefined]) {
    for (const { number: line, values: row, problem } of read(chunk)) {
      if (!row) throw new Error(`line ${line}: ${problem}`);
      const rowKey = keyOf(keyColumns.map((column) => row[column]));
      if (rowKey === undefined) continue;
      const clash = entries.add(rowKey, {
        line,
        values: addedColumns.map((column) => row[column]),
      });
      if (clash)
        throw new Error(`lines ${clash.line} and ${line} give different values for the same ${key.join(' and ')}`);
    }
  }
  return {
    fields: added,
    shapes: added.map(() => ({ type: 'string' })),
    find: (key) => entries.find(keyOf(key) ?? '')?.values,
  };
}

/** The header is the first line that names the key's columns, and its delimiter the one that makes it so. */
function findHeader(text: Buffer, key: readonly string[]): Reading {
  const readings = readingsOf(text);
  const lacked = (cells: string[] = []): string | undefined =>
    key.find((name) => !matchName(asFieldName(name), cells.map(asFieldName)));
  const header = readings.find(({ cells }) => lacked(cells) === undefined);
  if (header?.problem) throw new Error(`line ${header.line}: ${header.problem}`);
  if (header) return header;
  const cells = readings[0]?.cells;
  const unknown = unknownName('column', lacked(cells) ?? '', cells?.map(asFieldName) ?? []);
  throw new Error(`${unknown} ("by" names the event's field, and "key" its column)`);
}

function columnOf(name: string, columns: readonly string[]): string {
  const column = matchName(asFieldName(name), columns);
  if (column === undefined) throw new Error(unknownName('column', name, columns));
  if (columns.indexOf(column) !== columns.lastIndexOf(column)) throw new Error(`two columns are named "${column}"`);
  return column;
}
