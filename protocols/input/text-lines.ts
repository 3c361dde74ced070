import { isUtf8 } from 'node:buffer';
import { NOT_UTF8 } from './decode.js';
import { completedIn, MAX_LINE_BYTES, splitLines } from './lines.js';
import type { InputRecord, Records } from './record.js';

const [LINE_FEED, RETURN] = [0x0a, 0x0d];
const BETWEEN_LINES = Buffer.of(LINE_FEED);

/** Whole lines that are not read yet, without the last one's ending. */
export interface LinePiece {
  /** Undefined for one line that is over the limit. */
  bytes: Uint8Array | undefined;
  /** The number of its first line. */
  first: number;
  count: number;
}

/** Each line of UTF-8 text without its ending, empty ones too. One that is too long or not UTF-8 has a `problem`. */
export async function* textLines(chunks: AsyncIterable<Buffer>, limit = MAX_LINE_BYTES): Records {
  for await (const piece of linePieces(chunks, limit)) yield linesIn(piece, limit);
}

export async function* linePieces(chunks: AsyncIterable<Buffer>, limit = MAX_LINE_BYTES): AsyncGenerator<LinePiece> {
  let next = 1;
  const pieceOf = (bytes: Buffer | undefined): LinePiece => {
    const first = next++;
    for (let at = -1; bytes && (at = bytes.indexOf(LINE_FEED, at + 1)) >= 0;) next++;
    return { bytes, first, count: next - first };
  };
  for await (const [first, rest] of completedIn(withLineFeeds(chunks), limit)) {
    yield pieceOf(first && rest ? Buffer.concat([first, BETWEEN_LINES, rest]) : first);
    if (rest && !first) yield pieceOf(rest);
  }
}

export function linesIn({ bytes, first }: LinePiece, limit = MAX_LINE_BYTES): InputRecord[] {
  if (!bytes) return [{ number: first, text: '', problem: `a line may take up to ${limit / 2 ** 20} MiB` }];
  const lines = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const whole = (text: string, index: number): InputRecord => ({
    number: first + index,
    text: text.endsWith('\r') ? text.slice(0, -1) : text,
  });
  // Text is quickest made of many lines at once.
  if (isUtf8(lines)) return lines.toString().split('\n').map(whole);
  return splitLines(lines).map((line, index) => ({
    ...whole(line.toString(), index),
    ...(!isUtf8(line) && { problem: NOT_UTF8 }),
  }));
}

/** Old Macs end lines with a carriage return alone. In a file that has line feeds, one is part of its line. */
async function* withLineFeeds(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let endsInReturns: boolean | undefined;
  for await (const chunk of chunks) {
    endsInReturns ??= chunk.includes(LINE_FEED) ? false : chunk.subarray(0, -1).includes(RETURN) || undefined;
    yield endsInReturns ? Buffer.from(chunk.map((byte) => (byte === RETURN ? LINE_FEED : byte))) : chunk;
  }
}
