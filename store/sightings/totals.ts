import { insertRows, selectRows, type Connection } from '../connection/connection.js';

const DAY_MICROSECONDS = 86_400_000_000;

/** A day of raw sightings. */
export interface RawDay {
  number: number;
  rows: number;
  /** Its newest block, now and when it was last counted whole. */
  block: number;
  counted_block: number;
}

/** Days since 1970, as ClickHouse's `Date` counts them. */
export function dayOf(time: number): number {
  return Math.floor(time / DAY_MICROSECONDS);
}

export function dateOf(day: number): string {
  return new Date((day * DAY_MICROSECONDS) / 1000).toISOString().slice(0, 10);
}

export function rawDays(connection: Connection): Promise<RawDay[]> {
  return selectRows<RawDay>(connection, {
    sql: `SELECT toUInt16(day) AS number, rows, block, counted_block
          FROM (
            SELECT toDate(partition) AS day, sum(rows) AS rows, max(max_block_number) AS block FROM system.parts
            WHERE database = currentDatabase() AND table = '_sightings' AND active GROUP BY day
          ) AS parts
          LEFT JOIN (SELECT day, counted_block FROM _days FINAL) AS counts USING day`,
  });
}

/**
 * Recounts the announces of each day with raw rows newer than its last count, and of the days in `written`. Block
 * numbers find what a killed run left uncounted; `written` covers a writer's own rows whatever order blocks commit in.
 */
export async function recount(connection: Connection, written: ReadonlySet<number> = new Set()): Promise<void> {
  const days = await rawDays(connection);
  await recountWhole(
    connection,
    days.filter((day) => day.block !== day.counted_block || written.has(day.number)),
  );
}

/** For rows that came without a writer: block numbers don't tell which of them were counted. */
export async function recountEveryDay(connection: Connection): Promise<void> {
  await recountWhole(connection, await rawDays(connection));
}

export async function recountWhole(connection: Connection, days: readonly RawDay[]): Promise<void> {
  if (days.length === 0) return;
  await countDays(
    connection,
    days.map(({ number }) => number),
  );
  await noteCounted(connection, days);
}

/** Notes that the days were written to just now, and are counted up to their `block`. */
export function noteCounted(connection: Connection, days: readonly Pick<RawDay, 'number' | 'block'>[]): Promise<void> {
  const now = Math.floor(Date.now() / 1000);
  const rows = days.map(({ number, block }) => [dateOf(number), block, now]);
  return insertRows(connection, '_days', ['day', 'counted_block', 'counted_at'], rows);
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
