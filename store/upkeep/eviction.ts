import { randomUUID } from 'node:crypto';
import { selectNumber, selectRows, type Connection } from '../connection/connection.js';
import { hashSlices, type Slice } from '../schema/hashes.js';
import type { Table } from '../schema/table.js';
import { tablesThatHold } from '../schema/tables.js';
import { torrents as torrentsTable } from '../schema/torrent-tables.js';
import { dropRawRows, rawDays } from '../sightings/retention.js';
import { settleOthers } from '../sightings/settle.js';
import { measureStrays, stalestStrays } from './strays.js';
import { bytesOf, type TableUsage } from './usage.js';

/** `_torrents` comes last: a torrent that is stored again meanwhile is then left whole, or absent. */
const EVICTED = tablesThatHold('activity', 'torrent');
/** Shares of the cap. Raw days and hashes that are no torrents go first while they take more than theirs. */
const SHARES = { raw: 0.25, strays: 0.1, torrents: 0.5 };
/** Hashes are ranked in slices of about this many, so that a large store needs no more memory. */
const SLICE_ROWS = 1_000_000;

/** A slice's hashes, those that the store heard of longest ago first. The dates of imported rows only break ties. */
const STALEST = {
  torrents: ({ ofTorrents }: Slice) =>
    `SELECT infohash FROM _torrents FINAL WHERE ${ofTorrents} ORDER BY written, last_seen, infohash`,
  strays: stalestStrays,
};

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
  const rowsOf = ({ name }: Table): number => tables.find(({ table }) => table === name)?.rows ?? 0;
  const bytesIn = (some: Table[]): number =>
    bytesOf(
      tables,
      some.map(({ name }) => name),
    );
  const torrents = rowsOf(torrentsTable);
  const slices = hashSlices(Math.max(torrents, ...tablesThatHold('activity').map(rowsOf), 1), SLICE_ROWS);
  // What was sighted a moment ago must not pass for stale.
  await settleOthers(connection, 'all');
  const { hashes: strayHashes, bytes: strayBytes } = await measureStrays(connection, tables, slices);
  const torrentBytes = bytesIn(EVICTED) - strayBytes;

  const rawDay = async (): Promise<string | undefined> => {
    const today = new Date(now).toISOString().slice(0, 10);
    const [stalest] = await rawDays(connection, 'day < {today:Date}', { today });
    if (stalest) await dropRawRows(connection, [stalest]);
    return stalest && `the raw rows of ${stalest.day}`;
  };
  const oldest = async (kind: keyof typeof STALEST, count: number): Promise<string | undefined> => {
    const removed = count >= 1 ? await evictHashes(connection, slices.map(STALEST[kind]), count) : 0;
    const what = kind === 'torrents' ? 'torrents' : 'hashes without a torrent';
    return removed > 0 ? `the ${removed.toLocaleString('en')} ${what} not seen for longest` : undefined;
  };
  const strays = (): Promise<string | undefined> => oldest('strays', Math.min(1, excess / strayBytes) * strayHashes);
  const spareTorrentBytes = Math.min(excess, torrentBytes - SHARES.torrents * cap);
  return (
    (bytesIn(tablesThatHold('raw')) > SHARES.raw * cap ? await rawDay() : undefined) ??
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
async function evictHashes(connection: Connection, slices: readonly string[], count: number): Promise<number> {
  const params = { round: randomUUID() };
  for (const stalest of slices) {
    const sql = `INSERT INTO _evicting SELECT {round:String}, infohash FROM (${stalest} LIMIT ${Math.ceil(count / slices.length)})`;
    await connection.execute({ sql, params });
  }
  const sql = 'SELECT count() FROM _evicting WHERE round = {round:String}';
  const chosen = await selectNumber(connection, { sql, params });
  if (chosen > 0) await removeRound(connection, params.round);
  return chosen;
}

/** The hashes stand in a table, so that each of the others is rewritten once, however many there are. */
async function removeRound(connection: Connection, round: string): Promise<void> {
  const params = { round };
  const chosen = 'SELECT hash FROM _evicting WHERE round = {round:String}';
  await connection.execute({
    sql: `INSERT INTO _evicting SELECT {round:String}, hash FROM _second_hashes WHERE infohash IN (${chosen})`,
    params,
  });
  for (const { name, hash } of EVICTED) {
    const sql = `ALTER TABLE ${name} DELETE WHERE ${hash} IN (${chosen}) SETTINGS mutations_sync = 1`;
    await connection.execute({ sql, params });
  }
  await connection.execute({ sql: 'ALTER TABLE _evicting DROP PARTITION {round:String}', params });
}
