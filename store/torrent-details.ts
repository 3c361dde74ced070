import { selectRows, type Connection } from './connection.js';
import type { TorrentRow } from './torrent-rows.js';

export type { TorrentRow };

export interface TorrentFile {
  path: string;
  size: number;
}

export interface PathMatches {
  count: number;
  /** The first few, those with the most terms first. */
  paths: string[];
}

export interface Activity {
  /** The seconds that each bucket covers. */
  step: number;
  buckets: { time: string; announce: number; get_peers: number; sample: number }[];
}

const PATHS_SHOWN = 3;
const TERMS_IN_PATH =
  'arrayCount(term -> position(lowerUTF8(normalizeUTF8NFKC(path)), term) > 0, {terms:Array(String)})';
const DAY = 86_400;
const STEPS = [1, 10, 60, 600, 3600, DAY / 4, DAY, 7 * DAY, 30 * DAY];
const MOST_BUCKETS = 90;

/** For each torrent, the paths that have one of the normalised terms. */
export async function matchingPaths(
  connection: Connection,
  hashes: string[],
  terms: string[],
): Promise<Map<string, PathMatches>> {
  if (hashes.length === 0 || terms.length === 0) return new Map();
  const rows = await selectRows<PathMatches & { infohash: string }>(connection, {
    sql: `SELECT infohash, length(found) AS count,
            arraySlice(arraySort(path -> (-${TERMS_IN_PATH}, path), found), 1, ${PATHS_SHOWN}) AS paths
          FROM (
            SELECT infohash, arrayFilter(path -> path != name AND ${TERMS_IN_PATH} > 0, paths) AS found
            FROM _torrents FINAL WHERE infohash IN {hashes:Array(String)})`,
    params: { hashes, terms },
  });
  return new Map(rows.map(({ infohash, ...matches }) => [infohash, matches]));
}

/** Part of a torrent's files by path. Those with one of the normalised terms come first. */
export function filesOf(
  connection: Connection,
  infohash: string,
  { offset, limit, terms = [] }: { offset: number; limit: number; terms?: string[] },
): Promise<TorrentFile[]> {
  return selectRows(connection, {
    sql: `SELECT path, size FROM files WHERE infohash = {infohash:String}
          ORDER BY ${terms.length > 0 ? `${TERMS_IN_PATH} DESC,` : ''} path, size LIMIT {limit:UInt32} OFFSET {offset:UInt32}`,
    params: { infohash, terms, offset, limit },
  });
}

/** A torrent's sightings over time. Of a day that retention has closed, only the announces are left. */
export async function activityOf(connection: Connection, torrent: TorrentRow): Promise<Activity> {
  const span = (Date.parse(torrent.last_seen) - Date.parse(torrent.first_seen)) / 1000;
  const step = STEPS.find((seconds) => span / seconds <= MOST_BUCKETS) ?? 365 * DAY;
  const hashes = [torrent.infohash, torrent.infohash_v2.slice(0, 40)].filter(Boolean);
  const closed = '(SELECT day FROM _days WHERE closed)';
  const buckets = await selectRows<Activity['buckets'][number]>(connection, {
    sql: `SELECT toDateTime64(bucket * ${step}, 0, 'UTC') AS time, announce, get_peers, sample FROM (
            SELECT intDiv(second, ${step}) AS bucket, sumIf(times, kind = 'announce') AS announce,
              sumIf(times, kind = 'get_peers') AS get_peers, sumIf(times, kind = 'sample') AS sample
            FROM (
              SELECT toInt64(time) AS second, toString(kind) AS kind, toUInt64(1) AS times FROM sightings
              WHERE sightings.kind IN ('announce', 'get_peers', 'sample') AND infohash IN {hashes:Array(String)}
                AND toDate(time) NOT IN ${closed}
              UNION ALL
              SELECT greatest(toInt64(toUInt16(day)) * ${DAY}, {first:Int64}), 'announce', toUInt64(announces)
              FROM _announces FINAL WHERE infohash IN {hashes:Array(String)} AND day IN ${closed})
            GROUP BY bucket ORDER BY bucket WITH FILL)
          ORDER BY time`,
    params: { hashes, first: Math.floor(Date.parse(torrent.first_seen) / 1000) },
  });
  return { step, buckets };
}
