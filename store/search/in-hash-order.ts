import type { Connection } from '../connection/connection.js';
import { streamRows } from '../connection/row-stream.js';
import { hashPrefix } from '../schema/hashes.js';
import { conditionOf } from './conditions.js';
import type { Filters } from './filters.js';
import { findByHash } from './search.js';

/** The hashes above `after` that match, in their order, so that a page's rows lie together in each table. */
export async function* hashesInOrder(
  connection: Connection,
  filters: Filters,
  after: string,
  signal: AbortSignal,
): AsyncIterable<{ hashes: string[]; total: number }> {
  const condition = conditionOf(filters);
  const named = await findByHash(connection, filters.text, signal);
  if (named) {
    yield { hashes: [named], total: 1 };
    return;
  }
  const current = 'short_hash, added, revision';
  const matches = condition === '1' ? '1' : `(${current}) IN (SELECT ${current} FROM _search WHERE ${condition})`;
  const start = after ? `hash_prefix >= ${hashPrefix(`'${after}'`)} AND infohash > '${after}'` : '1';
  const sql = `SELECT infohash FROM _torrents FINAL WHERE ${start} AND ${matches} ORDER BY hash_prefix, infohash`;
  for await (const { rows, total } of streamRows(connection, { sql, signal })) {
    if (rows.length > 0) yield { hashes: rows.map(({ infohash }) => infohash as string), total };
  }
}
