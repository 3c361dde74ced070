export const MAX_LINE_BYTES = 256 * 2 ** 20;
const NEWLINE = 0x0a;

/** A line's bytes without the newline, or undefined for a line that is over the limit. */
export type Line = Buffer | undefined;

/** Gives the lines that each chunk completes. Unlike `readline`, it holds no more than `limit` of a line. */
export async function* linesOf(chunks: AsyncIterable<Buffer>, limit = MAX_LINE_BYTES): AsyncIterable<Line[]> {
  let held: Buffer[] = [];
  let bytes = 0;
  const finish = (tail: Buffer): Line => {
    const line = bytes + tail.length > limit ? undefined : bytes === 0 ? tail : Buffer.concat([...held, tail]);
    [held, bytes] = [[], 0];
    return line;
  };
  for await (const chunk of chunks) {
    const lines: Line[] = [];
    let start = 0;
    for (let end; (end = chunk.indexOf(NEWLINE, start)) >= 0; start = end + 1) {
      lines.push(finish(chunk.subarray(start, end)));
    }
    bytes += chunk.length - start;
    if (bytes > limit) held = [];
    else held.push(chunk.subarray(start));
    if (lines.length > 0) yield lines;
  }
  if (bytes > 0) yield [finish(Buffer.alloc(0))];
}
