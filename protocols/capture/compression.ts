import { createGunzip } from 'node:zlib';
import { Decompress, ZstdErrorCode } from 'fzstd';
import { FormatError } from '../format-error.js';

const CHUNK_BYTES = 256 * 1024;
/** Four bytes of zstd can stand for 128 KiB, so it is fed in small pieces. */
const ZSTD_PIECE_BYTES = 4096;
const MAGIC_BYTES = 4;
/** pzstd starts its files with a frame to skip. */
const [GZIP_MAGIC, ZSTD_MAGIC] = [/^1f8b/, /^(28b52ffd|5.2a4d18)/];

/** The compressed data ends early. All that it held has been given. */
export class TruncatedError extends Error {
  override readonly name = 'TruncatedError';
}

/** The bytes of `input`, decompressed if they start as gzip or zstd does. */
export async function* decompressed(input: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  const chunks = input[Symbol.asyncIterator]();
  const rest = { [Symbol.asyncIterator]: () => chunks };
  try {
    let head: Buffer = Buffer.alloc(0);
    while (head.length < MAGIC_BYTES) {
      const next = await chunks.next();
      if (next.done) break;
      head = Buffer.concat([head, next.value]);
    }
    const all = (async function* () {
      yield head;
      yield* rest;
    })();
    const magic = head.toString('hex', 0, MAGIC_BYTES);
    yield* GZIP_MAGIC.test(magic) ? gunzip(all) : ZSTD_MAGIC.test(magic) ? unzstd(all) : all;
  } finally {
    // Not awaited: it queues behind any read that is still waiting on a pipe.
    chunks.return?.().catch(() => undefined);
  }
}

/** Unlike `pipeline`, this loses none of the output that came before an error. */
async function* gunzip(input: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  const zlib = createGunzip({ chunkSize: CHUNK_BYTES });
  const feed = async (): Promise<void> => {
    // Ending while a chunk is queued would make zlib discard that chunk's output if the data is cut short.
    for await (const chunk of input) await new Promise((written) => zlib.write(chunk, written));
    zlib.end();
  };
  feed().catch((error: Error) => zlib.destroy(error));
  try {
    yield* zlib as AsyncIterable<Buffer>;
  } catch (error) {
    const unread = zlib.read() as Buffer | null;
    if (unread) yield unread;
    const { code, message } = error as NodeJS.ErrnoException;
    if (code === 'Z_BUF_ERROR') throw new TruncatedError();
    throw code?.startsWith('Z_') ? new FormatError(`damaged gzip data: ${message}`) : error;
  }
}

async function* unzstd(input: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  const blocks: Buffer[] = [];
  const zstd = new Decompress((block) => blocks.push(Buffer.from(block)));
  function* unpack(piece: Uint8Array, isLast: boolean): Generator<Buffer> {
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
  for await (const chunk of input) {
    for (let at = 0; at < chunk.length; at += ZSTD_PIECE_BYTES)
      yield* unpack(chunk.subarray(at, at + ZSTD_PIECE_BYTES), false);
  }
  yield* unpack(new Uint8Array(), true);
}
