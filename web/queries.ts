// What the pages, the feeds and the JSON routes ask of the store.

import { HTTPException } from 'hono/http-exception';
import { matchName, unknownName } from '../base/names.js';
import { loadReport, REPORT_NAMES, type Report } from '../store/reports.js';
import { oneOf, parseTyped, typedFilters, wholeNumber } from '../store/search-filters.js';
import {
  findByHash,
  rowsInOrder,
  SEARCH_ORDERS,
  searchAndCount,
  searchTorrents,
  usualOrder,
  type Search,
} from '../store/search.js';
import type { TorrentRow } from '../store/torrent-details.js';
import type { WebContext } from './context.js';

export const PAGE_SIZE = 25;
export const MAX_PAGE_SIZE = 100;
export const MAX_OFFSET = 10_000;

const searchParameters = typedFilters.safeExtend({
  files: oneOf(['1', '0', 'true', 'false']).default('0'),
  sort: oneOf(SEARCH_ORDERS).optional(),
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
  const text = c.req.query('q') ?? '';
  return {
    ...search,
    text,
    sort: search.sort ?? usualOrder({ ...search, text }),
    files: files === '1' || files === 'true',
  };
}

export const torrentsFor = searchTorrents;
export const resultsFor = searchAndCount;

/** The torrent that the route's `hash` names. */
export async function torrentOf(c: WebContext): Promise<TorrentRow> {
  const hash = await findByHash(c.var.store, c.req.param('hash') ?? '');
  const [torrent] = hash ? await rowsInOrder(c.var.store, [hash]) : [];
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
