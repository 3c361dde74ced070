import { causeOf, UsageError, WeirError } from '../base/errors.js';
import { printable } from '../base/log.js';
import { escapeCells } from '../base/separated-values.js';
import type { Connection, Query } from '../store/connection/connection.js';
import { alignColumns } from './columns.js';
import type { Format } from './command.js';

/** A table is aligned this many rows at a time, so that a long one needs no more memory. */
const TABLE_BLOCK_ROWS = 10_000;
const NULL = 'ᴺᵁᴸᴸ';
const NUMERIC_TYPE = /^(Nullable\(|LowCardinality\(|SimpleAggregateFunction\(\w+, )*(U?Int|Float|Decimal)/;

interface Column {
  name: string;
  isNumeric: boolean;
  isNullable: boolean;
}

/** Runs a query and prints its rows on standard output. */
export async function printRows(connection: Connection, query: Omit<Query, 'format'>, format: Format): Promise<void> {
  const ask = (wanted: string): AsyncIterable<Uint8Array> =>
    connection.query({ interactive: true, ...query, format: wanted });
  if (format === 'parquet') {
    if (process.stdout.isTTY) throw new UsageError('Parquet is binary; send it to a file with "> FILE.parquet"');
    return print(ask('Parquet'));
  }
  if (format === 'jsonl') return printAsIs(ask('JSONEachRow'));
  // ClickHouse's own tables and CSV would pass on control characters and formulas.
  return print(render(linesOf(ask('JSONCompactStringsEachRowWithNamesAndTypes')), format));
}

/** Prints output that ClickHouse formatted, made harmless if it goes to a terminal. */
export function printAsIs(chunks: AsyncIterable<Uint8Array>): Promise<void> {
  async function* harmless(): AsyncIterable<string> {
    for await (const lines of linesOf(chunks)) {
      yield lines.map((line) => `${line.split('\t').map(printable).join('\t')}\n`).join('');
    }
  }
  return print(process.stdout.isTTY ? harmless() : chunks);
}

/** Writes to standard output at the reader's pace. A reader that leaves early, as `head` does, is no error. */
export async function print(chunks: AsyncIterable<Uint8Array | string> | Iterable<string>): Promise<void> {
  const ignore = (): void => undefined;
  process.stdout.on('error', ignore);
  for await (const chunk of chunks) {
    const error = await new Promise((written) => process.stdout.write(chunk, written));
    if ((error as NodeJS.ErrnoException | undefined)?.code === 'EPIPE') return;
    if (error) throw new WeirError(`can't write to standard output: ${causeOf(error)}`);
  }
  process.stdout.off('error', ignore);
}

async function* linesOf(chunks: AsyncIterable<Uint8Array>): AsyncIterable<string[]> {
  const decoder = new TextDecoder();
  let rest = '';
  for await (const chunk of chunks) {
    const lines = decoder.decode(chunk, { stream: true }).split('\n');
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? '';
    yield lines;
  }
  if (rest) yield [rest];
}

async function* render(blocks: AsyncIterable<string[]>, format: 'table' | 'csv' | 'tsv'): AsyncIterable<string> {
  let columns: Column[] | undefined;
  let rows: string[][] = [];
  let isFirst = true;
  const flush = (known: Column[]): string => {
    const block = isFirst ? [known.map(({ name }) => name), ...rows] : rows;
    [rows, isFirst] = [[], false];
    const lines = format === 'table' ? tableLines(block, known) : block.map((row) => separatedLine(row, known, format));
    return lines.map((line) => `${line}\n`).join('');
  };
  for await (const lines of blocks) {
    for (const line of lines) if (line) rows.push(JSON.parse(line) as string[]);
    if (!columns && rows.length >= 2) {
      const [names = [], types = []] = rows.splice(0, 2);
      columns = types.map((type, index) => ({
        name: names[index] ?? '',
        isNumeric: NUMERIC_TYPE.test(type),
        isNullable: type.includes('Nullable('),
      }));
    }
    if (columns && rows.length >= TABLE_BLOCK_ROWS) yield flush(columns);
  }
  if (columns) yield flush(columns);
}

function valueOf(cell: string | null, column: Column | undefined): string {
  return cell === null || (cell === NULL && column?.isNullable) ? '' : cell;
}

function tableLines(rows: string[][], columns: Column[]): string[] {
  const cells = rows.map((row) => row.map((cell, index) => printable(valueOf(cell, columns[index]))));
  return alignColumns(
    cells,
    columns.map(({ isNumeric }) => isNumeric),
  );
}

function separatedLine(row: string[], columns: Column[], format: 'csv' | 'tsv'): string {
  const values = row.map((cell, index) => valueOf(cell, columns[index]));
  const cells = escapeCells(values, (index) => columns[index]?.isNumeric ?? false, format);
  return (process.stdout.isTTY ? cells.map(printable) : cells).join(format === 'csv' ? ',' : '\t');
}
