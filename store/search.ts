import { UsageError } from '../base/errors.js';
import { parseMagnetOrHash } from '../protocols/magnet.js';
import { QueryError, selectRows, type Connection, type Statement } from './connection.js';
import { conditionOf, type Filters } from './search-filters.js';
import { torrentsSelect } from './torrents-view.js';

export const SEARCH_ORDERS = ['newest', 'announces', 'size'] as const;
export type SearchOrder = (typeof SEARCH_ORDERS)[number];

export interface Search extends Filters {
  sort: SearchOrder;
  limit: number;
  offset?: number | undefined;
  signal?: AbortSignal | undefined;
}

export const MAX_LIMIT = 100_000;
const CANNOT_COMPILE_REGEXP = 427;

const ORDERS: Record<SearchOrder, string> = {
  newest: 'added DESC, infohash DESC',
  announces: 'announces DESC, added DESC, infohash DESC',
  size: 'size DESC, added DESC, infohash DESC',
};

interface Candidate {
  infohash: string;
  added: string;
}

/** The info-hashes that match, in order. */
export async function findTorrents(connection: Connection, search: Search): Promise<string[]> {
  const { offset = 0 } = search;
  const end = offset + search.limit;
  const condition = conditionOf(search);
  const named = await findByHash(connection, search.text, search.signal);
  if (named) return [named].slice(offset);
  // A torrent stored twice has stale rows in `_search`. Fetching spare ones is much faster than FINAL.
  for (let fetch = end + 10; ; fetch *= 4) {
    const rows = await ask<Candidate>(
      connection,
      { sql: candidatesSelect(condition, search.sort, fetch) },
      search.signal,
    );
    const current = await keepCurrent(connection, rows, search.signal);
    if (current.length >= end || rows.length < fetch) return current.slice(offset, end);
  }
}

/** How many torrents match, counted no further than `most`. */
export async function countTorrents(connection: Connection, filters: Filters, most: number): Promise<number> {
  const [row] = await ask<{ matches: number }>(connection, {
    sql: `SELECT count() AS matches FROM (SELECT DISTINCT short_hash FROM _search WHERE ${conditionOf(filters)} LIMIT ${most})`,
  });
  return row?.matches ?? 0;
}

/** The `torrents` rows of what `findTorrents` found. */
export function torrentRows(hashes: readonly string[], sort: SearchOrder, columns = '*'): Statement {
  return {
    sql: `WITH {hashes:Array(String)} AS chosen SELECT ${columns} FROM (${torrentsSelect('chosen')}) ORDER BY ${ORDERS[sort]}`,
    params: { hashes },
  };
}

/** The stored torrent that a magnet link, or either of its hashes, names. */
export async function findByHash(
  connection: Connection,
  text: string,
  signal?: AbortSignal,
): Promise<string | undefined> {
  const hash = parseMagnetOrHash(text);
  if (!hash) return undefined;
  const sql = `SELECT infohash FROM _torrents WHERE infohash IN (
                 SELECT {hash:String} UNION ALL SELECT infohash FROM _second_hashes WHERE hash = {hash:String}) LIMIT 1`;
  const [row] = await ask<{ infohash: string }>(connection, { sql, params: { hash } }, signal);
  return row?.infohash;
}

function candidatesSelect(condition: string, sort: SearchOrder, limit: number): string {
  const matches = `SELECT infohash, added FROM _search WHERE ${condition}`;
  if (sort !== 'announces') return `${matches} ORDER BY ${ORDERS[sort]} LIMIT ${limit}`;
  // Only the leaders are joined, so the join stays small. Matches without announces follow them, newest first.
  return `
    SELECT infohash, added FROM (${matches}) AS matches
    LEFT JOIN (
      SELECT infohash, sum(announces) AS announces FROM daily_announces
      WHERE infohash IN (SELECT infohash FROM _search WHERE ${condition})
      GROUP BY infohash ORDER BY announces DESC LIMIT ${limit} WITH TIES
    ) AS leaders USING infohash
    ORDER BY ${ORDERS.announces} LIMIT ${limit}`;
}

async function keepCurrent(connection: Connection, candidates: Candidate[], signal?: AbortSignal): Promise<string[]> {
  if (candidates.length === 0) return [];
  const sql = `SELECT infohash, argMax(added, preference) AS added FROM _torrents
               WHERE infohash IN {hashes:Array(String)} GROUP BY infohash`;
  const hashes = candidates.map(({ infohash }) => infohash);
  const rows = await ask<Candidate>(connection, { sql, params: { hashes } }, signal);
  const stored = new Map(rows.map(({ infohash, added }) => [infohash, added]));
  return [...new Set(candidates.filter((row) => stored.get(row.infohash) === row.added).map((row) => row.infohash))];
}

async function ask<Row>(connection: Connection, statement: Statement, signal?: AbortSignal): Promise<Row[]> {
  try {
    return await selectRows<Row>(connection, { ...statement, interactive: true, signal });
  } catch (error) {
    if (!(error instanceof QueryError && error.code === CANNOT_COMPILE_REGEXP)) throw error;
    const cause = /error: (.*?)\. Look at/s.exec(error.message)?.[1]?.replace('(?im-s)', '');
    throw new UsageError(`the regular expression is not valid RE2${cause ? `: ${cause}` : ''}`);
  }
}
