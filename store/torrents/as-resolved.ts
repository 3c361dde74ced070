import { text } from 'node:stream/consumers';
import type { TorrentDetails } from '../../protocols/torrent.js';
import { inQuerySizes, selectRows, type Connection } from '../connection/connection.js';
import { exportedTorrents } from './export.js';
import { EITHER_HASH } from './known.js';
import { latestTorrents } from './rows.js';

export interface FirstStored {
  /** Its own hash, where it was asked for by a hybrid's second. */
  infohash: string;
  /** The time of the event that it was stored from, in microseconds. */
  time: number;
}

const DETAILS = ['infohash', 'infohash_v2', 'name', 'raw_name', 'comment', 'private', 'verified', 'size', 'files'];

/** For each of `hashes` that is a stored torrent's. */
export async function firstStored(
  connection: Connection,
  hashes: readonly string[],
): Promise<Map<string, FirstStored>> {
  const rows = await inQuerySizes(hashes, (some) =>
    selectRows<FirstStored & { second: string }>(connection, {
      sql: `SELECT infohash, left(infohash_v2, 40) AS second, toUnixTimestamp64Micro(added) AS time
            FROM (${latestTorrents('infohash, infohash_v2, added, file_count', EITHER_HASH)}) WHERE file_count > 0`,
      params: { hashes: some },
    }),
  );
  return new Map(rows.flatMap((row) => [row.infohash, row.second].map((hash) => [hash, row])));
}

/** The stored torrents as a fetch would give them. */
export async function asResolved(
  connection: Connection,
  hashes: readonly string[],
  signal: AbortSignal,
): Promise<TorrentDetails[]> {
  const lines = await inQuerySizes(hashes, async (some) =>
    (await text(exportedTorrents(connection, some, signal))).split('\n').filter(Boolean),
  );
  return lines.map((line) => {
    const row = JSON.parse(line) as Record<string, unknown>;
    row.verified = row.hash_verified;
    const present = DETAILS.filter((name) => row[name] !== null && row[name] !== false);
    return Object.fromEntries(present.map((name) => [name, row[name]])) as unknown as TorrentDetails;
  });
}
