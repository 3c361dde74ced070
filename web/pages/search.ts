import { html } from 'hono/html';
import { UsageError } from '../../base/errors.js';
import { countFacets } from '../../store/browse/facets.js';
import { adviceFor, type Advice } from '../../store/search/advice.js';
import { FieldError } from '../../store/search/filters.js';
import { countTorrents, type Results, type Search } from '../../store/search/search.js';
import type { TorrentRow } from '../../store/torrents/details.js';
import { findFiles, type FoundFiles } from '../../store/torrents/file-finder.js';
import type { WebContext } from '../context.js';
import { MAX_OFFSET, resultsFor, searchOf, typedSearchOf } from '../queries.js';
import { absentTorrent } from '../views/absent-torrent.js';
import { facetLists } from '../views/facets.js';
import { empty, page } from '../views/layout.js';
import { pastTheEnd, pastTheLimit, resultPager } from '../views/result-pages.js';
import { activeFilters, labelOf, searchForm, type Mistake, type TypedSearch } from '../views/search-form.js';
import { noTorrents } from '../views/start-health.js';
import { counted, highlight, link, termsToMark, type Markup } from '../views/text.js';
import { torrentList } from '../views/torrent-list.js';

type PagedSearch = Search & { offset: number };

const PATHS_SHOWN = 3;
/** For one page of results. A torrent whose files don't fit gets a link to its file finder. */
const MOST_PATHS_READ = 250_000;

const changed = (typed: TypedSearch, values: Record<string, string | number> = {}): string =>
  link('/search', { ...typed, offset: 0, ...values });

export async function searchPage(c: WebContext): Promise<Response> {
  const typed = typedSearchOf(c);
  let mistake: Mistake | undefined;
  // A mistyped filter keeps the form, so that it can be mended.
  const found = await answer(c, typed).catch((error: unknown) => {
    if (!(error instanceof UsageError)) throw error;
    c.status(400);
    if (!(error instanceof FieldError)) mistake = { field: 'q', message: error.message };
    else if (error.field === 'offset' && Number(typed.offset) > MAX_OFFSET) return pastTheLimit(changed(typed));
    else mistake = { field: error.field, message: `${labelOf(error.field)}: ${error.problem}` };
    return '';
  });
  const body = html`<h1 class="unseen">Search results</h1>
    ${searchForm(typed, { mistake })}
    <p class="loading" role="status"></p>
    <div id="results">${!mistake && activeFilters(typed, (values) => changed(typed, values))} ${found}</div>`;
  const feed = c.var.searches.feedLink(typed);
  return page(c, { title: typed.q?.trim() || 'Search', section: 'Search', feed }, body);
}

async function answer(c: WebContext, typed: TypedSearch): Promise<Markup> {
  const search = searchOf(c);
  const results = await resultsFor(c, search);
  if (results.total > 0) return resultList(c, typed, search, results);
  const advice = await adviceFor(c.var.store, search);
  if (advice?.kind !== 'typing error') return noMatch(c, typed, search, advice);

  const { suggestion } = advice;
  const corrected = { ...search, text: suggestion };
  return html`<p class="notice" role="status">
      Nothing matches “${highlight(search.text.trim())}”. Showing results for
      <a href="${changed(typed, { q: suggestion })}"><strong>${highlight(suggestion)}</strong></a
      >.
    </p>
    ${await resultList(c, { ...typed, q: suggestion }, corrected, await resultsFor(c, corrected))}`;
}

async function resultList(c: WebContext, typed: TypedSearch, search: PagedSearch, results: Results): Promise<Markup> {
  const { torrents, total, is_total_exact: isExact } = results;
  if (torrents.length === 0) return pastTheEnd(total, 'result', changed(typed));
  const narrow = (values: Record<string, string>): string => changed(typed, values);
  const [facets, found] = await Promise.all([countFacets(c.var.store, search), matchingFiles(c, search, torrents)]);
  const aside = facetLists(facets, search, narrow);
  return html`<div class="with-facets">
    <div>
      <div class="heading">
        <h2>${isExact ? '' : 'Over '}${counted(total, 'torrent')}</h2>
        ${aside && html`<a class="to-facets" href="#facets">Narrow down</a>`}
        <a href="${c.var.searches.feedLink(typed)}">RSS</a>
      </div>
      ${torrentList(c, torrents, { terms: termsToMark(search), narrow, paths: { query: search, found } })}
      ${resultPager(results, search, (offset) => changed(typed, { offset }))}
    </div>
    ${aside}
  </div>`;
}

async function matchingFiles(
  c: WebContext,
  search: Search,
  torrents: readonly TorrentRow[],
): Promise<Map<string, FoundFiles | null>> {
  if (!search.files || termsToMark(search).length === 0) return new Map();
  const toRead: string[] = [];
  const unread: [string, null][] = [];
  let left = MOST_PATHS_READ;
  for (const { infohash, file_count } of torrents) {
    if (!file_count) continue;
    if (file_count > left) {
      unread.push([infohash, null]);
    } else {
      toRead.push(infohash);
      left -= file_count;
    }
  }
  const found = await findFiles(c.var.store, toRead, search, { offset: 0, limit: PATHS_SHOWN }, c.req.raw.signal);
  // The one file of a torrent has its name, which is shown already.
  for (const { infohash, name, file_count } of torrents)
    if (file_count === 1 && found.get(infohash)?.files[0]?.path === name) found.delete(infohash);
  return new Map<string, FoundFiles | null>([...found, ...unread]);
}

async function noMatch(c: WebContext, typed: TypedSearch, search: Search, advice?: Advice): Promise<Markup> {
  switch (advice?.kind) {
    case 'not stored':
      return absentTorrent(c, advice.hash);
    case 'broken link':
      return empty('Not a valid link or hash', advice.problem);
    case 'best would match':
      return empty(
        'No torrent matches exactly',
        html`Some do with <a href="${changed(typed, { match: 'best' })}">best match</a>, which forgives spelling.`,
      );
  }
  if ((await countTorrents(c.var.store, { text: '', files: false }, 1)) === 0)
    return noTorrents(await c.var.runs.all(), c.var.location);
  const wider = !search.files && html`, or <a href="${changed(typed, { files: 1 })}">look in file paths too</a>`;
  const feed = html`A <a href="${c.var.searches.feedLink(typed)}">feed</a> can tell you when one arrives.`;
  return empty('No torrent matches', html`Try fewer terms or filters${wider}. ${feed}`);
}
