import { randomUUID } from 'node:crypto';
import { mkdir, open, readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { bind } from '../connection.js';
import type { Request } from './request.js';

type Perform = (request: Request, mayRepeat: boolean) => Promise<Uint8Array>;

const STALE_MS = 86_400_000;

/**
 * Runs a user's statement. A SELECT's result goes through a file, so that its size costs the holder no memory. chdb's
 * streaming won't do: it plans on the main thread, and starts a new CSV header or Parquet file with each block.
 */
export async function* runFreeSql(
  sql: string,
  format: string,
  data: string,
  perform: Perform,
): AsyncIterable<Uint8Array> {
  // ClickHouse's own rendering has no comments or final semicolon, and starts each clause on a line of its own.
  const rendering = bind({ sql: 'SELECT formatQuery({sql:String})', params: { sql } });
  const tidy = Buffer.from(
    await perform({ kind: 'interactive', sql: rendering, format: 'RawBLOB' }, true).catch(withoutWrapper),
  );
  const text = tidy.toString();
  if (!/^(SELECT|WITH|\()/.test(text) || /^(FORMAT|INTO OUTFILE) /m.test(text)) {
    yield await perform({ kind: 'free', sql, format }, /^(SHOW|DESCRIBE|EXPLAIN|EXISTS) /.test(text));
    return;
  }
  const path = join(await spoolFolder(data), randomUUID());
  try {
    const into = bind({ sql: 'INTO OUTFILE {path:String} TRUNCATE', params: { path } });
    await perform({ kind: 'free', sql: `${text}\n${into} FORMAT ${format}`, format }, true);
    const file = await open(path);
    await rm(path);
    yield* file.createReadStream();
  } finally {
    await rm(path, { force: true });
  }
}

/** A syntax error should speak of the user's statement only. */
function withoutWrapper(error: Error): never {
  error.message = error.message.replace(/:? (In scope|while executing) [^]*formatQuery\([^]*$/i, '');
  throw error;
}

/** Also clears what killed processes left. */
async function spoolFolder(data: string): Promise<string> {
  const folder = join(data, 'results');
  await mkdir(folder, { recursive: true, mode: 0o700 });
  for (const name of await readdir(folder)) {
    const status = await stat(join(folder, name)).catch(() => undefined);
    if (status && Date.now() - status.mtimeMs > STALE_MS) await rm(join(folder, name), { force: true });
  }
  return folder;
}
