// An origin is stored as `writer:kind:name`. The writer stands for one pipeline on one store, so that retention knows
// its own rows, and so that two machines' crawls of the same name add up when their stores are merged.

import { hash, randomUUID } from 'node:crypto';
import { insertRows, selectRows, type Connection } from '../connection/connection.js';

export const ORIGIN_KINDS = ['crawl', 'capture', 'import'] as const;
export type OriginKind = (typeof ORIGIN_KINDS)[number];

export const STORED_ORIGIN = new RegExp(`^[0-9a-f]{12}:(${ORIGIN_KINDS.join('|')}):`);

export const storedOrigin = (writer: string, kind: OriginKind, name: string): string => `${writer}:${kind}:${name}`;

/** As SQL. */
export const originName = (column: string): string => `replaceRegexpOne(${column}, '^[^:]*:[^:]*:', '')`;
export const originKind = (column: string): string => `splitByChar(':', ${column})[2]`;

export async function writerId(connection: Connection, pipeline: string): Promise<string> {
  for (;;) {
    const sql = 'SELECT id FROM _identity ORDER BY made, id LIMIT 1';
    const [store] = await selectRows<{ id: string }>(connection, { sql });
    if (store) return hash('sha256', `${store.id} ${pipeline}`).slice(0, 12);
    await insertRows(connection, '_identity', ['id'], [[randomUUID()]]);
  }
}

/** The latest first. Unlike the view `origins`, it counts no sightings. */
export async function originNames(connection: Connection): Promise<string[]> {
  const sql = `SELECT ${originName('origin')} AS name FROM _origin_days GROUP BY name ORDER BY max(day) DESC, name`;
  return (await selectRows<{ name: string }>(connection, { sql, interactive: true })).map(({ name }) => name);
}

export interface CaptureFile {
  origin: string;
  /** Its name, without its folder. */
  file: string;
  /** Of the file as it is, compressed or not. */
  sha256: string;
}

export function noteCaptures(connection: Connection, writer: string, files: readonly CaptureFile[]): Promise<void> {
  const rows = files.map(({ origin, file, sha256 }) => [storedOrigin(writer, 'capture', origin), file, sha256]);
  return insertRows(connection, '_captures', ['origin', 'file', 'sha256'], rows);
}

export function notedCaptures(connection: Connection): Promise<CaptureFile[]> {
  const sql = `SELECT DISTINCT ${originName('_captures.origin')} AS origin, file, sha256 FROM _captures ORDER BY ALL`;
  return selectRows(connection, { sql });
}

/** Notes the origins and days of the rows written from `since` on. */
export function noteOriginDays(connection: Connection, since: number): Promise<void> {
  const days = (table: string, day: string, time: string): string =>
    `SELECT origin, toDate(${day}) AS day, min(${time}), max(${time}), max(written) FROM ${table}
     WHERE written >= {since:UInt64} GROUP BY origin, day`;
  const noTime = "CAST(NULL AS Nullable(DateTime64(6, 'UTC')))";
  return connection.execute({
    sql: `INSERT INTO _origin_days (origin, day, first_seen, last_seen, written)
          ${days('_sightings', 'time', 'time')} UNION ALL ${days('_messages', 'time', 'time')}
          UNION ALL ${days('_traffic', 'minute', noTime)}`,
    params: { since },
  });
}
