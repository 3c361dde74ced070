import { html } from 'hono/html';
import { objectsOf } from '../../store/connection/text-rows.js';
import { shippedReport } from '../../store/reports/catalogue.js';
import { rowsInOrder } from '../../store/search/search.js';
import type { TorrentRow } from '../../store/torrents/details.js';
import type { WebContext } from '../context.js';
import { torrentsFor } from '../queries.js';
import { page } from '../views/layout.js';
import { searchForm } from '../views/search-form.js';
import { noTorrents, runCards } from '../views/start-health.js';
import { link, type Markup } from '../views/text.js';
import { torrentList } from '../views/torrent-list.js';

const SHOWN = 8;
/** Ranking millions of torrents takes seconds, and the search field must not wait for it. */
const PATIENCE_MS = 500;

export async function startPage(c: WebContext): Promise<Response> {
  const [newest, popular, runs] = await Promise.all([
    torrentsFor(c.var.store, { text: '', files: false, sort: 'newest', limit: SHOWN }),
    mostAnnounced(c),
    c.var.runs.all(),
  ]);
  const pending = html`<p class="card empty muted">
    Still counting. <a href="/reports/top-torrents">Wait for the ranking</a>
  </p>`;
  const column = (title: string, sort: string, list: Markup): Markup =>
    html`<section>
      <div class="heading">
        <h2>${title}</h2>
        <a href="${link('/search', { sort })}">See all</a>
      </div>
      ${list}
    </section>`;
  const lists = html`<div class="grid">
    ${popular?.length !== 0 && column('Most announced', 'announces', popular ? torrentList(popular) : pending)}
    ${column('Newest', '', torrentList(newest))}
  </div>`;
  const body = html`<h1>Search torrents</h1>
    ${searchForm({}, true)} ${runCards(runs)} ${newest.length > 0 ? lists : noTorrents(runs, c.var.location)}`;
  return page(c, { title: 'Search', section: 'Search', feed: c.var.searches.feedLink({}) }, body);
}

async function mostAnnounced(c: WebContext): Promise<TorrentRow[] | undefined> {
  // The report's own page, which this one links to, tells of a failure.
  const summary = await c.var.summaries.within(PATIENCE_MS, shippedReport('top-torrents')).catch(() => undefined);
  if (!summary || (summary.isOutdated && summary.rows.length === 0)) return undefined;
  const hashes = objectsOf(summary).map(({ infohash }) => String(infohash));
  return rowsInOrder(c.var.store, hashes.slice(0, SHOWN));
}
