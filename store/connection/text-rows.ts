// Results as text that Weir lays out itself. ClickHouse's own tables and CSV would pass on control characters and formulas.

import { readNumber } from '../../base/numbers.js';
import { escapeCells } from '../../base/separated-values.js';

/** The format to ask for. Every value comes as text, so that long numbers stay exact. */
export const TEXT_ROWS = 'JSONCompactStringsEachRowWithNamesAndTypes';

const NULL = 'ᴺᵁᴸᴸ';
const WRAPPERS = /^(Nullable\(|LowCardinality\(|SimpleAggregateFunction\(\w+, )*/;

export interface TextColumn {
  name: string;
  type: string;
  kind: 'number' | 'time' | 'text';
}

export interface TextBlock {
  columns: TextColumn[];
  rows: (string | null)[][];
}

export function kindOf(type: string): TextColumn['kind'] {
  const inner = type.replace(WRAPPERS, '');
  if (/^(U?Int\d|B?Float|Decimal)/.test(inner)) return 'number';
  return inner.startsWith('Date') ? 'time' : 'text';
}

/** The rows of a result in `TEXT_ROWS`, as they arrive. A result without rows gives one empty block. */
export async function* textBlocks(chunks: AsyncIterable<Uint8Array>): AsyncIterable<TextBlock> {
  let columns: TextColumn[] | undefined;
  let rows: (string | null)[][] = [];
  for await (const lines of linesOf(chunks)) {
    for (const line of lines) if (line) rows.push(JSON.parse(line) as string[]);
    if (!columns && rows.length >= 2) {
      const [names = [], types = []] = rows.splice(0, 2) as string[][];
      columns = types.map((type, index) => ({ name: names[index] ?? '', type, kind: kindOf(type) }));
    }
    if (!columns) continue;
    for (const [index, { type }] of columns.entries()) {
      if (type.includes('Nullable(')) for (const row of rows) if (row[index] === NULL) row[index] = null;
    }
    yield { columns, rows };
    rows = [];
  }
}

/** A result in `TEXT_ROWS` as CSV or TSV in which text stays text. `headings` are the lines above the rows. */
export async function* separatedValues(
  chunks: AsyncIterable<Uint8Array>,
  format: 'csv' | 'tsv',
  headings: readonly ('name' | 'type')[] = ['name'],
): AsyncIterable<string> {
  const line = (cells: readonly (string | null)[], isNumeric: (index: number) => boolean): string => {
    const texts = cells.map((cell) => cell ?? '');
    return `${escapeCells(texts, isNumeric, format).join(format === 'csv' ? ',' : '\t')}\n`;
  };
  for await (const { columns, rows } of textBlocks(chunks)) {
    const above = headings.map((heading) => columns.map((column) => column[heading]));
    headings = [];
    yield (
      above.map((cells) => line(cells, () => false)).join('') +
      rows.map((cells) => line(cells, (index) => columns[index]?.kind === 'number')).join('')
    );
  }
}

export async function* linesOf(chunks: AsyncIterable<Uint8Array | string>): AsyncIterable<string[]> {
  const decoder = new TextDecoder();
  let rest = '';
  for await (const chunk of chunks) {
    const lines = (typeof chunk === 'string' ? chunk : decoder.decode(chunk, { stream: true })).split('\n');
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? '';
    yield lines;
  }
  if (rest) yield [rest];
}

/** Each row by its columns' names, with numbers as numbers. */
export function objectsOf({ columns, rows }: TextBlock): Record<string, string | number | bigint | null>[] {
  const valueOf = (text: string | null, { kind }: TextColumn): string | number | bigint | null =>
    kind === 'number' && text !== null ? (readNumber(text) ?? null) : text;
  return rows.map((row) =>
    Object.fromEntries(columns.map((column, at) => [column.name, valueOf(row[at] ?? null, column)])),
  );
}

/** What a page or a terminal shows of a result. A download has all of it. */
export const SHOWN = { rows: 10_000, characters: 16 * 2 ** 20 };

/** The start of a result in `TEXT_ROWS`. `isCut` says that there is more. */
export async function firstRows(chunks: AsyncIterable<Uint8Array>): Promise<TextBlock & { isCut: boolean }> {
  const first: TextBlock = { columns: [], rows: [] };
  let characters = 0;
  for await (const { columns, rows } of textBlocks(chunks)) {
    first.columns = columns;
    for (const row of rows) {
      if (first.rows.length === SHOWN.rows || characters > SHOWN.characters) return { ...first, isCut: true };
      first.rows.push(row);
      for (const cell of row) characters += 1 + (cell?.length ?? 0);
    }
  }
  return { ...first, isCut: false };
}
