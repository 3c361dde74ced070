import { selectRows, type Connection } from '../connection/connection.js';

const HASHES_PER_QUERY = 20_000;

/**
 * Those of `hashes` whose torrent is stored, under either of its hashes, or was purged. An imported row without files
 * doesn't count, so that a crawl completes it. Ask for many at once: a query takes milliseconds.
 */
export async function knownHashes(connection: Connection, hashes: readonly string[]): Promise<Set<string>> {
  const rows = await inQuerySizes(hashes, (some) =>
    selectRows<{ hash: string }>(connection, {
      sql: `SELECT infohash AS hash FROM _torrents WHERE infohash IN {hashes:Array(String)} AND file_count > 0
            UNION ALL
            SELECT left(infohash_v2, 40) FROM _torrents
            WHERE infohash IN (SELECT infohash FROM _second_hashes WHERE hash IN {hashes:Array(String)})
              AND file_count > 0
            UNION ALL
            SELECT infohash FROM _purged WHERE infohash IN {hashes:Array(String)}`,
      params: { hashes: some },
    }),
  );
  return new Set(rows.map(({ hash }) => hash));
}

/** Asks about any number of hashes, in as many queries as that takes. */
export async function inQuerySizes<Row>(
  hashes: readonly string[],
  ask: (some: readonly string[]) => Promise<Row[]>,
): Promise<Row[]> {
  const rows: Row[][] = [];
  for (let start = 0; start < hashes.length; start += HASHES_PER_QUERY) {
    rows.push(await ask(hashes.slice(start, start + HASHES_PER_QUERY)));
  }
  return rows.flat();
}
