import { causeOf, UsageError, WeirError } from '../base/errors.js';
import { printable } from '../base/log.js';
import type { Query, Reader } from '../store/connection/connection.js';
import { linesOf, separatedValues, TEXT_ROWS, textBlocks, type TextColumn } from '../store/connection/text-rows.js';
import { alignColumns } from './columns.js';
import type { Format } from './command.js';

/** A table is aligned this many rows at a time, so that a long one needs no more memory. */
const TABLE_BLOCK_ROWS = 10_000;

/** Runs a query and prints its rows on standard output. */
export async function printRows(reader: Reader, query: Omit<Query, 'format'>, format: Format): Promise<void> {
  const ask = (wanted: string): AsyncIterable<Uint8Array> =>
    reader.query({ interactive: true, ...query, format: wanted });
  if (format === 'parquet') {
    if (process.stdout.isTTY) throw new UsageError('Parquet is binary; send it to a file with "> FILE.parquet"');
    return print(ask('Parquet'));
  }
  if (format === 'jsonl') return printAsIs(ask('JSONEachRow'));
  return format === 'table' ? print(table(ask(TEXT_ROWS))) : printAsIs(separatedValues(ask(TEXT_ROWS), format));
}

/** Prints formatted output, made harmless if it goes to a terminal. */
export function printAsIs(chunks: AsyncIterable<Uint8Array | string>): Promise<void> {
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

async function* table(chunks: AsyncIterable<Uint8Array>): AsyncIterable<string> {
  let columns: TextColumn[] = [];
  let held: (string | null)[][] | undefined;
  const aligned = (rows: (string | null)[][]): string => {
    const cells = rows.map((row) => row.map((cell) => printable(cell ?? '')));
    const isNumeric = columns.map(({ kind }) => kind === 'number');
    return alignColumns(cells, isNumeric)
      .map((line) => `${line}\n`)
      .join('');
  };
  for await (const block of textBlocks(chunks)) {
    ({ columns } = block);
    held = (held ?? [columns.map(({ name }) => name)]).concat(block.rows);
    if (held.length >= TABLE_BLOCK_ROWS) yield aligned(held.splice(0));
  }
  if (held) yield aligned(held);
}
