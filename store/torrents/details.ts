import { selectRows, type Connection } from '../connection/connection.js';
import { ANNOUNCES_OF_DAY } from '../sightings/counts.js';
import { latestTorrents, type TorrentRow } from './rows.js';

export type { TorrentRow };

export interface TorrentFile {
  path: string;
  size: number;
}

export interface PathMatches {
  count: number;
  /** The first few of those with the most terms. */
  paths: string[];
  /** The terms that the first one has. */
  terms: string[];
}

export interface Activity {
  /** The seconds that each bucket covers. */
  step: number;
  buckets: { time: string; announce: number; get_peers: number; sample: number }[];
}

const PATHS_SHOWN = 3;
/** Letter case, accents and apostrophes don't count when a file is looked for. */
const plainly = (text: string): string =>
  `replaceRegexpAll(replaceAll(lowerUTF8(normalizeUTF8NFKD(${text})), 'ς', 'σ'), '[\u0300-\u036f\\'’]', '')`;
const termsIn = (path: string): string =>
  `arrayFilter((term, wanted, text) -> position(text, wanted) > 0, {terms:Array(String)},
     arrayMap(term -> ${plainly('term')}, {terms:Array(String)}),
     arrayWithConstant(length({terms:Array(String)}), ${plainly(path)}))`;
/** As a file manager lists them: folders before files, and numbers by their value. */
const SHOWN_ORDER = String.raw`replaceRegexpAll(replaceRegexpAll(
  replaceAll(replaceRegexpOne(lowerUTF8(path), '([^/]*)$', '\xF4\x8F\xBF\xBF\\1'), '/', '\x01'),
  '(\\d+)', '00000000000\\1'), '0*(\\d{12})', '\\1')`;
/** Each term is looked for in every path. */
const MOST_TERMS = 16;
const DAY = 86_400;
const STEPS = [1, 10, 60, 600, 3600, DAY / 4, DAY, 7 * DAY, 30 * DAY];
const MOST_BUCKETS = 90;
const MOST_ESTIMATES = 500;

/** For each torrent, the paths that have the most of the terms. */
export async function matchingPaths(
  connection: Connection,
  hashes: string[],
  terms: string[],
): Promise<Map<string, PathMatches>> {
  if (hashes.length === 0 || terms.length === 0) return new Map();
  const rows = await selectRows<PathMatches & { infohash: string }>(connection, {
    sql: `SELECT infohash, count() AS count, groupArraySorted(${PATHS_SHOWN})((place, path)).2 AS paths,
            argMin(found, place) AS terms
          FROM (
            SELECT infohash, path, ${termsIn('path')} AS found, ${SHOWN_ORDER} AS place
            FROM (
              SELECT * FROM (SELECT infohash, paths FROM _files FINAL WHERE infohash IN {hashes:Array(String)}) AS listed
              JOIN (${latestTorrents('infohash, name')}) AS named USING infohash)
            ARRAY JOIN paths AS path WHERE path != name AND notEmpty(found))
          GROUP BY infohash, length(found) ORDER BY length(found) DESC LIMIT 1 BY infohash`,
    params: { hashes, terms: terms.slice(0, MOST_TERMS) },
  });
  return new Map(rows.map(({ infohash, ...matches }) => [infohash, matches]));
}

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

/** Part of the files that have every term, in the order in which a page shows them, and how many there are. */
export async function filesToShow(
  connection: Connection,
  infohash: string,
  { offset, limit, terms }: { offset: number; limit: number; terms: string[] },
): Promise<{ files: TorrentFile[]; count: number }> {
  const hasTerms = terms.length > 0 ? `length(${termsIn('path')}) = length({terms:Array(String)})` : '1';
  const files = await selectRows<TorrentFile & { count: number }>(connection, {
    sql: `SELECT path, size, count() OVER () AS count FROM files WHERE infohash = {infohash:String} AND ${hasTerms}
          ORDER BY ${SHOWN_ORDER}, path, size LIMIT {limit:UInt32} OFFSET {offset:UInt32}`,
    params: { infohash, terms: terms.slice(0, MOST_TERMS), offset, limit },
  });
  return { files, count: files[0]?.count ?? 0 };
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
