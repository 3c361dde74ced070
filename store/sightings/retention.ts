import { selectRows, type Connection } from '../connection/connection.js';
import { tablesThatHold } from '../schema/tables.js';
import { originKind } from './origins.js';
import { settleOthers } from './settle.js';

export const DAY_MS = 86_400_000;

/** What one origin brought of one day. */
export interface OriginDay {
  origin: string;
  /** As `2026-01-31`. */
  day: string;
}

/** Those with raw rows that meet `condition`, the longest unwritten first. */
export function rawDays(
  connection: Connection,
  condition: string,
  params: Record<string, string | number>,
): Promise<OriginDay[]> {
  const sql = `SELECT origin, day FROM _origin_days FINAL WHERE written > dropped AND ${condition} ORDER BY written, day`;
  return selectRows<OriginDay>(connection, { sql, params });
}

/**
 * Drops the raw rows that `writer` stored of days last written before `cutoff` (ms), and keeps their totals. It goes by
 * the last write and not by the day itself, or old rows would be erased as they arrive.
 */
export async function expireDays(connection: Connection, writer: string, cutoff: number): Promise<string[]> {
  // A write that lies in the future was made under a wrong clock, and must not keep its day for years.
  const due = await rawDays(
    connection,
    `startsWith(origin, {writer:String}) AND (written < {cutoff:UInt64} OR written > {tomorrow:UInt64})
     AND (toUInt64(day) + 1) * ${DAY_MS} <= {cutoff:UInt64}`,
    { writer, cutoff: Math.max(0, Math.floor(cutoff)), tomorrow: Date.now() + DAY_MS },
  );
  await dropRawRows(connection, due);
  if (due.length > 0) await forgetStrayHashes(connection);
  return [...new Set(due.map(({ day }) => day))].sort();
}

/** Drops raw rows and keeps their totals. If it is cut short, the days are still due. */
export async function dropRawRows(connection: Connection, days: readonly OriginDay[]): Promise<void> {
  if (days.length === 0) return;
  await settleOthers(connection, 'all');
  const params = { origins: days.map(({ origin }) => origin), days: days.map(({ day }) => day) };
  const chosen = 'arrayZip({origins:Array(String)}, {days:Array(Date)})';
  const shared = await selectRows<{ day: string }>(connection, {
    sql: `SELECT day FROM _origin_days FINAL WHERE written > dropped AND day IN {days:Array(Date)}
          GROUP BY day HAVING countIf((origin, day) NOT IN ${chosen}) > 0`,
    params,
  });
  for (const { name } of tablesThatHold('raw')) {
    // Another origin's copy of a packet was never counted, and must not take the place of the row that goes.
    for (const { day } of shared) {
      await connection.execute({ sql: `OPTIMIZE TABLE ${name} PARTITION {day:String} FINAL`, params: { day } });
    }
    await connection.execute({
      sql: `ALTER TABLE ${name} DELETE WHERE toDate(time) IN {days:Array(Date)} AND (origin, toDate(time)) IN ${chosen}
            SETTINGS mutations_sync = 1`,
      params,
    });
  }
  await connection.execute({
    sql: `INSERT INTO _origin_days (origin, day, dropped)
          SELECT origin, day, written FROM _origin_days FINAL WHERE (origin, day) IN ${chosen}`,
    params,
  });
}

/** Most hashes are no torrents. Without this, their first and last times would pile up for ever. */
function forgetStrayHashes(connection: Connection): Promise<void> {
  return connection.execute({
    sql: `ALTER TABLE _seen DELETE
          WHERE (origin, toDate(last_seen)) IN (SELECT origin, day FROM _origin_days WHERE dropped > 0)
            AND cityHash64(infohash) NOT IN (
              SELECT short_hash FROM _torrents UNION ALL SELECT cityHash64(hash) FROM _second_hashes
              UNION ALL SELECT cityHash64(infohash) FROM _announces
            )
          SETTINGS mutations_sync = 1`,
  });
}

/**
 * For each of a writer's origins, the days (since 1970) that take no more sightings: with the raw rows gone, new ones
 * couldn't be told from those already counted. A capture brings all its rows again, so it is always taken.
 */
export async function closedDays(connection: Connection, writer: string): Promise<Map<string, Set<number>>> {
  const rows = await selectRows<{ origin: string; days: number[] }>(connection, {
    sql: `SELECT origin, groupUniqArray(toUInt16(day)) AS days FROM _origin_days
          WHERE startsWith(origin, {writer:String}) AND dropped > 0 AND ${originKind('origin')} != 'capture' GROUP BY origin`,
    params: { writer },
  });
  return new Map(rows.map(({ origin, days }) => [origin, new Set(days)]));
}
