import { selectRows, type Connection } from '../../connection/connection.js';
import { deriveAgain } from '../../torrents/derive.js';
import type { StoreCheck } from './finding.js';

/** Torrents are compared in slices of about this many, so that a large store needs no more memory. */
const SLICE_ROWS = 500_000;

/** Finds the stored torrents that no search would give, and the hybrids whose second hash is unknown. */
export const checkSearchRows: StoreCheck = async (connection, signal) => {
  let count = 0;
  for await (const hashes of unfindable(connection, signal)) count += hashes.length;
  if (count === 0) return [];
  const repair = async (): Promise<string> => {
    for await (const hashes of unfindable(connection, signal)) await deriveAgain(connection, hashes, signal);
    return 'derived again from their names and files';
  };
  return [{ problem: `${count.toLocaleString('en')} stored torrent${count === 1 ? '' : 's'} can't be found`, repair }];
};

async function* unfindable(connection: Connection, signal: AbortSignal): AsyncIterable<string[]> {
  const [stored] = await selectRows<{ rows: number }>(connection, { sql: 'SELECT count() AS rows FROM _torrents' });
  const slices = Math.ceil((stored?.rows ?? 0) / SLICE_ROWS);
  for (let slice = 0; slice < slices; slice++) {
    const sql = `SELECT infohash FROM _torrents FINAL
                 WHERE cityHash64(infohash) % ${slices} = ${slice} AND infohash NOT IN (SELECT hash FROM _evicting) AND (
                   (cityHash64(infohash), added, revision) NOT IN (
                     SELECT short_hash, added, revision FROM _search WHERE short_hash % ${slices} = ${slice})
                   OR infohash_v2 != '' AND NOT startsWith(infohash_v2, infohash)
                     AND infohash NOT IN (SELECT infohash FROM _second_hashes))`;
    const ask = async (): Promise<string[]> =>
      (await selectRows<{ infohash: string }>(connection, { sql, signal })).map(({ infohash }) => infohash);
    const suspects = new Set(await ask());
    // Asked twice, since a running crawl can store a torrent between the readings of the two tables.
    if (suspects.size > 0) yield (await ask()).filter((hash) => suspects.has(hash));
  }
}
