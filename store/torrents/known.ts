import { inQuerySizes, selectRows, type Connection } from '../connection/connection.js';
import { isTorrentIn } from '../schema/hashes.js';

/** The parameter `hashes`, and the first hash of each hybrid whose second is among them. */
export const EITHER_HASH = `WITH CAST({hashes:Array(String)} AS Array(String)) AS given
  SELECT arrayJoin(given) AS infohash UNION ALL SELECT infohash FROM _second_hashes WHERE hash IN given`;

/**
 * Those of `hashes` whose torrent is stored, under either of its hashes, or was purged. An imported row without files
 * doesn't count, so that a crawl completes it. Ask for many at once: a query takes milliseconds.
 */
export async function knownHashes(connection: Connection, hashes: readonly string[]): Promise<Set<string>> {
  const rows = await inQuerySizes(hashes, (some) =>
    selectRows<{ hash: string }>(connection, {
      sql: `SELECT arrayJoin([infohash, left(infohash_v2, 40)]) AS hash FROM (
              SELECT infohash, infohash_v2, file_count FROM _torrents PREWHERE ${isTorrentIn(EITHER_HASH)}
              ORDER BY version DESC LIMIT 1 BY infohash
            ) WHERE file_count > 0
            UNION ALL SELECT infohash FROM _purged WHERE infohash IN {hashes:Array(String)}`,
      params: { hashes: some },
    }),
  );
  const found = new Set(rows.map(({ hash }) => hash));
  return new Set(hashes.filter((hash) => found.has(hash)));
}
