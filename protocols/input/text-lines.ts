import { isUtf8 } from 'node:buffer';
import { NOT_UTF8 } from './decode.js';
import { completedIn, MAX_LINE_BYTES, splitLines, type Line } from './lines.js';
import type { InputRecord, Records } from './record.js';

const [LINE_FEED, RETURN] = [0x0a, 0x0d];

/** Each line of UTF-8 text without its ending, empty ones too. One that is too long or not UTF-8 has a `problem`. */
export async function* textLines(chunks: AsyncIterable<Buffer>, limit = MAX_LINE_BYTES): Records {
  let number = 0;
  const whole = (text: string): InputRecord => ({
    number: ++number,
    text: text.endsWith('\r') ? text.slice(0, -1) : text,
  });
  const recordsOf = (lines: Line): InputRecord[] => {
    if (!lines) return [{ number: ++number, text: '', problem: `a line may take up to ${limit / 2 ** 20} MiB` }];
    // Text is quickest made of many lines at once.
    if (isUtf8(lines)) return lines.toString().split('\n').map(whole);
    return splitLines(lines).map((line) => ({
      ...whole(line.toString()),
      ...(!isUtf8(line) && { problem: NOT_UTF8 }),
    }));
  };
  for await (const [first, rest] of completedIn(withLineFeeds(chunks), limit)) {
    yield recordsOf(first).concat(rest ? recordsOf(rest) : []);
  }
}

/** Old Macs end lines with a carriage return alone. In a file that has line feeds, one is part of its line. */
async function* withLineFeeds(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let endsInReturns: boolean | undefined;
  for await (const chunk of chunks) {
    endsInReturns ??= chunk.includes(LINE_FEED) ? false : chunk.subarray(0, -1).includes(RETURN) || undefined;
    yield endsInReturns ? Buffer.from(chunk.map((byte) => (byte === RETURN ? LINE_FEED : byte))) : chunk;
  }
}
