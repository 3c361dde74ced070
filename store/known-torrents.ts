import { selectRows, type Connection } from './connection.js';

const HASHES_PER_QUERY = 20_000;

/** Those of `hashes` whose torrent is stored, under either of its hashes. Ask for many at once: a query takes milliseconds. */
export async function knownHashes(connection: Connection, hashes: readonly string[]): Promise<Set<string>> {
  const known = new Set<string>();
  for (let start = 0; start < hashes.length; start += HASHES_PER_QUERY) {
    const rows = await selectRows<{ hash: string }>(connection, {
      sql: `SELECT infohash AS hash FROM _torrents WHERE infohash IN {hashes:Array(String)}
            UNION ALL
            SELECT left(infohash_v2, 40) FROM _torrents
            WHERE infohash IN (SELECT infohash FROM _second_hashes WHERE hash IN {hashes:Array(String)})`,
      params: { hashes: hashes.slice(start, start + HASHES_PER_QUERY) },
    });
    for (const { hash } of rows) known.add(hash);
  }
  return known;
}
