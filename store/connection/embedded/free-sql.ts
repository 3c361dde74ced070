import { dirname } from 'node:path';
import { bind } from '../connection.js';
import { anchorPaths } from './relative-paths.js';
import type { Request } from './request.js';
import { diskFull, LEAST_BYTES, diskSpaceIn } from './disk-space.js';
import { spool } from './spool.js';

type Perform = (request: Request, mayRepeat: boolean) => Promise<Uint8Array>;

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
  } else if (diskSpaceIn(data).free < LEAST_BYTES) {
    // A small answer needs no file, so a full store can still be looked into.
    yield await perform({ kind: 'interactive', sql, format }, true);
  } else {
    yield* spool(data, (into) => perform({ kind: 'free', sql: withOutput(text, into, format), format }, true));
  }
}

function withOutput(select: string, into: string, format: string): string {
  const ownFormat = select.search(/^FORMAT /m);
  return ownFormat < 0
    ? `${select}\n${into} FORMAT ${format}`
    : `${select.slice(0, ownFormat)}${into}\n${select.slice(ownFormat)}`;
}

function isOnFullDisk(path: string): boolean {
  return !path.startsWith('/dev/') && diskSpaceIn(dirname(path)).free === 0;
}

/** A syntax error should speak of the user's statement only. */
export function withoutWrapper(error: Error): never {
  error.message = error.message.replace(/:? (In scope|while executing) [^]*formatQuery\w*\([^]*$/i, '');
  throw error;
}
