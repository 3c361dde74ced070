import { html } from 'hono/html';
import { UsageError } from '../../base/errors.js';
import { termsOf } from '../../store/search-filters.js';
import { matchingPaths } from '../../store/torrent-details.js';
import type { WebContext } from '../context.js';
import { MAX_OFFSET, resultsFor, searchOf } from '../queries.js';
import { empty, page, pager } from '../views/layout.js';
import { searchForm } from '../views/search-form.js';
import { counted, link, number, plain, type Markup } from '../views/text.js';
import { torrentList } from '../views/torrent-list.js';

export async function searchPage(c: WebContext): Promise<Response> {
  const values = c.req.query();
  const feed = link('/search.rss', { ...values, offset: 0 });
  // A mistyped filter keeps the form, so that it can be mended.
  const found = await results(c, feed).catch((error: unknown) => {
    if (!(error instanceof UsageError)) throw error;
    c.status(400);
    return html`<p class="alert" role="alert">${plain(error.message)}</p>`;
  });
  const body = html`<h1 class="unseen">Search results</h1>
    ${searchForm(values)}${found}`;
  return page(c, { title: values.q?.trim() || 'Search', section: 'Search', feed }, body);
}

async function results(c: WebContext, feed: string): Promise<Markup> {
  const search = searchOf(c);
  const { offset, limit } = search;
  const { torrents, total, is_total_exact: isExact } = await resultsFor(c.var.store, search);
  const changed = (values: Record<string, number>): string =>
    link('/search', { ...c.req.query(), offset: 0, ...values });
  if (torrents.length === 0 && total > 0) {
    return empty('Past the last page', html`<a href="${changed({})}">Go to the first page</a>`);
  }
  if (torrents.length === 0) {
    const wider = !search.files && html`, or <a href="${changed({ files: 1 })}">look in file paths too</a>`;
    return empty(
      'No torrent matches',
      html`Try fewer terms or filters${wider}. A <a href="${feed}">feed</a> can tell you when one arrives.`,
    );
  }
  const terms = termsOf(search.text);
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
      offset > 0 && changed({ offset: Math.max(0, offset - limit) }),
      (end < total || !isExact) && end <= MAX_OFFSET && changed({ offset: end }),
    )}`;
}
