import type { Classification } from '../../protocols/release-names/classify.js';
import { selectRows, type Connection, type Statement } from '../connection/connection.js';
import { GIVEN_HASHES, isTorrentIn } from '../schema/hashes.js';

/** A row of the `torrents` view. */
export interface TorrentRow extends Classification {
  infohash: string;
  name: string;
  size: number | null;
  file_count: number | null;
  announces: number;
  first_seen: string;
  last_seen: string;
  added: string;
  seeders: number | null;
  leechers: number | null;
  magnet: string;
  infohash_v2: string;
  comment: string;
  raw_name: string;
  private: boolean;
  verified: boolean;
  fields: Record<string, string>;
}

/** What is read from a torrent's name and files, besides its category, season and episode. */
export const UNDERSTOOD_COLUMNS = [
  ...(['content', 'title', 'year', 'resolution', 'codec', 'seasons', 'episodes', 'aired'] as const),
];

export const TORRENT_COLUMNS = `infohash, name, size, file_count, category, season, episode, announces, first_seen,
  last_seen, added, seeders, leechers, magnet, infohash_v2, comment, raw_name, ${UNDERSTOOD_COLUMNS.join(', ')},
  private, verified, fields`;

/** Columns of the torrents that a query names. For scattered rows, FINAL takes more than twice as long. */
export const latestTorrents = (columns: string, hashes = GIVEN_HASHES): string =>
  `SELECT ${columns} FROM _torrents PREWHERE ${isTorrentIn(hashes)}
   ORDER BY _torrents.version DESC LIMIT 1 BY _torrents.hash_prefix, _torrents.short_hash`;

/** The `torrents` rows of `hashes` in that order, as a statement, for any output format. */
export function torrentRows(hashes: readonly string[], columns = '*'): Statement {
  return {
    sql: `WITH CAST({hashes:Array(String)} AS Array(String)) AS chosen
          SELECT ${columns} FROM (${latestTorrents(TORRENT_COLUMNS, 'SELECT arrayJoin(chosen) AS infohash')}) AS found
          ORDER BY transform(infohash, chosen, arrayEnumerate(chosen), toUInt32(0))`,
    params: { hashes },
  };
}

export async function rowsInOrder(
  connection: Connection,
  hashes: readonly string[],
  signal?: AbortSignal,
): Promise<TorrentRow[]> {
  return hashes.length === 0 ? [] : selectRows(connection, { ...torrentRows(hashes), interactive: true, signal });
}
