import { insertRows, selectRows, type Connection } from './connection.js';

const DAY_MICROSECONDS = 86_400_000_000;

/** Days since 1970, as ClickHouse's `Date` counts them. */
export function dayOf(time: number): number {
  return Math.floor(time / DAY_MICROSECONDS);
}

/**
 * Recounts the announces of each day with raw rows newer than its last count, and of the days in `written`. Block
 * numbers find what a killed run left uncounted; `written` covers a writer's own rows whatever order blocks commit in.
 */
export async function recount(connection: Connection, written: ReadonlySet<number> = new Set()): Promise<void> {
  const days = await selectRows<{ number: number; block: number; counted_block: number }>(connection, {
    sql: `SELECT toUInt16(day) AS number, block, counted_block
          FROM (
            SELECT toDate(partition) AS day, max(max_block_number) AS block FROM system.parts
            WHERE database = currentDatabase() AND table = '_sightings' AND active GROUP BY day
          ) AS parts
          LEFT JOIN (SELECT day, counted_block FROM _days FINAL) AS counts USING day`,
  });
  const changed = days.filter((day) => day.block !== day.counted_block || written.has(day.number));
  if (changed.length === 0) return;
  await countDays(
    connection,
    changed.map((day) => day.number),
  );
  const now = Math.floor(Date.now() / 1000);
  const rows = changed.map(({ number, block }) => [dateOf(number), block, now]);
  await insertRows(connection, '_days', ['day', 'counted_block', 'counted_at'], rows);
}

export function countDays(connection: Connection, days: readonly number[]): Promise<void> {
  return connection.execute({
    sql: `INSERT INTO _announces
          SELECT infohash, toDate(time) AS day, count() FROM _sightings FINAL
          WHERE kind = 'announce' AND toDate(time) IN {days:Array(Date)} GROUP BY infohash, day
          SETTINGS do_not_merge_across_partitions_select_final = 1`,
    params: { days: days.map(dateOf) },
  });
}

export function dateOf(day: number): string {
  return new Date((day * DAY_MICROSECONDS) / 1000).toISOString().slice(0, 10);
}
