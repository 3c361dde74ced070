// What the pages, the feeds and the JSON routes ask of the store.

import { HTTPException } from 'hono/http-exception';
import { z } from 'zod';
import { oneOf, parseTyped, typedFilters, wholeNumber } from '../store/search/filters.js';
import {
  findByHash,
  rowsInOrder,
  SEARCH_ORDERS,
  searchAndCount,
  searchTorrents,
  usualOrder,
  type Results,
  type Search,
} from '../store/search/search.js';
import { suggestionFor } from '../store/search/typing-errors.js';
import type { TorrentRow } from '../store/torrents/details.js';
import type { WebContext } from './context.js';

export const PAGE_SIZE = 25;
export const MAX_PAGE_SIZE = 100;
export const MAX_OFFSET = 10_000;

/** Of a search's results, these are taken to be looked at. */
const LOOKED_AT_RESULTS = 5;

export const flag = oneOf(['1', '0', 'true', 'false'])
  .default('0')
  .transform((word) => word === '1' || word === 'true');

const searchParameters = typedFilters.safeExtend({
  files: flag,
  sort: oneOf(SEARCH_ORDERS).optional(),
  limit: wholeNumber(1, MAX_PAGE_SIZE).default(PAGE_SIZE),
  offset: wholeNumber(0, MAX_OFFSET).default(0),
});
/** What joins the values of a parameter that may be repeated. Of any other, the first counts. */
const JOINED_BY: Record<string, string> = { category: ',', content: ',', resolution: ',', codec: ',', exclude: ' ' };

/** A URL's search parameters as they were typed, each once. The form and every link are made from these. */
export function typedSearchOf(c: WebContext): Record<string, string | undefined> {
  const valueOf = (name: string): string | undefined =>
    name in JOINED_BY ? c.req.queries(name)?.filter(Boolean).join(JOINED_BY[name]) : c.req.query(name);
  return Object.fromEntries(['q', ...Object.keys(searchParameters.shape)].map((name) => [name, valueOf(name)]));
}

/** The search that a request's URL describes. */
export function searchOf(c: WebContext): Search & { offset: number } {
  const { q: text = '', ...typed } = typedSearchOf(c);
  const { sort, ...search } = parseTyped(searchParameters, typed);
  return { ...search, text, sort: sort ?? usualOrder({ ...search, text }) };
}

/** Feeds and Torznab pass torrents on to other programs, so they leave out private ones unless `private=1`. */
export function forOthers<Given extends Search>(c: WebContext, search: Given): Given {
  const asked = parseTyped(z.object({ private: flag }), { private: c.req.query('private') });
  return { ...search, isPublic: !asked.private };
}

export const torrentsFor = searchTorrents;

export async function resultsFor(c: WebContext, search: Search): Promise<Results> {
  const results = await searchAndCount(c.var.store, search);
  noteResults(c, search, results.torrents);
  return results;
}

/** What a search that found nothing may have meant. Programs are only told, since they act on what they are given. */
export async function suggestionOf(c: WebContext, search: Search, found: number): Promise<string | undefined> {
  return found === 0 && !search.offset ? suggestionFor(c.var.store, search) : undefined;
}

/** Lists without terms are browsing, or a program that polls for news. */
export function noteResults(c: WebContext, { text, offset }: Search, torrents: readonly TorrentRow[]): void {
  const first = text.trim() && !offset ? torrents.slice(0, LOOKED_AT_RESULTS) : [];
  c.var.searches.lookedAt.note(first.map(({ infohash }) => infohash));
}

/** The torrent that the route's `hash` names. */
export async function torrentOf(c: WebContext): Promise<TorrentRow> {
  const hash = await findByHash(c.var.store, c.req.param('hash') ?? '');
  const [torrent] = hash ? await rowsInOrder(c.var.store, [hash]) : [];
  if (!torrent)
    throw new HTTPException(404, { message: 'No stored torrent has this hash. It may not be resolved yet.' });
  c.var.searches.lookedAt.note([torrent.infohash]);
  return torrent;
}
