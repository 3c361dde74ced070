import { selectRows, type Connection } from '../connection/connection.js';
import { conditionOf } from './conditions.js';
import type { Filters } from './filters.js';
import { askSearch, FEW_MATCHES, Matches, type Candidate, type OrderedSearch, type SearchOrder } from './order.js';
import { typedHash } from './typed-hash.js';
import { EITHER_HASH } from '../torrents/known.js';
import { latestTorrents, rowsInOrder, TORRENT_COLUMNS, type TorrentRow } from '../torrents/rows.js';

export { rowsInOrder, torrentRows } from '../torrents/rows.js';
export { SEARCH_ORDERS, type SearchOrder } from './order.js';

export interface Search extends OrderedSearch {
  limit: number;
  offset?: number | undefined;
}

export interface Results {
  torrents: TorrentRow[];
  total: number;
  /** False when there are more than `total`. */
  is_total_exact: boolean;
}

export const MAX_LIMIT = 100_000;
/** A torrent whose metadata was replaced has stale rows in `_search`. Fetching spare ones is much faster than FINAL. */
const SPARE_ROWS = 4;
/** Up to this far, reading whole rows at once costs less than checking first which ones are current. */
const MOST_ROWS_AHEAD = 200;
const HASHES_PER_PAGE = 20_000;

/** The order that a search has if none is asked for. */
export const usualOrder = ({ match, text }: Pick<Filters, 'match' | 'text'>): SearchOrder =>
  match !== 'exact' && text.trim() ? 'best' : 'newest';

/** The info-hashes that match, in order. */
export async function findTorrents(connection: Connection, search: Search): Promise<string[]> {
  const named = await findByHash(connection, search.text, search.signal, search.isPublic);
  if (named) return [named].slice(search.offset ?? 0);
  const rows = await currentPage(new Matches(connection, search), search, (hashes) =>
    currentVersions(connection, hashes, search.signal),
  );
  return rows.map(({ infohash }) => infohash);
}

/** The `torrents` rows that match, in order. */
export async function searchTorrents(
  connection: Connection,
  search: Search,
  matches = new Matches(connection, search),
): Promise<TorrentRow[]> {
  const { offset = 0, limit, signal } = search;
  const load: Loader<TorrentRow & Candidate> = (hashes) =>
    selectRows(connection, {
      sql: latestTorrents(`${TORRENT_COLUMNS}, revision`),
      params: { hashes },
      interactive: true,
      signal,
    });
  if (offset + limit > MOST_ROWS_AHEAD || typedHash(search.text))
    return rowsInOrder(connection, await findTorrents(connection, search), signal);
  return (await currentPage(matches, search, load)).map(withoutRevision);
}

/** The rows, and how many torrents match in all. Counting stops at 1,000, or after the page if that is further. */
export async function searchAndCount(connection: Connection, search: Search): Promise<Results> {
  const { offset = 0, limit } = search;
  const most = Math.max(FEW_MATCHES, offset + limit);
  const matches = new Matches(connection, search, most + 1);
  const [torrents, counted] = await Promise.all([searchTorrents(connection, search, matches), matches.count()]);
  const reached = torrents.length === 0 ? 0 : offset + torrents.length;
  // The count may include stale rows, and misses a torrent that was found by its hash.
  if (torrents.length < limit && (reached > 0 || offset === 0))
    return { torrents, total: reached, is_total_exact: true };
  return { torrents, total: Math.max(reached, Math.min(counted, most)), is_total_exact: counted <= most };
}

/** How many torrents match, counted no further than `most`. */
export function countTorrents(
  connection: Connection,
  filters: Omit<OrderedSearch, 'sort'>,
  most: number,
): Promise<number> {
  return new Matches(connection, { ...filters, sort: 'newest' }, most).count();
}

/** Every match, in pages, oldest first. Torrents may be removed between two pages. */
export async function* matchingHashes(
  connection: Connection,
  filters: Filters,
  signal?: AbortSignal,
): AsyncIterable<string[]> {
  const condition = conditionOf(filters);
  const named = await findByHash(connection, filters.text, signal, filters.isPublic);
  if (named) {
    yield [named];
    return;
  }
  for (let after = '1'; ;) {
    const rows = await askSearch<Candidate & { time: string }>(
      connection,
      {
        sql: `SELECT infohash, added, revision, toString(added) AS time FROM _search WHERE ${after} AND ${condition}
       ORDER BY added, infohash, revision LIMIT ${HASHES_PER_PAGE}`,
      },
      signal,
    );
    const current = await keepCurrent(rows, (hashes) => currentVersions(connection, hashes, signal));
    if (current.length > 0) yield current.map(({ infohash }) => infohash);
    const last = rows[HASHES_PER_PAGE - 1];
    if (!last) return;
    const time = `toDateTime64('${last.time}', 6, 'UTC')`;
    after = `added >= ${time} AND (added > ${time} OR infohash > '${last.infohash}' OR infohash = '${last.infohash}' AND revision > ${last.revision})`;
  }
}

/** The stored torrent that a magnet link, or either of its hashes, names. */
export async function findByHash(
  connection: Connection,
  text: string,
  signal?: AbortSignal,
  isPublic = false,
): Promise<string | undefined> {
  const hash = typedHash(text);
  if (!hash) return undefined;
  const sql = `SELECT infohash FROM (${latestTorrents('infohash, private', EITHER_HASH)}) WHERE NOT (private AND ${isPublic})`;
  const [row] = await selectRows<{ infohash: string }>(connection, {
    sql,
    params: { hashes: [hash] },
    interactive: true,
    signal,
  });
  return row?.infohash;
}

type Loader<Row> = (hashes: string[]) => Promise<Row[]>;

async function currentPage<Row extends Candidate>(
  matches: Matches,
  { offset = 0, limit }: Search,
  load: Loader<Row>,
): Promise<Row[]> {
  const end = offset + limit;
  for (let wanted = end + SPARE_ROWS; ; wanted *= 3) {
    const candidates = await matches.first(wanted);
    const current = await keepCurrent(candidates, load);
    if (current.length >= end || candidates.length < wanted) return current.slice(offset, end);
  }
}

/** The stored rows of the candidates that count, in their order and each once. */
async function keepCurrent<Row extends Candidate>(candidates: Candidate[], load: Loader<Row>): Promise<Row[]> {
  if (candidates.length === 0) return [];
  const rows = await load([...new Set(candidates.map(({ infohash }) => infohash))]);
  const stored = new Map(rows.map((row) => [row.infohash, row]));
  const current = candidates.flatMap(({ infohash, added, revision }) => {
    const row = stored.get(infohash);
    return row?.added === added && row.revision === revision ? [row] : [];
  });
  return [...new Set(current)];
}

function currentVersions(connection: Connection, hashes: string[], signal?: AbortSignal): Promise<Candidate[]> {
  const sql = latestTorrents('infohash, added, revision');
  return selectRows(connection, { sql, params: { hashes }, interactive: true, signal });
}

function withoutRevision(row: TorrentRow & { revision?: number }): TorrentRow {
  delete row.revision;
  return row;
}
