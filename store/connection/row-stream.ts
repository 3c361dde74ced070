import { Readable } from 'node:stream';
import { parseJson } from '../../base/json.js';
import { Spool } from '../../base/spool.js';
import { textLines } from '../../protocols/input/text-lines.js';
import { QueryError, type Connection, type Statement } from './connection.js';

export interface RowBlock {
  columns: string[];
  rows: Record<string, unknown>[];
  /** The rows of all blocks. */
  total: number;
}

const BLOCK_BYTES = 2 ** 18;
const NEWLINE = 0x0a;

/**
 * A result of any size in blocks, for a reader of any pace. It waits in a scratch file, since a server hangs up on a
 * reader that pauses. Whole numbers keep their digits. A result without rows gives one empty block.
 */
export async function* streamRows(
  connection: Connection,
  query: Statement & { signal?: AbortSignal },
): AsyncIterable<RowBlock> {
  const spool = new Spool();
  try {
    const offsets: number[] = [];
    const result = connection.query({ ...query, format: 'JSONCompactEachRowWithNames', free: true });
    // The first line has the names.
    let total = -1;
    for await (const bytes of result) {
      for (let start = 0; start < bytes.length; start += BLOCK_BYTES) {
        const chunk = Buffer.from(bytes.subarray(start, start + BLOCK_BYTES));
        for (let at = chunk.indexOf(NEWLINE); at >= 0; at = chunk.indexOf(NEWLINE, at + 1)) total++;
        offsets.push(spool.add(chunk));
      }
    }
    let columns: string[] | undefined;
    for await (const lines of textLines(Readable.from(blocksAt(spool, offsets), { highWaterMark: 1 }))) {
      const lists = lines.flatMap(({ text, problem }) => (text || problem ? [valuesIn(text, problem)] : []));
      const names = (columns ??= lists.shift() as string[] | undefined);
      if (!names) continue;
      const rows = lists.map((values) => Object.fromEntries(names.map((name, index) => [name, values[index]])));
      yield { columns: names, rows, total };
    }
  } finally {
    spool.close();
  }
}

function* blocksAt(spool: Spool, offsets: readonly number[]): Iterable<Buffer> {
  for (const offset of offsets) yield spool.get(offset);
}

function valuesIn(line: string, problem: string | undefined): unknown[] {
  if (problem)
    throw new QueryError(`a row of the result can't be read: ${problem.split(';')[0]}. For bytes, use hex()`);
  if (!line.startsWith('[')) throw new QueryError('the query must not choose a FORMAT');
  return parseJson(line) as unknown[];
}
