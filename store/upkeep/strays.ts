// A stray is a hash that is no stored torrent's, but has rows in a table of activity: times, counts or swarm estimates.

import { selectRows, type Connection } from '../connection/connection.js';
import type { Slice } from '../schema/hashes.js';
import { tablesThatHold } from '../schema/tables.js';
import type { TableUsage } from './usage.js';

const ACTIVITY = tablesThatHold('activity');

/** Each row of a slice's strays, with its table, when it came to the store, and its own date. 0 where it doesn't say. */
function strayRows({ ofHashes, ofTorrents }: Slice): string {
  const rows = ACTIVITY.map(({ name, columns }) => {
    const date = ['last_seen', 'time'].find((column) => column in columns);
    return `SELECT infohash, '${name}' AS source, toUInt64(${'written' in columns ? 'written' : 0}) AS arrived,
      ${date ? `toUnixTimestamp64Micro(${date})` : 'toInt64(0)'} AS dated FROM ${name} WHERE ${ofHashes}`;
  });
  return `(${rows.join(' UNION ALL ')}) WHERE infohash NOT IN (
    SELECT infohash FROM _torrents WHERE ${ofTorrents} UNION ALL SELECT hash FROM _second_hashes)`;
}

export const stalestStrays = (slice: Slice): string =>
  `SELECT infohash FROM ${strayRows(slice)} GROUP BY infohash ORDER BY max(arrived), max(dated), infohash`;

/** How many strays there are, and what they take: of each table's bytes, their share of its rows. */
export async function measureStrays(
  connection: Connection,
  tables: readonly TableUsage[],
  slices: readonly Slice[],
): Promise<{ hashes: number; bytes: number }> {
  const total = { hashes: 0, bytes: 0 };
  const counts = ACTIVITY.map(({ name }) => `countIf(source = '${name}') AS in${name}`).join(', ');
  for (const slice of slices) {
    const sql = `SELECT uniqExact(infohash) AS hashes, ${counts} FROM ${strayRows(slice)}`;
    const [found = {}] = await selectRows<Record<string, number>>(connection, { sql });
    total.hashes += found.hashes ?? 0;
    for (const { table, bytes, rows } of tables) total.bytes += (bytes * (found[`in${table}`] ?? 0)) / rows;
  }
  return total;
}
