export const MAX_LINE_BYTES = 256 * 2 ** 20;
const NEWLINE = 0x0a;

/** A line's bytes without the newline, or undefined for a line that is over the limit. */
export type Line = Buffer | undefined;

/** Gives the lines that each chunk completes. Unlike `readline`, it holds no more than `limit` of a line. */
export async function* linesOf(chunks: AsyncIterable<Buffer>, limit = MAX_LINE_BYTES): AsyncIterable<Line[]> {
  for await (const [first, rest] of completedIn(chunks, limit)) {
    yield [first, ...(rest ? splitLines(rest).map((line) => (line.length > limit ? undefined : line)) : [])];
  }
}

/** For each chunk with a newline: the line that its first one ends, and its other whole lines in one piece. */
export async function* completedIn(
  chunks: AsyncIterable<Buffer>,
  limit = MAX_LINE_BYTES,
): AsyncIterable<[first: Line, rest?: Buffer]> {
  let held: Buffer[] = [];
  let bytes = 0;
  const finish = (tail: Buffer): Line => {
    const line = bytes + tail.length > limit ? undefined : bytes === 0 ? tail : Buffer.concat([...held, tail]);
    [held, bytes] = [[], 0];
    return line;
  };
  for await (const chunk of chunks) {
    const [firstEnd, lastEnd] = [chunk.indexOf(NEWLINE), chunk.lastIndexOf(NEWLINE)];
    if (firstEnd >= 0) {
      const first = finish(chunk.subarray(0, firstEnd));
      yield firstEnd === lastEnd ? [first] : [first, chunk.subarray(firstEnd + 1, lastEnd)];
    }
    bytes += chunk.length - lastEnd - 1;
    if (bytes > limit) held = [];
    else held.push(chunk.subarray(lastEnd + 1));
  }
  if (bytes > 0) yield [finish(Buffer.alloc(0))];
}

export function splitLines(bytes: Buffer): Buffer[] {
  const lines: Buffer[] = [];
  let start = 0;
  for (let end; (end = bytes.indexOf(NEWLINE, start)) >= 0; start = end + 1) lines.push(bytes.subarray(start, end));
  return [...lines, bytes.subarray(start)];
}
