import { randomUUID } from 'node:crypto';
import { mkdir, open, readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { bind } from '../connection.js';
import { diskFull } from './disk-space.js';

export const SPOOL_FOLDER = 'results';
const STALE_MS = 86_400_000;
const CHUNK_BYTES = 2 ** 18;

/**
 * Gives a result through a file, so that its size costs the holder no memory. `run` puts the clause that it is given
 * into its query. chdb's streaming won't do: it plans on the main thread, and starts a new CSV header or Parquet file
 * with each block. The file is gzipped because ClickHouse ignores a write that fails, and gzip's checksum shows whether
 * all of it arrived.
 */
export async function* spool(data: string, run: (into: string) => Promise<unknown>): AsyncIterable<Uint8Array> {
  const path = join(await tidySpoolFolder(data), randomUUID());
  try {
    await run(bind({ sql: "INTO OUTFILE {path:String} TRUNCATE COMPRESSION 'gzip' LEVEL 1", params: { path } }));
    if ((await stat(path)).size === 0) throw diskFull(data);
    const file = await open(path);
    await rm(path);
    const compressed = file.createReadStream({ highWaterMark: CHUNK_BYTES });
    // An error of either stream is thrown where the last one is read.
    yield* pipeline(compressed, createGunzip({ chunkSize: CHUNK_BYTES }), () => undefined);
  } catch (error) {
    throw String((error as NodeJS.ErrnoException).code).startsWith('Z_') ? diskFull(data) : error;
  } finally {
    await rm(path, { force: true });
  }
}

/** Clears what killed processes left. */
async function tidySpoolFolder(data: string): Promise<string> {
  const folder = join(data, SPOOL_FOLDER);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  for (const name of await readdir(folder)) {
    const status = await stat(join(folder, name)).catch(() => undefined);
    if (status && Date.now() - status.mtimeMs > STALE_MS) await rm(join(folder, name), { force: true });
  }
  return folder;
}
