import { unknownName } from '../../base/names.js';
import { FormatError } from '../../protocols/format-error.js';
import { asFieldName, headerOf, tableOf, type Reading } from '../../protocols/input/csv-header.js';
import type { CsvLayout } from '../../protocols/input/csv-records.js';
import type { CsvOptions } from '../csv.js';
import { cellReader } from './cell-values.js';

/** How to read a file that starts with `head`. Undefined if it is empty. */
export function layoutOf(head: Buffer, options: CsvOptions, remark: (text: string) => void): CsvLayout | undefined {
  const rows = tableOf(head, options.delimiter);
  if (!rows[0]) return undefined;
  const header = chosenHeader(rows, options);
  if (header?.problem) throw new FormatError(`line ${header.line}: ${header.problem}`);
  if (header && header !== rows[0]) remark(`its header is on line ${header.line}, and the lines above it are not read`);
  const names = options.columns ?? namesOf(header ?? rows[0], rows);
  const stray = options.text.find((name) => !names.includes(name));
  if (stray) throw new FormatError(`text: ${unknownName('column', stray, names)}`);
  const { delimiter, isSpaced } = header ?? rows[0];
  const headerLine = header?.line ?? 0;
  const cellValue = cellReader(
    options,
    rows.filter(({ line }) => line > headerLine),
  );
  return { delimiter, isSpaced, names, headerLine, cellValue };
}

function chosenHeader(rows: Reading[], { header_line, columns }: CsvOptions): Reading | undefined {
  if (header_line === undefined && columns) return undefined;
  const header = header_line === undefined ? headerOf(rows) : rows.find(({ line }) => line === header_line);
  if (!header)
    throw new FormatError(
      header_line ? `no row starts on line ${header_line}` : 'it has no header; give its "columns"',
    );
  return header;
}

/** A column with values and no heading, as pandas writes its index, is named by its place. */
function namesOf({ cells, line }: Reading, rows: Reading[]): string[] {
  const seen = new Set<string>();
  return cells.map((heading, index) => {
    const isUnused = !heading && rows.every((row) => !row.cells[index]) && cells.slice(index).every((cell) => !cell);
    const name = isUnused ? '' : asFieldName(heading) || `column_${index + 1}`;
    if (name && seen.has(name)) {
      throw new FormatError(`line ${line}: two columns are named "${name}"; give "columns" and "header_line: ${line}"`);
    }
    seen.add(name);
    return name;
  });
}
