import { selectRows, type Connection } from '../connection/connection.js';

const HASHES_PER_PAGE = 2000;
/** About 80 MB. */
const MOST_SORTED = 1_000_000;

/** The hash of every stored torrent, in pages whose rows lie together in each table. */
export async function* allHashes(connection: Connection, signal?: AbortSignal): AsyncIterable<string[]> {
  for (let after: string | undefined = ''; after !== undefined;) {
    const rows: { infohash: string }[] = await selectRows(connection, {
      sql: `SELECT infohash FROM _torrents WHERE infohash > {after:String} ORDER BY infohash LIMIT ${HASHES_PER_PAGE}`,
      params: { after },
      signal,
    });
    if (rows.length > 0) yield [...new Set(rows.map(({ infohash }) => infohash))];
    after = rows.at(-1)?.infohash;
  }
}

/** Regroups hashes into such pages. A page of scattered hashes would read most of a table, and so would the next. */
export async function* inSortedPages(batches: AsyncIterable<string[]> | string[][]): AsyncIterable<string[]> {
  let held: string[] = [];
  function* release(): Iterable<string[]> {
    held.sort();
    for (let start = 0; start < held.length; start += HASHES_PER_PAGE) yield held.slice(start, start + HASHES_PER_PAGE);
    held = [];
  }
  for await (const batch of batches) {
    for (const hash of batch) held.push(hash);
    if (held.length >= MOST_SORTED) yield* release();
  }
  yield* release();
}
