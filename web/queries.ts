// What the pages, the feeds and the JSON routes ask of the store.

import { HTTPException } from 'hono/http-exception';
import { matchName, unknownName } from '../base/names.js';
import { selectRows, type Connection } from '../store/connection.js';
import { loadReport, REPORT_NAMES, type Report } from '../store/reports.js';
import { oneOf, parseTyped, typedFilters, wholeNumber } from '../store/search-filters.js';
import { countTorrents, findByHash, findTorrents, SEARCH_ORDERS, torrentRows, type Search } from '../store/search.js';
import type { TorrentRow } from '../store/torrent-details.js';
import type { WebContext } from './context.js';

export const PAGE_SIZE = 25;
export const MAX_PAGE_SIZE = 100;
export const MAX_OFFSET = 10_000;
export const MOST_COUNTED = 1000;

export interface Results {
  torrents: TorrentRow[];
  total: number;
  /** False when there are more than `total`. */
  is_total_exact: boolean;
}

const searchParameters = typedFilters.extend({
  files: oneOf(['1', '0', 'true', 'false']).default('0'),
  sort: oneOf(SEARCH_ORDERS).default('newest'),
  limit: wholeNumber(1, MAX_PAGE_SIZE).default(PAGE_SIZE),
  offset: wholeNumber(0, MAX_OFFSET).default(0),
});

/** The search that a request's URL describes. */
export function searchOf(c: WebContext): Search & { offset: number } {
  const { files, ...search } = parseTyped(searchParameters, {
    ...c.req.query(),
    category: c.req.queries('category')?.join(','),
    exclude: c.req.queries('exclude')?.join(' '),
  });
  return { ...search, text: c.req.query('q') ?? '', files: files === '1' || files === 'true' };
}

export async function torrentsFor(store: Connection, search: Search): Promise<TorrentRow[]> {
  return rowsOf(store, await findTorrents(store, search), search);
}

export async function resultsFor(store: Connection, search: Search): Promise<Results> {
  const { offset = 0, limit } = search;
  const hashes = await findTorrents(store, search);
  const reached = hashes.length === 0 ? 0 : offset + hashes.length;
  const isLastPage = hashes.length < limit && (reached > 0 || offset === 0);
  const most = Math.max(MOST_COUNTED, reached);
  const [torrents, counted] = await Promise.all([
    rowsOf(store, hashes, search),
    isLastPage ? reached : countTorrents(store, search, most + 1),
  ]);
  return { torrents, total: Math.max(reached, Math.min(counted, most)), is_total_exact: counted <= most };
}

async function rowsOf(store: Connection, hashes: string[], { sort }: Search): Promise<TorrentRow[]> {
  return hashes.length === 0 ? [] : selectRows(store, torrentRows(hashes, sort));
}

/** The torrent that the route's `hash` names. */
export async function torrentOf(c: WebContext): Promise<TorrentRow> {
  const hash = await findByHash(c.var.store, c.req.param('hash') ?? '');
  const [torrent] = hash ? await selectRows<TorrentRow>(c.var.store, torrentRows([hash], 'newest')) : [];
  if (!torrent)
    throw new HTTPException(404, { message: 'No stored torrent has this hash. It may not be resolved yet.' });
  return torrent;
}

/** The report that the route's `name` names. */
export function reportOf(c: WebContext): Report {
  const typed = (c.req.param('name') ?? '').slice(0, 100);
  const name = matchName(typed, REPORT_NAMES);
  if (!name) throw new HTTPException(404, { message: unknownName('report', typed, REPORT_NAMES) });
  return loadReport(name);
}
