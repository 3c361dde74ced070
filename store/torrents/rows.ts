// Rows of the `torrents` view for a few hashes. ClickHouse takes longer to plan the view's join than to run it, so
// the tables are asked plainly and at the same time, and the rows are put together here.

import type { Classification } from '../../protocols/release-names/classify.js';
import { selectRows, type Connection } from '../connection/connection.js';
import { MAGNET, UNDERSTOOD_COLUMNS, type ActivityTable } from './view.js';

export interface TorrentRow extends Classification {
  infohash: string;
  name: string;
  size: number;
  file_count: number;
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
}

/** What the DHT has shown of a torrent, under either of its hashes. Times are ISO text, which sorts as they do. */
export interface Activity {
  announces: number;
  earliest?: string;
  latest?: string;
  scraped?: string;
  seeders?: number;
  leechers?: number;
}

type Stored = Omit<TorrentRow, 'announces' | 'first_seen' | 'last_seen' | 'seeders' | 'leechers'> & {
  revision: number;
};

/** The rows of all the tables in one shape, so that one statement can give them. */
interface Fact {
  source: ActivityTable;
  infohash: string;
  first: string;
  last: string;
  count: number;
  leechers: number;
}

/** The first hash of each hybrid, by its second. */
type Hybrids = Map<string, string>;

const NO_TIME = "toDateTime64(0, 6, 'UTC')";
const IS_CHOSEN = 'infohash IN {hashes:Array(String)}';
const FACTS: Record<ActivityTable, string> = {
  _seen: `first_seen AS first, last_seen AS last, 0 AS count, 0 AS leechers FROM _seen PREWHERE ${IS_CHOSEN}`,
  _announces: `${NO_TIME} AS first, first AS last, arraySum(maxMap([day], [toUInt64(announces)]).2) AS count, 0 AS leechers
               FROM _announces PREWHERE ${IS_CHOSEN} GROUP BY infohash`,
  _swarms: `time AS first, time AS last, seeders AS count, leechers FROM _swarms PREWHERE ${IS_CHOSEN}`,
};

/** The rows of those of `hashes` that are stored, each with its `revision`, in no order. */
export async function rowsByHash(
  connection: Connection,
  hashes: readonly string[],
  signal?: AbortSignal,
): Promise<(TorrentRow & { revision: number })[]> {
  if (hashes.length === 0) return [];
  const sql = `SELECT infohash, name, size, file_count, category, season, episode, added, ${MAGNET} AS magnet,
                 infohash_v2, comment, raw_name, ${UNDERSTOOD_COLUMNS.join(', ')}, private, revision
               FROM _torrents AS t PREWHERE ${IS_CHOSEN}
               ORDER BY preference DESC, revision DESC LIMIT 1 BY infohash`;
  const reading = selectRows<Stored>(connection, { sql, params: { hashes }, interactive: true, signal });
  const [stored, activity] = await Promise.all([
    reading,
    activityWith(connection, hashes, reading.then(hybridsAmong), ['_seen', '_announces', '_swarms'], signal),
  ]);
  return stored.map(({ infohash, name, size, file_count, category, season, episode, added, ...rest }) => {
    const {
      announces = 0,
      earliest = added,
      latest = added,
      seeders = null,
      leechers = null,
    } = activity.get(infohash) ?? {};
    const first_seen = earliest < added ? earliest : added;
    const head = { infohash, name, size, file_count, category, season, episode };
    return { ...head, announces, first_seen, last_seen: latest, added, seeders, leechers, ...rest };
  });
}

export function activityByHash(
  connection: Connection,
  hashes: readonly string[],
  tables: readonly ActivityTable[],
  signal?: AbortSignal,
): Promise<Map<string, Activity>> {
  const sql = `SELECT hash, infohash FROM _second_hashes WHERE ${IS_CHOSEN}`;
  const hybrids = selectRows<{ hash: string; infohash: string }>(connection, {
    sql,
    params: { hashes },
    interactive: true,
    signal,
  }).then((rows) => new Map(rows.map(({ hash, infohash }) => [hash, infohash])));
  return activityWith(connection, hashes, hybrids, tables, signal);
}

function hybridsAmong(rows: readonly Stored[]): Hybrids {
  const hybrids = rows.filter(({ infohash, infohash_v2 }) => infohash_v2 && !infohash_v2.startsWith(infohash));
  return new Map(hybrids.map(({ infohash, infohash_v2 }) => [infohash_v2.slice(0, 40), infohash]));
}

/** Hybrids are rare, so the first hashes are asked for while it is still being found out which have a second. */
async function activityWith(
  connection: Connection,
  hashes: readonly string[],
  findingHybrids: Promise<Hybrids>,
  tables: readonly ActivityTable[],
  signal?: AbortSignal,
): Promise<Map<string, Activity>> {
  const [facts, hybrids] = await Promise.all([factsOf(connection, hashes, tables, signal), findingHybrids]);
  const byHash = new Map<string, Activity>();
  for (const fact of [...facts, ...(await factsOf(connection, [...hybrids.keys()], tables, signal))]) {
    const { source, first, last, count, leechers } = fact;
    const hash = hybrids.get(fact.infohash) ?? fact.infohash;
    const activity = byHash.get(hash) ?? { announces: 0 };
    byHash.set(hash, activity);
    if (source === '_announces') activity.announces += count;
    if (source === '_seen' && first <= (activity.earliest ?? first)) activity.earliest = first;
    if (source === '_seen' && last >= (activity.latest ?? last)) activity.latest = last;
    if (source === '_swarms' && last >= (activity.scraped ?? last))
      Object.assign(activity, { scraped: last, seeders: count, leechers });
  }
  return byHash;
}

async function factsOf(
  connection: Connection,
  hashes: readonly string[],
  tables: readonly ActivityTable[],
  signal?: AbortSignal,
): Promise<Fact[]> {
  if (hashes.length === 0) return [];
  const sql = tables.map((table) => `SELECT '${table}' AS source, infohash, ${FACTS[table]}`).join(' UNION ALL ');
  return selectRows<Fact>(connection, { sql, params: { hashes }, interactive: true, signal });
}
