import { createReadStream } from 'node:fs';
import type { FileHandle } from 'node:fs/promises';
import { Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { promisify } from 'node:util';
import { createGunzip, gzip } from 'node:zlib';
import { appendAll, bytesAt, endOfLast, NEWLINE } from '../../base/appended-file.js';
import { endsMidLine } from '../../base/files.js';

/** How lines become the bytes of a file that can be added to. */
export interface Coding {
  encode(lines: string): Promise<Buffer>;
  /** Mends what a crash left at the file's end. Gives the reason if the file can't be added to. */
  prepare(file: FileHandle, path: string): Promise<string | undefined>;
}

export const plainText: Coding = {
  encode: (lines) => Promise.resolve(Buffer.from(lines)),
  async prepare(file, path) {
    if (endsMidLine(path)) await appendAll(file, NEWLINE);
    return undefined;
  },
};

const compress = promisify(gzip);
/**
 * A gzip file may be many members in a row, and readers stop at one that was cut short. This empty member follows each
 * whole write, so that the last one is found without decompressing the file.
 */
const SEAL = Buffer.from('1f8b080000000000000303000000000000000000', 'hex');

export const gzipped: Coding = {
  encode: async (lines) => Buffer.concat([await compress(lines), SEAL]),
  async prepare(file, path) {
    const { size } = await file.stat();
    const sealed = await endOfLast(file, SEAL);
    if (size > 0 && sealed === size) return undefined;
    const last = sealed === size ? NEWLINE : await lastDecompressed(path, sealed);
    if (last === undefined) {
      // Before its first seal a file is another program's, unless it is that seal which was cut short.
      const isForeign =
        sealed === 0 && !(size < SEAL.length && (await bytesAt(file, 0, size)).equals(SEAL.subarray(0, size)));
      if (isForeign) return 'it is not gzip, or is damaged';
      await file.truncate(sealed);
    }
    await appendAll(file, last && !last.equals(NEWLINE) ? await gzipped.encode('\n') : SEAL);
    return undefined;
  },
};

/** The last byte of the text from `start` on. Undefined if that is no whole gzip. */
async function lastDecompressed(path: string, start: number): Promise<Buffer | undefined> {
  let last: Buffer = NEWLINE;
  const [input, gunzip] = [createReadStream(path, { start }), createGunzip()];
  const keepLast = new Writable({ write: (chunk: Buffer, _, done) => ((last = chunk.subarray(-1)), done()) });
  try {
    await pipeline(input, gunzip, keepLast);
  } catch (error) {
    if (!(error as NodeJS.ErrnoException).code?.startsWith('Z_')) throw error;
    return undefined;
  }
  // zlib passes over zeros after a member, and would not read what is added behind them.
  return gunzip.bytesWritten === input.bytesRead ? last : undefined;
}
