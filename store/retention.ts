import { selectRows, type Connection } from './connection.js';
import { countDays, dateOf } from './totals.js';

/**
 * Drops the raw sightings of days last written before `cutoff` (ms), and keeps their totals. It goes by the last write
 * and not by the day itself, or the replay of an old capture would be erased at once.
 */
export async function expireDays(connection: Connection, cutoff: number): Promise<number[]> {
  const due = await selectRows<{ number: number }>(connection, {
    sql: `SELECT toUInt16(day) AS number FROM _days FINAL
          WHERE (closed OR (counted_at < {cutoff:DateTime} AND day + 1 <= toDate({cutoff:DateTime})))
            AND day IN (
              SELECT toDate(partition) FROM system.parts
              WHERE database = currentDatabase() AND table = '_sightings' AND active
            )
          ORDER BY day`,
    params: { cutoff: Math.max(0, Math.floor(cutoff / 1000)) },
  });
  for (const { number } of due) {
    const params = { day: dateOf(number) };
    // Closed first: if the process dies in between, the next pass finishes the job.
    await connection.execute({ sql: 'INSERT INTO _days (day, closed) SELECT {day:Date}, 1', params });
    await countDays(connection, [number]);
    await connection.execute({ sql: 'ALTER TABLE _sightings DROP PARTITION {day:String}', params });
  }
  if (due.length > 0) await forgetStrayHashes(connection);
  return due.map(({ number }) => number);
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

export async function storeBytes(connection: Connection): Promise<number> {
  const [row] = await selectRows<{ bytes: number }>(connection, {
    sql: 'SELECT sum(bytes_on_disk) AS bytes FROM system.parts WHERE database = currentDatabase() AND active',
  });
  return row?.bytes ?? 0;
}
