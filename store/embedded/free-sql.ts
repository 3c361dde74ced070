import { randomUUID } from 'node:crypto';
import { mkdir, open, readdir, rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { bind } from '../connection.js';
import { anchorPaths } from './relative-paths.js';
import type { Request } from './request.js';
import { diskFull, LEAST_BYTES, roomIn } from './room.js';

type Perform = (request: Request, mayRepeat: boolean) => Promise<Uint8Array>;

export const SPOOL_FOLDER = 'results';
const STALE_MS = 86_400_000;
const CHUNK_BYTES = 2 ** 18;

/** Runs a user's statement. */
export async function* runFreeSql(
  given: string,
  format: string,
  data: string,
  perform: Perform,
): AsyncIterable<Uint8Array> {
  const sql = anchorPaths(given, process.cwd());
  // ClickHouse's own rendering has no comments or final semicolon, and starts each clause on a line of its own.
  const render = async (sql: string): Promise<string> => {
    const rendering = bind({ sql: 'SELECT formatQuery({sql:String})', params: { sql } });
    const request = { kind: 'interactive', sql: rendering, format: 'RawBLOB' } as const;
    return Buffer.from(await perform(request, true).catch(withoutWrapper)).toString();
  };
  // A syntax error must quote what the user wrote.
  const asGiven = await render(given);
  const text = sql === given ? asGiven : await render(sql);
  const outfile = /^INTO OUTFILE '([^'\\]*)'/m.exec(text)?.[1];
  if (!/^(SELECT|WITH|\()/.test(text) || /^INTO OUTFILE /m.test(text)) {
    const result = await perform({ kind: 'free', sql, format }, /^(SHOW|DESCRIBE|EXPLAIN|EXISTS) /.test(text));
    const written = outfile ?? /^INSERT INTO FUNCTION file\('([^'\\{]*)'/.exec(text)?.[1];
    // ClickHouse doesn't tell that a write to the user's file failed.
    if (written && isOnFullDisk(written)) throw diskFull(written);
    yield result;
  } else if (roomIn(data).free < LEAST_BYTES) {
    // A small answer needs no file, so a full store can still be looked into.
    yield await perform({ kind: 'interactive', sql, format }, true);
  } else {
    yield* spool(text, format, data, perform);
  }
}

/**
 * A SELECT's result goes through a file, so that its size costs the holder no memory. chdb's streaming won't do: it
 * plans on the main thread, and starts a new CSV header or Parquet file with each block. The file is gzipped because
 * ClickHouse ignores a write that fails, and gzip's checksum shows whether all of it arrived.
 */
async function* spool(select: string, format: string, data: string, perform: Perform): AsyncIterable<Uint8Array> {
  const path = join(await tidySpoolFolder(data), randomUUID());
  const into = bind({ sql: "INTO OUTFILE {path:String} TRUNCATE COMPRESSION 'gzip' LEVEL 1", params: { path } });
  const ownFormat = select.search(/^FORMAT /m);
  const sql =
    ownFormat < 0
      ? `${select}\n${into} FORMAT ${format}`
      : `${select.slice(0, ownFormat)}${into}\n${select.slice(ownFormat)}`;
  try {
    await perform({ kind: 'free', sql, format }, true);
    if ((await stat(path)).size === 0) throw diskFull(data);
    const file = await open(path);
    await rm(path);
    const packed = file.createReadStream({ highWaterMark: CHUNK_BYTES });
    // An error of either stream is thrown where the last one is read.
    yield* pipeline(packed, createGunzip({ chunkSize: CHUNK_BYTES }), () => undefined);
  } catch (error) {
    throw String((error as NodeJS.ErrnoException).code).startsWith('Z_') ? diskFull(data) : error;
  } finally {
    await rm(path, { force: true });
  }
}

function isOnFullDisk(path: string): boolean {
  return !path.startsWith('/dev/') && roomIn(dirname(path)).free === 0;
}

/** A syntax error should speak of the user's statement only. */
export function withoutWrapper(error: Error): never {
  error.message = error.message.replace(/:? (In scope|while executing) [^]*formatQuery\w*\([^]*$/i, '');
  throw error;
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
