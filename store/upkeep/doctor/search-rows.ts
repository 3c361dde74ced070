import { selectRows, type Connection } from '../../connection/connection.js';
import { inSortedPages } from '../../torrents/hash-pages.js';
import { torrentSlices } from '../../torrents/totals.js';
import { deriveAgain } from '../../torrents/write.js';
import type { Finding, StoreCheck } from './finding.js';

/** Each is a condition on a slice of `_torrents`. */
const LACKS = {
  searchRows: (slice: string) =>
    `(short_hash, added, revision) NOT IN (SELECT short_hash, added, revision FROM _search WHERE ${slice})
     OR infohash_v2 != '' AND NOT startsWith(infohash_v2, infohash) AND infohash NOT IN (SELECT infohash FROM _second_hashes)`,
  files: (slice: string) => `file_count > 0 AND infohash NOT IN (SELECT infohash FROM _files WHERE ${slice})`,
};

/** Finds the stored torrents that no search would give, the hybrids whose second hash is unknown, and lost file lists. */
export const checkSearchRows: StoreCheck = async (connection, signal) => {
  const find = async (lack: keyof typeof LACKS, problem: string, mended: string): Promise<Finding[]> => {
    let count = 0;
    for await (const hashes of lacking(connection, lack, signal)) count += hashes.length;
    const repair = async (): Promise<string> => {
      for await (const hashes of inSortedPages(lacking(connection, lack, signal)))
        await deriveAgain(connection, hashes);
      return mended;
    };
    const torrents = `${count.toLocaleString('en')} stored torrent${count === 1 ? '' : 's'}`;
    return count > 0 ? [{ problem: `${torrents} ${problem}`, repair }] : [];
  };
  return [
    ...(await find(
      'files',
      'lost their list of files',
      'marked as without files, so that a crawl or an import adds them',
    )),
    ...(await find('searchRows', "can't be found", 'derived again from their names and files')),
  ];
};

async function* lacking(
  connection: Connection,
  lack: keyof typeof LACKS,
  signal: AbortSignal,
): AsyncIterable<string[]> {
  for (const { ofHashes, ofTorrents } of await torrentSlices(connection)) {
    const sql = `SELECT infohash FROM _torrents FINAL
                 WHERE ${ofTorrents} AND infohash NOT IN (SELECT hash FROM _evicting) AND (${LACKS[lack](ofHashes)})`;
    const ask = async (): Promise<string[]> =>
      (await selectRows<{ infohash: string }>(connection, { sql, signal })).map(({ infohash }) => infohash);
    const suspects = new Set(await ask());
    // Asked twice, since a running crawl can store a torrent between the readings of the two tables.
    if (suspects.size > 0) yield (await ask()).filter((hash) => suspects.has(hash));
  }
}
