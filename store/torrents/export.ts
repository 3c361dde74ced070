import { selectRows, type Connection } from '../connection/connection.js';

/** The winning row of each torrent in `chosen`, with what the DHT has shown of it under either of its hashes. */
const EXPORTED_ROWS = `
  WITH {hashes:Array(String)} AS chosen,
    assumeNotNull((
      SELECT (groupArray(left(infohash_v2, 40)), groupArray(infohash)) FROM _torrents
      PREWHERE infohash IN chosen WHERE infohash_v2 != ''
    )) AS hybrids,
    arrayConcat(chosen, hybrids.1) AS known_as
  SELECT t.infohash AS infohash, nullIf(t.infohash_v2, '') AS infohash_v2, t.name AS name, t.size AS size,
    t.added AS added, nullIf(t.stated_content, '') AS content,
    swarm.latest.1 AS seeders, swarm.latest.2 AS leechers, swarm.latest.3 AS scraped,
    nullIf(t.comment, '') AS comment, nullIf(t.raw_name, '') AS raw_name, t.private AS private,
    CAST(arrayZip(t.paths, t.sizes), 'Array(Tuple(path String, size UInt64))') AS files,
    CAST(seen.entries, 'Array(Tuple(
      infohash String, first_seen DateTime64(6), last_seen DateTime64(6), announces Map(String, UInt64)
    ))') AS activity
  FROM (SELECT * FROM _torrents FINAL WHERE infohash IN chosen) AS t
  LEFT JOIN (
    SELECT transform(infohash, hybrids.1, hybrids.2) AS torrent,
      argMax((toNullable(seeders), toNullable(leechers), toNullable(time)), time) AS latest
    FROM _swarms WHERE infohash IN known_as GROUP BY torrent
  ) AS swarm ON swarm.torrent = t.infohash
  LEFT JOIN (
    SELECT transform(infohash, hybrids.1, hybrids.2) AS torrent, groupArray((infohash, first, last, days)) AS entries
    FROM (
      SELECT infohash, min(first_seen) AS first, max(last_seen) AS last
      FROM _seen WHERE infohash IN known_as GROUP BY infohash
    ) AS times
    LEFT JOIN (
      SELECT infohash, maxMap(map(toString(day), toUInt64(announces))) AS days
      FROM _announces WHERE infohash IN known_as GROUP BY infohash
    ) AS counts USING infohash
    GROUP BY torrent
  ) AS seen ON seen.torrent = t.infohash
  ORDER BY infohash`;

/** Those of `hashes` whose torrents are private. */
export async function privateAmong(connection: Connection, hashes: readonly string[]): Promise<Set<string>> {
  const sql = 'SELECT infohash FROM _torrents PREWHERE infohash IN {hashes:Array(String)} WHERE private';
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
