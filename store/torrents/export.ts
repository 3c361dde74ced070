import { selectRows, type Connection } from '../connection/connection.js';
import { ANNOUNCES_OF_DAY } from '../sightings/counts.js';
import { latestTorrents } from './rows.js';
import { FILES } from './stored.js';

const CHOSEN = 'SELECT arrayJoin(chosen) AS infohash';
const TIMES = 'first_seen DateTime64(6), last_seen DateTime64(6)';

/** For each hash, what the DHT has shown of it: in all, and by origin, so that another store can add it to its own. */
const ACTIVITY = `
  SELECT infohash, min(first) AS first_seen, max(last) AS last_seen, any(days) AS announces,
    arraySort(groupArray((toString(origin), first, last, counts))) AS origins
  FROM (
    SELECT infohash, origin, min(first_seen) AS first, max(last_seen) AS last
    FROM _seen WHERE infohash IN known_as GROUP BY infohash, origin
  ) AS times
  LEFT JOIN (
    SELECT infohash, origin, arraySort(groupArray((day, toUInt64(announces), toUInt64(fingerprint)))) AS counts
    FROM _announces FINAL WHERE infohash IN known_as GROUP BY infohash, origin
  ) AS by_origin USING (infohash, origin)
  LEFT JOIN (
    SELECT infohash, maxMap(map(toString(day), total)) AS days FROM (
      SELECT infohash, day, ${ANNOUNCES_OF_DAY} AS total FROM _announces FINAL WHERE infohash IN known_as GROUP BY infohash, day
    ) GROUP BY infohash
  ) AS in_all USING infohash
  GROUP BY infohash`;

const EXPORTED_ROWS = `
  WITH CAST({hashes:Array(String)} AS Array(String)) AS chosen,
    assumeNotNull((SELECT (groupArray(hash), groupArray(infohash)) FROM _second_hashes FINAL WHERE infohash IN chosen)) AS hybrids,
    arrayConcat(chosen, hybrids.1) AS known_as
  SELECT t.infohash AS infohash, nullIf(t.infohash_v2, '') AS infohash_v2, t.name AS name, t.size AS size,
    t.added AS added, nullIf(t.stated_content, '') AS content,
    swarm.latest.1 AS seeders, swarm.latest.2 AS leechers, swarm.latest.3 AS scraped,
    nullIf(t.comment, '') AS comment, nullIf(t.raw_name, '') AS raw_name, t.private AS private,
    t.verified AS hash_verified, t.fields AS fields, listed.files AS files,
    CAST(seen.entries, 'Array(Tuple(
      infohash String, ${TIMES}, announces Map(String, UInt64),
      origins Array(Tuple(origin String, ${TIMES}, days Array(Tuple(day Date, announces UInt64, fingerprint UInt64))))
    ))') AS activity
  FROM (
    ${latestTorrents('infohash, infohash_v2, name, size, added, stated_content, comment, raw_name, private, verified, fields', CHOSEN)}
  ) AS t
  LEFT JOIN (SELECT infohash, ${FILES} AS files FROM _files FINAL WHERE infohash IN chosen) AS listed ON listed.infohash = t.infohash
  LEFT JOIN (
    SELECT transform(infohash, hybrids.1, hybrids.2) AS torrent,
      argMax((toNullable(seeders), toNullable(leechers), toNullable(time)), time) AS latest
    FROM _swarms FINAL WHERE infohash IN known_as GROUP BY torrent
  ) AS swarm ON swarm.torrent = t.infohash
  LEFT JOIN (
    SELECT transform(infohash, hybrids.1, hybrids.2) AS torrent,
      groupArray((infohash, first_seen, last_seen, announces, origins)) AS entries
    FROM (${ACTIVITY}) GROUP BY torrent
  ) AS seen ON seen.torrent = t.infohash
  ORDER BY infohash`;

/** Those of `hashes` whose torrents are private. */
export async function privateAmong(connection: Connection, hashes: readonly string[]): Promise<Set<string>> {
  const sql = `SELECT infohash FROM (${latestTorrents('infohash, private')}) WHERE private`;
  const rows = await selectRows<{ infohash: string }>(connection, { sql, params: { hashes } });
  return new Set(rows.map(({ infohash }) => infohash));
}

/** A line of JSON for each torrent, with all that the store has of it but the raw sightings. */
export function exportedTorrents(
  connection: Connection,
  hashes: readonly string[],
  signal: AbortSignal,
): AsyncIterable<Uint8Array> {
  return connection.query({ sql: EXPORTED_ROWS, params: { hashes }, format: 'JSONEachRow', interactive: true, signal });
}
