// Text goes on as UTF-8 bytes, so that a bad byte spoils its own line and not the whole file.
import { z } from 'zod';
import { FormatError } from '../format-error.js';
import { Peekable, type Chunks } from './chunks.js';

const MARKS = Object.entries({ 'utf-8': 'efbbbf', 'utf-16le': 'fffe', 'utf-16be': 'feff' });
const LONGEST_MARK = 3;

export const NOT_UTF8 = 'not UTF-8: save it so, or name its "encoding", such as windows-1252';

export const encodingOption = z
  .string()
  .refine(isEncoding, 'expected an encoding that browsers know, such as windows-1252 or shift_jis')
  .optional()
  .describe('For text without a byte-order mark. Default: UTF-8');

function isEncoding(label: string): boolean {
  try {
    return Boolean(new TextDecoder(label));
  } catch {
    return false;
  }
}

/** Text as UTF-8 without a byte-order mark. The mark says what it was in, or else `encoding` does. */
export async function* decoded(chunks: Chunks, encoding?: string): AsyncGenerator<Buffer> {
  const input = new Peekable(chunks);
  const { markBytes, convert } = converterFor(await input.peek(LONGEST_MARK), encoding);
  input.skip(markBytes);
  for await (const chunk of input) yield convert(chunk);
  yield convert();
}

/** `decoded` for bytes in memory. */
export function decodeWhole(bytes: Buffer, encoding?: string): Buffer {
  const { markBytes, convert } = converterFor(bytes, encoding);
  return Buffer.concat([convert(bytes.subarray(markBytes)), convert()]);
}

/** `convert` is called without a chunk at the end. */
function converterFor(head: Buffer, encoding = 'utf-8'): { markBytes: number; convert: (chunk?: Buffer) => Buffer } {
  const [label = encoding, mark = ''] =
    MARKS.find(([, hex]) => head.toString('hex', 0, LONGEST_MARK).startsWith(hex)) ?? [];
  const decoder = new TextDecoder(label, { fatal: true });
  let offset = mark.length / 2;
  const convert = (chunk?: Buffer): Buffer => {
    if (decoder.encoding === 'utf-8') return chunk ?? Buffer.alloc(0);
    try {
      const text = decoder.decode(chunk, { stream: chunk !== undefined });
      offset += chunk?.length ?? 0;
      return Buffer.from(text);
    } catch {
      throw new FormatError(`nothing was read from byte ${offset} on: it is not valid ${decoder.encoding}`);
    }
  };
  return { markBytes: offset, convert };
}
