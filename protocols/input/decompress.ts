import { Decompress, ZstdErrorCode } from 'fzstd';
import { FormatError, TruncatedError } from '../format-error.js';
import { Peekable, type Chunks } from './chunks.js';
import { gunzipped, gunzipWhole, startsGzip } from './gzip.js';

/** Four bytes of zstd can stand for 128 KiB, so it is fed in small pieces. */
const ZSTD_PIECE_BYTES = 2048;
export const MAGIC_BYTES = 4;
/** pzstd starts its files with a frame to skip. */
const ZSTD_MAGIC = /^(28b52ffd|5.2a4d18)/;
/** What tape blocks, editors and web servers put after gzip data. Anything else may be rows that someone appended. */
const PADDING = /^[\s\0]*(<!--(?:(?!-->)[^])*-->[\s\0]*)*$/;
const LONGEST_COMMENT = 4096;

const startsZstd = (bytes: Buffer): boolean => ZSTD_MAGIC.test(bytes.toString('hex', 0, MAGIC_BYTES));

export const isCompressed = (head: Buffer): boolean => startsGzip(head) || startsZstd(head);

/** Is told if bytes that may matter follow the gzip data. */
type OnRest = (error: FormatError) => void;

const refuse: OnRest = (error) => {
  throw error;
};

function checkRest(rest: Buffer, onRest: OnRest): boolean {
  const isPadding = PADDING.test(rest.toString('latin1'));
  if (!isPadding) onRest(new FormatError('other bytes follow its gzip data, and were not read'));
  return isPadding;
}

/** The bytes of `chunks`, decompressed if they start as gzip or zstd does. */
export async function* decompressed(chunks: Chunks, onRest = refuse): AsyncGenerator<Buffer> {
  const input = new Peekable(chunks);
  try {
    const head = await input.peek(MAGIC_BYTES);
    if (startsGzip(head)) {
      yield* gunzipped(input);
      for (let rest; (rest = await input.peek(LONGEST_COMMENT)).length > 0 && checkRest(rest, onRest);)
        input.skip(rest.length);
    } else if (startsZstd(head)) {
      const unzstd = zstdReader();
      for await (const chunk of input) yield* unzstd(chunk, false);
      yield* unzstd(Buffer.alloc(0), true);
    } else yield* input;
  } finally {
    input.close();
  }
}

interface WholeOptions {
  onRest?: OnRest;
  /** As in zlib. With `Z_SYNC_FLUSH`, gzip data may lack its end. */
  finishFlush?: number;
}

/** `decompressed` for bytes in memory. More than `maxBytes` is a `RangeError`. */
export function decompressWhole(
  bytes: Buffer,
  maxBytes: number,
  { onRest = refuse, finishFlush }: WholeOptions = {},
): Buffer {
  try {
    if (!startsGzip(bytes)) return startsZstd(bytes) ? unzstdWhole(bytes, maxBytes) : bytes;
    const { output, rest } = gunzipWhole(bytes, maxBytes, finishFlush);
    checkRest(rest, onRest);
    return output;
  } catch (error) {
    throw error instanceof RangeError
      ? new RangeError(`it is over ${maxBytes / 2 ** 20} MiB once decompressed`)
      : error;
  }
}

function unzstdWhole(bytes: Buffer, maxBytes: number): Buffer {
  const blocks: Buffer[] = [];
  let length = 0;
  for (const block of zstdReader()(bytes, true)) {
    if ((length += block.length) > maxBytes) throw new RangeError();
    blocks.push(block);
  }
  return Buffer.concat(blocks);
}

function zstdReader(): (chunk: Buffer, isLast: boolean) => Generator<Buffer> {
  const blocks: Buffer[] = [];
  const zstd = new Decompress((block) => blocks.push(Buffer.from(block)));
  function* push(piece: Buffer, isLast: boolean): Generator<Buffer> {
    try {
      zstd.push(piece, isLast);
    } catch (error) {
      const { code, message } = error as Error & { code?: number };
      throw code === ZstdErrorCode.UnexpectedEOF
        ? new TruncatedError()
        : new FormatError(`damaged zstd data: ${message}`);
    } finally {
      yield* blocks.splice(0);
    }
  }
  return function* (chunk, isLast) {
    for (let at = 0; at < chunk.length; at += ZSTD_PIECE_BYTES)
      yield* push(chunk.subarray(at, at + ZSTD_PIECE_BYTES), false);
    if (isLast) yield* push(Buffer.alloc(0), true);
  };
}
