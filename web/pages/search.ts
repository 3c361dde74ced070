import { html } from 'hono/html';
import { UsageError } from '../../base/errors.js';
import { adviceFor } from '../../store/search/advice.js';
import { FieldError, termsOf } from '../../store/search/filters.js';
import { readQuery, spellingsOf } from '../../store/search/query.js';
import type { Search } from '../../store/search/search.js';
import { matchingPaths } from '../../store/torrents/details.js';
import type { WebContext } from '../context.js';
import { MAX_OFFSET, resultsFor, searchOf, typedSearchOf } from '../queries.js';
import { fetchCommand } from '../views/commands.js';
import { empty, page, pager } from '../views/layout.js';
import { labelOf, searchForm } from '../views/search-form.js';
import { counted, link, number, plain, type Markup } from '../views/text.js';
import { torrentList } from '../views/torrent-list.js';

export async function searchPage(c: WebContext): Promise<Response> {
  const typed = typedSearchOf(c);
  const feed = c.var.searches.feedLink(typed);
  let wrongField: string | undefined;
  // A mistyped filter keeps the form, so that it can be mended.
  const found = await results(c, feed).catch((error: unknown) => {
    if (!(error instanceof UsageError)) throw error;
    c.status(400);
    wrongField = error instanceof FieldError ? error.field : 'q';
    const message = error instanceof FieldError ? `${labelOf(error.field)}: ${error.problem}` : error.message;
    return html`<p class="alert" id="problem" role="alert">${plain(message)}</p>`;
  });
  const body = html`<h1 class="unseen">Search results</h1>
    ${searchForm(typed, false, wrongField)}
    <div id="results">${found}</div>`;
  return page(c, { title: typed.q?.trim() || 'Search', section: 'Search', feed }, body);
}

const changed = (c: WebContext, values: Record<string, string | number>): string =>
  link('/search', { ...typedSearchOf(c), offset: 0, ...values });

async function results(c: WebContext, feed: string): Promise<Markup> {
  const search = searchOf(c);
  const { offset, limit, text } = search;
  const { torrents, total, is_total_exact: isExact } = await resultsFor(c, search);
  if (torrents.length === 0 && total > 0) {
    return empty('Past the last page', html`<a href="${changed(c, {})}">Go to the first page</a>`);
  }
  if (torrents.length === 0) return noMatch(c, search, feed);
  const terms = search.match === 'best' ? readQuery(text).wanted.flatMap(spellingsOf) : termsOf(text);
  const paths = await matchingPaths(
    c.var.store,
    torrents.map(({ infohash }) => infohash),
    search.files ? terms : [],
  );
  const end = offset + torrents.length;
  return html`<div class="heading">
      <h2>${isExact ? '' : 'Over '}${counted(total, 'torrent')}</h2>
      <a href="${feed}">RSS</a>
    </div>
    ${torrentList(torrents, terms, paths)}
    ${pager(
      `${number(offset + 1)} to ${number(end)}`,
      offset > 0 && changed(c, { offset: Math.max(0, offset - limit) }),
      (end < total || !isExact) && end <= MAX_OFFSET && changed(c, { offset: end }),
    )}`;
}

async function noMatch(c: WebContext, search: Search, feed: string): Promise<Markup> {
  const advice = await adviceFor(c.var.store, search);
  const waiting = html`A <a href="${feed}">feed</a> can tell you when one arrives.`;
  switch (advice?.kind) {
    case 'not stored':
      return empty(
        'Not stored',
        html`No stored torrent has the hash <code>${advice.hash}</code>. ${waiting}`,
        fetchCommand(c.var.location, advice.hash),
      );
    case 'broken link':
      return empty('Not a valid link or hash', advice.problem);
    case 'best would match':
      return empty(
        'No torrent matches exactly',
        html`Some do with <a href="${changed(c, { match: 'best' })}">best match</a>, which forgives spelling.`,
      );
    default: {
      const wider = !search.files && html`, or <a href="${changed(c, { files: 1 })}">look in file paths too</a>`;
      return empty('No torrent matches', html`Try fewer terms or filters${wider}. ${waiting}`);
    }
  }
}
