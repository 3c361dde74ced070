// Rows of the `torrents` view for a few hashes. ClickHouse takes longer to plan the view's join than to run it, so
// the tables are asked plainly and at the same time, and the rows are put together here.

import type { Classification } from './classify.js';
import { selectRows, type Connection } from './connection.js';
import { MAGNET, UNDERSTOOD_COLUMNS, type ActivityTable } from './torrents-view.js';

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
type Fact = { hash: string; first: string; last: string; count: number; leechers: number } & (
  { source: ActivityTable } | { source: '_second_hashes'; second: string }
);

const NO_TIME = "toDateTime64(0, 6, 'UTC')";
const FACTS: Record<Fact['source'], (hashes: string) => string> = {
  _seen: (hashes) => `first_seen, last_seen, 0, 0, '' FROM _seen PREWHERE ${hashes}`,
  _announces: (hashes) =>
    `${NO_TIME}, ${NO_TIME}, arraySum(maxMap([day], [toUInt64(announces)]).2), 0, ''
     FROM _announces PREWHERE ${hashes} GROUP BY infohash`,
  _swarms: (hashes) => `time, time, seeders, leechers, '' FROM _swarms PREWHERE ${hashes}`,
  _second_hashes: (hashes) => `${NO_TIME}, ${NO_TIME}, 0, 0, _second_hashes.hash FROM _second_hashes WHERE ${hashes}`,
};

/** The rows of those of `hashes` that are stored, each with its `revision`, in no order. */
export async function rowsByHash(
  connection: Connection,
  hashes: readonly string[],
  signal?: AbortSignal,
): Promise<(TorrentRow & { revision: number })[]> {
  if (hashes.length === 0) return [];
  const sql = `SELECT infohash, name, size, file_count, category, season, episode, added, ${MAGNET} AS magnet,
                 infohash_v2, comment, raw_name, ${UNDERSTOOD_COLUMNS.join(', ')}, revision
               FROM _torrents AS t PREWHERE infohash IN {hashes:Array(String)}
               ORDER BY preference DESC, revision DESC LIMIT 1 BY infohash`;
  const [stored, activity] = await Promise.all([
    selectRows<Stored>(connection, { sql, params: { hashes }, interactive: true, signal }),
    activityByHash(connection, hashes, ['_seen', '_announces', '_swarms'], signal),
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

export async function activityByHash(
  connection: Connection,
  hashes: readonly string[],
  tables: readonly ActivityTable[],
  signal?: AbortSignal,
): Promise<Map<string, Activity>> {
  const facts = await factsOf(connection, hashes, [...tables, '_second_hashes'], signal);
  const hybrids = new Map(
    facts.flatMap((fact) => (fact.source === '_second_hashes' ? [[fact.second, fact.hash]] : [])),
  );
  const byHash = new Map<string, Activity>();
  for (const fact of [...facts, ...(await factsOf(connection, [...hybrids.keys()], tables, signal))]) {
    const { source, first, last, count, leechers } = fact;
    const hash = hybrids.get(fact.hash) ?? fact.hash;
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
  sources: readonly Fact['source'][],
  signal?: AbortSignal,
): Promise<Fact[]> {
  if (hashes.length === 0) return [];
  const parts = sources.map(
    (source) => `SELECT '${source}', infohash, ${FACTS[source]('infohash IN {hashes:Array(String)}')}`,
  );
  const sql = `SELECT * FROM (${parts.join(' UNION ALL ')}) AS facts (source, hash, first, last, count, leechers, second)`;
  return selectRows<Fact>(connection, { sql, params: { hashes }, interactive: true, signal });
}
