import { createGunzip } from 'node:zlib';
import { FormatError } from '../format-error.js';

const CHUNK_BYTES = 256 * 1024;

/** The gzip data ends early. All that it held has been given. */
export class TruncatedError extends Error {
  override readonly name = 'TruncatedError';
}

/** The bytes of `input`, unzipped if they start as gzip does. */
export async function* unzipped(input: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  const chunks = input[Symbol.asyncIterator]();
  const rest = { [Symbol.asyncIterator]: () => chunks };
  try {
    const first = await chunks.next();
    if (first.done) return;
    const all = (async function* () {
      yield first.value;
      yield* rest;
    })();
    // A pipe may give one byte first, and no capture starts with this one.
    const isGzip = first.value[0] === 0x1f && (first.value[1] ?? 0x8b) === 0x8b;
    yield* isGzip ? gunzip(all) : all;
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
