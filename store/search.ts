import { UsageError } from '../engine/errors.js';
import { parseMagnetOrHash } from '../protocols/magnet.js';
import { bind, selectRows, type Connection, type Statement } from './connection.js';
import { normalise, tokensOfTerm, wordsOf } from './search-text.js';
import { torrentsSelect } from './torrents-view.js';

export type SearchOrder = 'newest' | 'announces' | 'size';

export interface Search {
  text: string;
  /** Whether a term may also match in a file's path. */
  files: boolean;
  sort: SearchOrder;
  limit: number;
}

export const MAX_LIMIT = 100_000;
const MAX_QUERY_CHARACTERS = 4096;
/** The index only narrows the rows to compare, and this many tokens narrow them enough. */
const MAX_TOKENS = 32;

const ORDERS: Record<SearchOrder, string> = {
  newest: 'added DESC, infohash DESC',
  announces: 'announces DESC, added DESC, infohash DESC',
  size: 'size DESC, added DESC, infohash DESC',
};

/** The info-hashes that match, in order. */
export async function findTorrents(connection: Connection, search: Search): Promise<string[]> {
  if (search.text.length > MAX_QUERY_CHARACTERS) {
    throw new UsageError(`a search can have up to ${MAX_QUERY_CHARACTERS} characters`);
  }
  const named = await findByHash(connection, search.text);
  if (named.length > 0) return named;
  // A torrent stored twice has stale rows in `_search`. Fetching spare ones is much faster than FINAL.
  for (let fetch = search.limit + 10; ; fetch *= 4) {
    const rows = await selectRows<Candidate>(connection, { sql: candidatesSelect(search, fetch), interactive: true });
    const current = await keepCurrent(connection, rows);
    if (current.length >= search.limit || rows.length < fetch) return current.slice(0, search.limit);
  }
}

/** The `torrents` rows of what `findTorrents` found. */
export function torrentRows(hashes: readonly string[], sort: SearchOrder, columns = '*'): Statement {
  return {
    sql: `WITH {hashes:Array(String)} AS chosen SELECT ${columns} FROM (${torrentsSelect('chosen')}) ORDER BY ${ORDERS[sort]}`,
    params: { hashes },
  };
}

interface Candidate {
  infohash: string;
  added: string;
}

async function findByHash(connection: Connection, text: string): Promise<string[]> {
  const hash = parseMagnetOrHash(text.trim());
  if (!hash) return [];
  const rows = await selectRows<{ infohash: string }>(connection, {
    sql: `SELECT DISTINCT infohash FROM _torrents WHERE infohash IN (
            SELECT {hash:String} UNION ALL SELECT infohash FROM _second_hashes WHERE hash = {hash:String})`,
    params: { hash },
    interactive: true,
  });
  return rows.map(({ infohash }) => infohash);
}

function candidatesSelect({ text, files, sort }: Search, limit: number): string {
  const column = files ? 'all' : 'name';
  const terms = [...new Set(wordsOf(normalise(text)))];
  const tokens = [...new Set(terms.flatMap(tokensOfTerm))].slice(0, MAX_TOKENS);
  const conditions = terms.map((term) =>
    bind({ sql: `position(${column}_text, {term:String}) > 0`, params: { term } }),
  );
  // With no tokens, hasAllTokens matches nothing.
  if (tokens.length > 0) {
    conditions.unshift(bind({ sql: `hasAllTokens(${column}_tokens, {tokens:Array(String)})`, params: { tokens } }));
  }
  const matches = `SELECT infohash, added, size FROM _search WHERE ${conditions.join(' AND ') || '1'}`;
  const ranked =
    sort === 'announces' ? `SELECT * FROM (${matches}) AS m LEFT JOIN (${ANNOUNCES}) AS a USING infohash` : matches;
  return `${ranked} ORDER BY ${ORDERS[sort]} LIMIT ${limit}`;
}

const ANNOUNCES = `
  SELECT if(second.infohash = '', daily.hash, second.infohash) AS infohash, sum(counted) AS announces
  FROM (SELECT infohash AS hash, max(announces) AS counted FROM _announces GROUP BY hash, day) AS daily
  LEFT ANY JOIN _second_hashes AS second ON second.hash = daily.hash
  GROUP BY 1`;

async function keepCurrent(connection: Connection, candidates: readonly Candidate[]): Promise<string[]> {
  if (candidates.length === 0) return [];
  const rows = await selectRows<Candidate>(connection, {
    sql: 'SELECT infohash, added FROM _torrents FINAL WHERE infohash IN {hashes:Array(String)}',
    params: { hashes: candidates.map(({ infohash }) => infohash) },
    interactive: true,
  });
  const stored = new Map(rows.map(({ infohash, added }) => [infohash, added]));
  return [...new Set(candidates.filter((row) => stored.get(row.infohash) === row.added).map((row) => row.infohash))];
}
