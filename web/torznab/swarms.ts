// What Torznab says of a torrent's seeders. Its callers take any number for today's, and choose a release by it.

import { selectRows, type Connection } from '../../store/connection/connection.js';
import type { TorrentRow } from '../../store/torrents/details.js';

const MOST_AGE_MS = 90 * 86_400_000;

/** As SQL on `_search`. A torrent without an estimate is not known to be dead. */
export const IS_NOT_DEAD = 'short_hash NOT IN (SELECT short_hash FROM _ranks FINAL WHERE seeders = 0)';

/** Those of the torrents whose estimate has seeders and is recent. Sonarr rejects a release with 0, on too weak a ground. */
export async function recentlySeeded(
  connection: Connection,
  torrents: readonly TorrentRow[],
): Promise<Set<TorrentRow>> {
  const seeded = torrents.filter(({ seeders }) => seeders);
  if (seeded.length === 0) return new Set();
  const hashesOf = ({ infohash, infohash_v2 }: TorrentRow): string[] => [infohash, infohash_v2.slice(0, 40)];
  const rows = await selectRows<{ infohash: string; time: number }>(connection, {
    sql: `SELECT infohash, toUnixTimestamp64Milli(max(_swarms.time)) AS time FROM _swarms
          WHERE infohash IN {hashes:Array(String)} GROUP BY infohash`,
    params: { hashes: seeded.flatMap(hashesOf) },
    interactive: true,
  });
  const times = new Map(rows.map(({ infohash, time }) => [infohash, time]));
  // A dump's count without a date has the time 0. It may be as old as the torrent.
  const timeOf = (torrent: TorrentRow): number =>
    Math.max(...hashesOf(torrent).map((hash) => times.get(hash) ?? 0)) || Date.parse(torrent.added);
  return new Set(seeded.filter((torrent) => Date.now() - timeOf(torrent) <= MOST_AGE_MS));
}
