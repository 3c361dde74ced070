import { selectRows, type Connection } from '../connection/connection.js';

const HASHES_PER_PAGE = 2000;
/** About 80 MB. */
const MOST_SORTED = 1_000_000;

/** The hash of every stored torrent that meets `condition`, in pages whose rows lie together in each table. */
export async function* allHashes(
  connection: Connection,
  signal?: AbortSignal,
  condition = '1',
): AsyncIterable<string[]> {
  for (let after: number | undefined = -1; after !== undefined;) {
    const rows: { infohash: string; hash_prefix: number }[] = await selectRows(connection, {
      sql: `SELECT infohash, hash_prefix FROM _torrents WHERE hash_prefix > ${after} AND ${condition}
            ORDER BY hash_prefix LIMIT ${HASHES_PER_PAGE} WITH TIES`,
      signal,
    });
    if (rows.length > 0) yield [...new Set(rows.map(({ infohash }) => infohash))].sort();
    after = rows.at(-1)?.hash_prefix;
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
