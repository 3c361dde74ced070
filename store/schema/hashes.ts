// SQL for finding rows by hash, and for going through all hashes in bounded memory.

/** A hash's first four bytes as a number. */
export const hashPrefix = (hash: string): string => `reinterpretAsUInt32(reverse(unhex(left(${hash}, 8))))`;

/** The parameter `hashes` as a query. As a constant array, they would be analysed anew for each use of that query. */
export const GIVEN_HASHES = "SELECT arrayJoin(splitByChar(',', materialize({hashes:Joined}))) AS infohash";

/** Whether a row of `_torrents` has one of the hashes that a query gives as `infohash`. It uses the table's key. */
export const isTorrentIn = (hashes = GIVEN_HASHES): string =>
  `(hash_prefix, short_hash) IN (SELECT ${hashPrefix('infohash')}, cityHash64(infohash) FROM (${hashes}))`;

/** A stretch of hashes. They are random, so all stretches of one length hold about as many. */
export interface Slice {
  /** The condition on a column `infohash`. */
  ofHashes: string;
  /** The same by the key of `_torrents`. */
  ofTorrents: string;
}

/** Slices of at most about `rowsEach` of the rows. Their number is a power of two, so it seldom changes with `rows`. */
export function hashSlices(rows: number, rowsEach: number): Slice[] {
  const count = rows > 0 ? 2 ** Math.ceil(Math.log2(Math.max(1, rows / rowsEach))) : 0;
  const hex = (prefix: number): string => prefix.toString(16).padStart(8, '0');
  return Array.from({ length: count }, (_, index) => {
    const [from, to] = [(index / count) * 2 ** 32, ((index + 1) / count) * 2 ** 32];
    return {
      ofHashes: `infohash >= '${index > 0 ? hex(from) : ''}'${index < count - 1 ? ` AND infohash < '${hex(to)}'` : ''}`,
      ofTorrents: `hash_prefix >= ${from} AND hash_prefix < ${to}`,
    };
  });
}
