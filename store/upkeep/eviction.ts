import { randomUUID } from 'node:crypto';
import { selectRows, type Connection } from '../connection/connection.js';
import { dropDay, oldestRawDay, RAW_TABLES } from '../sightings/retention.js';
import { dateOf, dayOf } from '../sightings/totals.js';
import { bytesOf, type TableUsage } from './usage.js';

/** `_torrents` comes last: a torrent that is stored again meanwhile is then left whole, or absent. */
const TABLES = ['_search', '_seen', '_announces', '_swarms', '_second_hashes', '_torrents'];
const ACTIVITY_TABLES = ['_seen', '_announces'];
/** Shares of the cap. Raw days and hashes that are no torrents go first while they take more than theirs. */
const SHARES = { raw: 0.25, strays: 0.1, torrents: 0.5 };
/** Hashes are ranked in slices of about this many, so that a large store needs no more memory. */
const SLICE_ROWS = 1_000_000;

export interface Shortage {
  tables: readonly TableUsage[];
  cap: number;
  /** Bytes to free. */
  excess: number;
  /** Milliseconds since 1970. */
  now: number;
}

/**
 * Removes one lot of what is missed least, and says what that was. It gives nothing once all that is left is today's
 * raw rows, other tables, and torrents within their half of the cap.
 */
export async function evictOnce(connection: Connection, shortage: Shortage): Promise<string | undefined> {
  const { tables, cap, excess, now } = shortage;
  const rowsOf = (name: string): number => tables.find(({ table }) => table === name)?.rows ?? 0;
  const [hashes, torrents] = [rowsOf('_seen'), rowsOf('_torrents')];
  const bytesPerHash = bytesOf(tables, ACTIVITY_TABLES) / Math.max(1, hashes);
  const strayBytes = Math.max(0, hashes - torrents) * bytesPerHash;
  const torrentBytes = bytesOf(tables, TABLES) - strayBytes;
  const slices = Math.ceil(Math.max(hashes, torrents, 1) / SLICE_ROWS);

  const rawDay = async (): Promise<string | undefined> => {
    const day = await oldestRawDay(connection);
    if (day === undefined || day >= dayOf(now * 1000)) return undefined;
    await dropDay(connection, day);
    return `the raw rows of ${dateOf(day)}`;
  };
  const oldest = async (kind: 'torrents' | 'strays', count: number): Promise<string | undefined> => {
    const removed = count >= 1 ? await evictHashes(connection, kind, count, slices) : 0;
    const what = kind === 'torrents' ? 'torrents' : 'hashes without a torrent';
    return removed > 0 ? `the ${removed.toLocaleString('en')} ${what} not seen for longest` : undefined;
  };
  const strays = (): Promise<string | undefined> => oldest('strays', Math.min(excess, strayBytes) / bytesPerHash);
  const spareTorrentBytes = Math.min(excess, torrentBytes - SHARES.torrents * cap);
  return (
    (bytesOf(tables, RAW_TABLES) > SHARES.raw * cap ? await rawDay() : undefined) ??
    (strayBytes > SHARES.strays * cap ? await strays() : undefined) ??
    (await oldest('torrents', (spareTorrentBytes / torrentBytes) * torrents)) ??
    (await rawDay()) ??
    (await strays())
  );
}

/** Finishes the rounds that a stop or a crash cut short. */
export async function finishEvictions(connection: Connection): Promise<void> {
  const rounds = await selectRows<{ round: string }>(connection, { sql: 'SELECT DISTINCT round FROM _evicting' });
  for (const { round } of rounds) await removeRound(connection, round);
}

/** Hashes are random, so the oldest of each slice together are the oldest of all, to within a fraction of a percent. */
async function evictHashes(
  connection: Connection,
  kind: 'torrents' | 'strays',
  count: number,
  slices: number,
): Promise<number> {
  const round = randomUUID();
  const bound = (slice: number): string =>
    slice === slices
      ? 'g'
      : Math.floor((slice / slices) * 2 ** 24)
          .toString(16)
          .padStart(6, '0');
  for (let slice = 0; slice < slices; slice++) {
    await connection.execute({
      sql: `INSERT INTO _evicting SELECT {round:String}, infohash FROM (${LAST_SEEN})
            WHERE ${kind === 'torrents' ? 'is_torrent' : 'NOT is_torrent AND infohash NOT IN (SELECT hash FROM _second_hashes)'}
            ORDER BY seen, infohash LIMIT ${Math.ceil(count / slices)}`,
      params: { round, from: bound(slice), to: bound(slice + 1) },
    });
  }
  const [row] = await selectRows<{ chosen: number }>(connection, {
    sql: 'SELECT count() AS chosen FROM _evicting WHERE round = {round:String}',
    params: { round },
  });
  if (row?.chosen) await removeRound(connection, round);
  return row?.chosen ?? 0;
}

const IN_SLICE = 'infohash >= {from:String} AND infohash < {to:String}';
/** When each hash of a slice was last sighted, under either hash of a hybrid, or else added. */
const LAST_SEEN = `
  SELECT infohash, max(time) AS seen, max(stored) AS is_torrent FROM (
    SELECT infohash, added AS time, 1 AS stored FROM _torrents WHERE ${IN_SLICE}
    UNION ALL SELECT infohash, last_seen, 0 FROM _seen WHERE ${IN_SLICE}
    UNION ALL SELECT infohash, toDateTime64(day, 6, 'UTC'), 0 FROM _announces WHERE ${IN_SLICE}
    UNION ALL
    SELECT hybrids.infohash, last_seen, 0
    FROM (
      SELECT infohash AS hash, last_seen FROM _seen WHERE infohash IN (SELECT hash FROM _second_hashes WHERE ${IN_SLICE})
    ) AS second JOIN (SELECT hash, infohash FROM _second_hashes WHERE ${IN_SLICE}) AS hybrids USING hash
  ) GROUP BY infohash`;

/** The hashes stand in a table, so that each of the others is rewritten once, however many there are. */
async function removeRound(connection: Connection, round: string): Promise<void> {
  const params = { round };
  const chosen = 'SELECT hash FROM _evicting WHERE round = {round:String}';
  await connection.execute({
    sql: `INSERT INTO _evicting SELECT {round:String}, hash FROM _second_hashes WHERE infohash IN (${chosen})`,
    params,
  });
  for (const table of TABLES) {
    const sql = `ALTER TABLE ${table} DELETE WHERE infohash IN (${chosen}) SETTINGS mutations_sync = 1`;
    await connection.execute({ sql, params });
  }
  await connection.execute({ sql: 'ALTER TABLE _evicting DROP PARTITION {round:String}', params });
}
