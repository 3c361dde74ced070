import { selectRows, type Connection } from '../connection/connection.js';
import { countDays, dateOf } from './totals.js';

/** Tables with a partition for each day, which go when that day does. */
export const RAW_TABLES = ['_sightings', '_announce_slots', '_messages'];

/** Each day that a raw table has rows of, with the time at which they were last written or merged. */
const RAW_DAYS = `SELECT table, toDate(partition) AS day, max(modification_time) AS modified FROM system.parts
                  WHERE database = currentDatabase() AND table IN {tables:Array(String)} AND active AND rows > 0
                  GROUP BY table, partition`;

/**
 * Drops the raw rows of days last written before `cutoff` (ms), and keeps their totals. It goes by the last write and
 * not by the day itself, or the replay of an old capture would be erased at once.
 */
export async function expireDays(connection: Connection, cutoff: number): Promise<number[]> {
  // A write that lies in the future was made under a wrong clock, and must not keep its day for years.
  const isOld = (written: string): string =>
    `(${written} < {cutoff:DateTime} OR ${written} > now() + INTERVAL 1 DAY) AND day + 1 <= toDate({cutoff:DateTime})`;
  const due = await selectRows<{ number: number; hasSightings: 0 | 1 }>(connection, {
    sql: `SELECT toUInt16(day) AS number, max(table = '_sightings') AS hasSightings FROM (${RAW_DAYS}) GROUP BY day
          HAVING if(
            hasSightings,
            day IN (SELECT day FROM _days FINAL WHERE closed OR ${isOld('counted_at')}),
            ${isOld('max(modified)')}
          )
          ORDER BY day`,
    params: { tables: RAW_TABLES, cutoff: Math.max(0, Math.floor(cutoff / 1000)) },
  });
  for (const { number } of due) await dropDay(connection, number);
  if (due.some(({ hasSightings }) => hasSightings)) await forgetStrayHashes(connection);
  return due.map(({ number }) => number);
}

export async function oldestRawDay(connection: Connection): Promise<number | undefined> {
  const [row] = await selectRows<{ number: number }>(connection, {
    sql: `SELECT toUInt16(day) AS number FROM (${RAW_DAYS}) ORDER BY day LIMIT 1`,
    params: { tables: RAW_TABLES },
  });
  return row?.number;
}

/** Drops a day's raw rows, and keeps its totals. */
export async function dropDay(connection: Connection, number: number): Promise<void> {
  const params = { day: dateOf(number), tables: RAW_TABLES };
  const rows = await selectRows<{ table: string }>(connection, {
    sql: `SELECT table FROM (${RAW_DAYS}) WHERE day = {day:Date} ORDER BY table = '_sightings'`,
    params,
  });
  if (rows.some(({ table }) => table === '_sightings')) {
    // Closed first: if the process dies in between, the next pass finishes the job.
    await connection.execute({ sql: 'INSERT INTO _days (day, closed) SELECT {day:Date}, 1', params });
    await countDays(connection, [number]);
  }
  for (const { table } of rows) {
    await connection.execute({ sql: `ALTER TABLE ${table} DROP PARTITION {day:String}`, params });
  }
}

/** Most hashes are no torrents. Without this, their first and last times would pile up for ever. */
function forgetStrayHashes(connection: Connection): Promise<void> {
  return connection.execute({
    sql: `ALTER TABLE _seen DELETE
          WHERE toDate(last_seen) IN (SELECT day FROM _days WHERE closed)
            AND infohash NOT IN (
              SELECT infohash FROM _torrents UNION ALL SELECT hash FROM _second_hashes
              UNION ALL SELECT infohash FROM _announces
            )
          SETTINGS mutations_sync = 1`,
  });
}

/** A closed day takes no more sightings: with its raw rows gone, they couldn't be told from those already counted. */
export async function closedDays(connection: Connection): Promise<Set<number>> {
  const rows = await selectRows<{ number: number }>(connection, {
    sql: 'SELECT toUInt16(day) AS number FROM _days WHERE closed',
  });
  return new Set(rows.map(({ number }) => number));
}
