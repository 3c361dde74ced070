import { selectRows, type Connection } from '../connection/connection.js';
import { ANNOUNCES_OF_DAY } from '../sightings/counts.js';
import type { TorrentRow } from './rows.js';

export type { TorrentRow };

export interface TorrentFile {
  path: string;
  size: number;
}

export interface Activity {
  /** The seconds that each bucket covers. */
  step: number;
  buckets: { time: string; announce: number; get_peers: number; sample: number }[];
}

const DAY = 86_400;
const STEPS = [1, 10, 60, 600, 3600, DAY / 4, DAY, 7 * DAY, 30 * DAY];
const MOST_BUCKETS = 90;
const MOST_ESTIMATES = 500;

/** Part of a torrent's files, in the order of their bytes. */
export function filesOf(
  connection: Connection,
  infohash: string,
  { offset, limit }: { offset: number; limit: number },
): Promise<TorrentFile[]> {
  return selectRows(connection, {
    sql: `SELECT path, size FROM files WHERE infohash = {infohash:String}
          ORDER BY path, size LIMIT {limit:UInt32} OFFSET {offset:UInt32}`,
    params: { infohash, offset, limit },
  });
}

export interface Estimate {
  time: string;
  seeders: number;
  leechers: number;
}

/** A torrent's swarm over time. Of a long history it gives the last estimate in each of `MOST_ESTIMATES` equal stretches. */
export function swarmHistory(connection: Connection, torrent: TorrentRow): Promise<Estimate[]> {
  return selectRows(connection, {
    sql: `SELECT time, seeders, leechers FROM (
            SELECT *, toFloat64(time) AS at, count() OVER () AS estimates, min(at) OVER () AS first, max(at) OVER () AS last
            FROM swarms WHERE infohash IN {hashes:Array(String)} ORDER BY time DESC
            LIMIT 1 BY if(estimates <= ${MOST_ESTIMATES}, at, floor(${MOST_ESTIMATES - 1} * (at - first) / (last - first))))
          ORDER BY time`,
    params: { hashes: hashesOf(torrent) },
  });
}

const hashesOf = ({ infohash, infohash_v2 }: TorrentRow): string[] =>
  [infohash, infohash_v2.slice(0, 40)].filter(Boolean);

/** A torrent's sightings over time. Where a day's raw rows are gone, only its announces are left. */
export async function activityOf(connection: Connection, torrent: TorrentRow): Promise<Activity> {
  const span = (Date.parse(torrent.last_seen) - Date.parse(torrent.first_seen)) / 1000;
  const step = STEPS.find((seconds) => span / seconds <= MOST_BUCKETS) ?? 365 * DAY;
  const hashes = hashesOf(torrent);
  const buckets = await selectRows<Activity['buckets'][number]>(connection, {
    sql: `SELECT toDateTime64(bucket * ${step}, 0, 'UTC') AS time, announce, get_peers, sample FROM (
            SELECT intDiv(second, ${step}) AS bucket, sumIf(times, kind = 'announce') AS announce,
              sumIf(times, kind = 'get_peers') AS get_peers, sumIf(times, kind = 'sample') AS sample
            FROM (
              SELECT toInt64(time) AS second, toString(kind) AS kind, toInt64(1) AS times FROM sightings
              WHERE sightings.kind IN ('announce', 'get_peers', 'sample') AND infohash IN {hashes:Array(String)}
              UNION ALL
              SELECT greatest(toInt64(toUInt16(day)) * ${DAY}, {first:Int64}), 'announce', sum(counted) AS without_rows FROM (
                SELECT day, toInt64(${ANNOUNCES_OF_DAY}) AS counted FROM _announces FINAL
                WHERE infohash IN {hashes:Array(String)} GROUP BY infohash, day
                UNION ALL
                SELECT toDate(time), -toInt64(announces) FROM _announce_slots FINAL WHERE infohash IN {hashes:Array(String)}
              ) GROUP BY day HAVING without_rows > 0)
            GROUP BY bucket ORDER BY bucket WITH FILL)
          ORDER BY time`,
    params: { hashes, first: Math.floor(Date.parse(torrent.first_seen) / 1000) },
  });
  return { step, buckets };
}
