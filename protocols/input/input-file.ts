import { createReadStream, createWriteStream } from 'node:fs';
import { mkdtemp, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { addAbortSignal } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { STANDARD_INPUT } from '../../base/input-file.js';
import { FormatError } from '../format-error.js';
import { Peekable } from './chunks.js';
import { decoded } from './decode.js';
import { decompressed, isCompressed, MAGIC_BYTES } from './decompress.js';
import { onlyText } from './only-text.js';

/** For a format that can only be read from a plain file. */
const MAX_COPY_GIB = 64;

export interface PlainFile {
  path: string;
  /** Removes it if it is a copy. */
  remove: () => Promise<void>;
}

/** A file, a pipe or standard input, at the start of the chain: open, decompress, decode, frame. */
export class InputFile {
  readonly name: string;
  /** Of the file as it is stored. */
  bytesRead = 0;
  private isPlainFile = false;
  private unreadRest: Error | undefined;

  private constructor(
    readonly path: string,
    /** Undefined for a pipe. What is added later is not read, so a run that writes to its own input still ends. */
    readonly size: number | undefined,
  ) {
    this.name = path === STANDARD_INPUT ? 'standard input' : path;
  }

  /** A file that can't be read fails when its bytes are asked for. */
  static async at(path: string): Promise<InputFile> {
    const status = path === STANDARD_INPUT ? undefined : await stat(path).catch(() => undefined);
    return new InputFile(path, status?.isFile() ? status.size : undefined);
  }

  /** Its bytes, decompressed. */
  async *bytes(signal: AbortSignal): AsyncGenerator<Buffer> {
    const stored = new Peekable(this.storedBytes(signal));
    this.isPlainFile = !isCompressed(await stored.peek(MAGIC_BYTES)) && this.size !== undefined;
    yield* decompressed(stored, (error) => (this.unreadRest = error));
  }

  /** Its text, as UTF-8. */
  text(signal: AbortSignal, encoding?: string): AsyncGenerator<Buffer> {
    return onlyText(decoded(this.bytes(signal), encoding));
  }

  /** Call it when the last row is taken. Throws if the file holds more than `bytes` gave. */
  checkEnd(): void {
    if (this.unreadRest) throw this.unreadRest;
  }

  /** For a reader that jumps about in a file. Unless that is how they are stored, `bytes` are copied to one in `$TMPDIR`. */
  async asPlainFile(bytes: Peekable): Promise<PlainFile> {
    await bytes.peek(1);
    if (this.isPlainFile) {
      bytes.close();
      return { path: this.path, remove: () => Promise.resolve() };
    }
    return temporaryCopy(bytes);
  }

  private async *storedBytes(signal: AbortSignal): AsyncGenerator<Buffer> {
    const { path, size } = this;
    if (size === 0) return;
    const stream = path === STANDARD_INPUT ? process.stdin : createReadStream(path, { end: size && size - 1 });
    for await (const chunk of addAbortSignal(signal, stream) as AsyncIterable<Buffer>) {
      this.bytesRead += chunk.length;
      yield chunk;
    }
  }
}

export async function temporaryCopy(chunks: AsyncIterable<Buffer>): Promise<PlainFile> {
  const folder = await mkdtemp(join(tmpdir(), 'weir-input-'));
  const copy = { path: join(folder, 'copy'), remove: () => rm(folder, { recursive: true, force: true }) };
  async function* bounded(): AsyncGenerator<Buffer> {
    let bytes = 0;
    for await (const chunk of chunks) {
      if ((bytes += chunk.length) > MAX_COPY_GIB * 2 ** 30) {
        throw new FormatError(`it is over ${MAX_COPY_GIB} GiB: decompress it to a file, and name that`);
      }
      yield chunk;
    }
  }
  try {
    await pipeline(bounded, createWriteStream(copy.path));
    return copy;
  } catch (error) {
    await copy.remove();
    throw error;
  }
}
