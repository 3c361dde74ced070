// Brings the totals in each torrent's row up to what the tables of activity say.

import { inQuerySizes, selectNumber, selectRows, type Connection, type Parameters } from '../connection/connection.js';
import { GIVEN_HASHES, hashSlices, isTorrentIn, type Slice } from '../schema/hashes.js';
import { insertedColumns, TIME } from '../schema/table.js';
import { ranks, torrents } from '../schema/torrent-tables.js';
import { ANNOUNCES_OF_DAY, NEW_ANNOUNCES } from '../sightings/counts.js';
import { levelTorrents } from './level.js';
import { latestTorrents } from './rows.js';

const HASHES_PER_SLICE = 200_000;
export const TOTAL_COLUMNS = ['announces', 'first_sighted', 'last_sighted', 'seeders', 'leechers', 'fields'] as const;

/** What is new from `since` on. A kill may have left an announce without its row in `_seen`. */
const CHANGES = [
  NEW_ANNOUNCES,
  ...['_seen', '_swarms', '_fields', '_torrents'].map((t) => `${t} WHERE written >= {since:UInt64}`),
];

/** Refreshes the torrents that anything written from `since` on is about. */
export async function refreshChanged(connection: Connection, since: number): Promise<void> {
  const changed = (condition: string): string =>
    CHANGES.map((rows) => `SELECT infohash FROM ${rows} AND ${condition}`).join(' UNION ALL ');
  const sql = `SELECT (SELECT count() FROM _torrents) AS stored, if(stored > 0, count(), 0) AS rows FROM (${changed('1')})`;
  const [counts] = await selectRows<Counts>(connection, { sql, params: { since } });
  for (const share of sharesOf(counts as Counts)) {
    const hashes = changed(share);
    const either = `${hashes} UNION ALL SELECT infohash FROM _second_hashes WHERE hash IN (${hashes})`;
    // Most hashes are no torrents, so those are left out before anything is looked up.
    const stored = await selectRows<{ infohash: string }>(connection, {
      sql: `SELECT DISTINCT infohash FROM _torrents PREWHERE ${isTorrentIn(either)} ORDER BY infohash`,
      params: { since },
    });
    const list = stored.map(({ infohash }) => infohash);
    await levelTorrents(connection, list);
    await inQuerySizes(list, (some) => refresh(connection, GIVEN_HASHES, { hashes: some }).then(() => []));
  }
}

interface Counts {
  stored: number;
  /** That have changed. */
  rows: number;
}

/** Conditions that each let a bounded share of the changed hashes through. */
function sharesOf({ stored, rows }: Counts): string[] {
  // A replay sights far more hashes than its store has torrents, and a set costs by its size.
  if (rows > HASHES_PER_SLICE && 10 * stored < Math.min(rows, 10 * HASHES_PER_SLICE))
    return ['infohash IN (SELECT infohash FROM _torrents UNION ALL SELECT hash FROM _second_hashes)'];
  return hashSlices(rows, HASHES_PER_SLICE).map(({ ofHashes }) => ofHashes);
}

/** For when rows were removed, which leaves nothing new to go by. */
export async function refreshAll(connection: Connection): Promise<void> {
  for (const slice of await torrentSlices(connection)) await refreshSlice(connection, slice);
}

export async function torrentSlices(connection: Connection): Promise<Slice[]> {
  return hashSlices(await selectNumber(connection, { sql: 'SELECT count() FROM _torrents' }), HASHES_PER_SLICE);
}

export function refreshSlice(connection: Connection, { ofTorrents }: Slice): Promise<void> {
  return refresh(connection, `SELECT infohash FROM _torrents WHERE ${ofTorrents}`);
}

/** Writes the rows that differ. Of two writers the one that began later has seen more, and its version is higher. */
async function refresh(connection: Connection, hashes: string, params: Parameters = {}): Promise<void> {
  const fresh: Record<string, string> = {
    ...Object.fromEntries(TOTAL_COLUMNS.map((column) => [column, `a.${column}`])),
    written: 'greatest(t.written, a.written)',
  };
  const differs = Object.entries(fresh).map(([column, value]) => `NOT isNotDistinctFrom(t.${column}, ${value})`);
  fresh.version = 'greatest(t.version + 1, bitShiftLeft(toUInt64(t.revision), 48) + {now:UInt64})';
  const columns = insertedColumns(torrents);
  await connection.execute({
    sql: `INSERT INTO _torrents (${columns.join(', ')})
          WITH chosen AS (${hashes})
          SELECT ${columns.map((column) => fresh[column] ?? `t.${column}`).join(', ')}
          FROM (SELECT * FROM _torrents FINAL PREWHERE ${isTorrentIn('SELECT infohash FROM chosen')}) AS t
          LEFT JOIN (${ACTIVITY}) AS a ON a.torrent = t.infohash
          WHERE ${differs.join(' OR ')}`,
    params: { ...params, now: Date.now() },
  });
  const ranked = insertedColumns(ranks).join(', ');
  await connection.execute({
    sql: `INSERT INTO _ranks (${ranked}) SELECT * FROM (${latestTorrents(ranked, hashes)})
          WHERE announces > 0 OR seeders IS NOT NULL OR cityHash64(infohash) IN (
            SELECT short_hash FROM _ranks WHERE short_hash IN (SELECT cityHash64(infohash) FROM (${hashes})))`,
    params,
    colocated: true,
  });
}

const HYBRIDS = 'SELECT DISTINCT hash, infohash FROM _second_hashes WHERE infohash IN chosen';
const IS_CHOSEN = `infohash IN (SELECT infohash FROM chosen UNION ALL SELECT hash FROM (${HYBRIDS}))`;
const [NO_TIME, NO_COUNT] = [`CAST(NULL AS Nullable(${TIME}))`, 'CAST(NULL AS Nullable(UInt32))'];
const NO_SWARM = `(${NO_TIME}, ${NO_COUNT}, ${NO_COUNT})`;
const NO_FIELD = "('', '')";

/** The totals of the torrents in `chosen`. A hybrid's second hash counts toward its first. */
const ACTIVITY = `
  SELECT if(hybrids.infohash = '', facts.hash, hybrids.infohash) AS torrent, sum(counted) AS announces,
    min(first) AS first_sighted, max(last) AS last_sighted, max(arrived) AS written,
    argMax(swarm.2, swarm.1) AS seeders, argMax(swarm.3, swarm.1) AS leechers,
    mapSort(CAST(groupArrayIf(field, field.2 != '') AS Map(String, String))) AS fields
  FROM (
    SELECT infohash AS hash, toUInt64(0) AS counted, CAST(first_seen AS Nullable(${TIME})) AS first,
      CAST(last_seen AS Nullable(${TIME})) AS last, toUInt64(written) AS arrived, ${NO_SWARM} AS swarm, ${NO_FIELD} AS field
    FROM _seen WHERE ${IS_CHOSEN}
    UNION ALL
    SELECT infohash, ${ANNOUNCES_OF_DAY}, NULL, NULL, 0, ${NO_SWARM}, ${NO_FIELD}
    FROM _announces FINAL WHERE ${IS_CHOSEN} GROUP BY infohash, day
    UNION ALL
    SELECT infohash, 0, NULL, NULL, 0, (time, seeders, leechers), ${NO_FIELD} FROM _swarms FINAL WHERE ${IS_CHOSEN}
    UNION ALL
    SELECT infohash, 0, NULL, NULL, 0, ${NO_SWARM}, (name, value) FROM _fields FINAL WHERE infohash IN chosen
  ) AS facts
  LEFT JOIN (${HYBRIDS}) AS hybrids USING hash GROUP BY torrent`;
