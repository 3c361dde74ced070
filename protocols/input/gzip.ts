// Node's gunzip takes any bytes after a member for the next one, fails on them, and drops the output that it held.
// So the members are told apart here (RFC 1952), and zlib inflates what is within each.
import { crc32, createInflateRaw, inflateRawSync, type InflateRaw, type ZlibOptions } from 'node:zlib';
import { FormatError, TruncatedError } from '../format-error.js';
import type { Peekable } from './chunks.js';

const [HEADER_CHECK, EXTRA, NAME, COMMENT] = [2, 4, 8, 16];
const [SHORTEST_HEADER, LONGEST_HEADER, TRAILER_BYTES] = [10, 2 ** 17, 8];
/** A large piece spares trips to zlib's thread, but a file of many members would allocate one for each. */
const [FIRST_PIECE_BYTES, PIECE_BYTES] = [256 * 1024, 64 * 1024];
/** Each costs a call and a buffer, however little it holds. bgzip makes 4,096 of 256 MiB. */
const MAX_WHOLE_MEMBERS = 10_000;

export const startsGzip = (bytes: Buffer): boolean => bytes[0] === 0x1f && bytes[1] === 0x8b;

/** Reads members up to the first byte that starts none. All output before a fault is given. */
export async function* gunzipped(input: Peekable): AsyncGenerator<Buffer> {
  for (let chunkSize = FIRST_PIECE_BYTES; startsGzip(await input.peek(2)); chunkSize = PIECE_BYTES) {
    input.skip(headerLength(await input.peek(SHORTEST_HEADER)) ?? wholeHeaderLength(await input.peek(LONGEST_HEADER)));
    let checksum = 0;
    for await (const piece of inflated(input, chunkSize)) {
      checksum = crc32(piece, checksum);
      yield piece;
    }
    checkTrailer(await input.peek(TRAILER_BYTES), checksum);
    input.skip(TRAILER_BYTES);
  }
}

async function* inflated(input: Peekable, chunkSize: number): AsyncGenerator<Buffer> {
  const zlib = createInflateRaw({ chunkSize });
  // One chunk at a time: zlib tells by what it leaves of one that the member has ended.
  const feed = async (): Promise<void> => {
    for (let chunk; (chunk = await input.peek(1)).length > 0;) {
      const before = zlib.bytesWritten;
      await new Promise((written) => zlib.write(chunk, written));
      input.skip(zlib.bytesWritten - before);
      if (zlib.bytesWritten - before < chunk.length) return;
    }
    zlib.end();
  };
  const fed = feed().catch((error: Error) => void zlib.destroy(error));
  try {
    yield* zlib as AsyncIterable<Buffer>;
    await fed;
  } catch (error) {
    const unread = zlib.read() as Buffer | null;
    if (unread) yield unread;
    throw inWords(error);
  }
}

/** `gunzipped` for bytes in memory. Gives the output, and what follows the last member. */
export function gunzipWhole(bytes: Buffer, maxBytes: number, finishFlush?: number): { output: Buffer; rest: Buffer } {
  const members: Buffer[] = [];
  for (let length = 0; startsGzip(bytes);) {
    bytes = bytes.subarray(wholeHeaderLength(bytes));
    const { buffer, engine } = inflateWhole(bytes, { maxOutputLength: Math.max(1, maxBytes - length), finishFlush });
    if ((length += buffer.length) > maxBytes) throw new RangeError();
    if (members.push(buffer) > MAX_WHOLE_MEMBERS)
      throw new FormatError(`its gzip data has over ${MAX_WHOLE_MEMBERS} members`);
    bytes = bytes.subarray(engine.bytesWritten);
    if (finishFlush === undefined || bytes.length >= TRAILER_BYTES) checkTrailer(bytes, crc32(buffer));
    bytes = bytes.subarray(TRAILER_BYTES);
  }
  return { output: Buffer.concat(members), rest: bytes };
}

function inflateWhole(bytes: Buffer, options: ZlibOptions): { buffer: Buffer; engine: InflateRaw } {
  try {
    return inflateRawSync(bytes, { ...options, info: true }) as unknown as { buffer: Buffer; engine: InflateRaw };
  } catch (error) {
    throw inWords(error);
  }
}

/** Undefined if `bytes` end within the header. */
function headerLength(bytes: Buffer): number | undefined {
  const flags = bytes[3] ?? 0;
  let at = SHORTEST_HEADER;
  if (flags & EXTRA) at += at + 2 <= bytes.length ? 2 + bytes.readUInt16LE(at) : Infinity;
  for (const text of [NAME, COMMENT]) if (flags & text) at = bytes.indexOf(0, at) + 1 || Infinity;
  if (flags & HEADER_CHECK) at += 2;
  return at <= bytes.length ? at : undefined;
}

function wholeHeaderLength(bytes: Buffer): number {
  const length = headerLength(bytes);
  if (length !== undefined) return length;
  throw bytes.length < LONGEST_HEADER ? new TruncatedError() : new FormatError('damaged gzip data: endless header');
}

function checkTrailer(bytes: Buffer, checksum: number): void {
  if (bytes.length < TRAILER_BYTES) throw new TruncatedError();
  if (bytes.readUInt32LE() !== checksum) throw new FormatError('damaged gzip data: incorrect data check');
}

function inWords(error: unknown): unknown {
  const { code, message } = error as NodeJS.ErrnoException;
  if (code === 'Z_BUF_ERROR') return new TruncatedError();
  return code?.startsWith('Z_') ? new FormatError(`damaged gzip data: ${message}`) : error;
}
