import { html } from 'hono/html';
import { HOLDINGS } from '../../store/browse/holdings.js';
import { objectsOf } from '../../store/connection/text-rows.js';
import { shippedReport } from '../../store/reports/catalogue.js';
import { rowsInOrder } from '../../store/search/search.js';
import type { TorrentRow } from '../../store/torrents/details.js';
import type { WebContext } from '../context.js';
import { torrentsFor } from '../queries.js';
import type { Removal } from '../removals.js';
import { holdings } from '../views/holdings.js';
import { page } from '../views/layout.js';
import { searchForm } from '../views/search-form.js';
import { noTorrents, runCards } from '../views/start-health.js';
import { highlight, link, number, type Markup } from '../views/text.js';
import { torrentList } from '../views/torrent-list.js';

const SHOWN = 8;
const REMOVALS_SHOWN = 100;
/** Ranking millions of torrents takes seconds, and the search field must not wait for it. */
const PATIENCE_MS = 500;

export async function startPage(c: WebContext): Promise<Response> {
  const [held, newest, popular, runs] = await Promise.all([
    c.var.summaries.within(PATIENCE_MS, HOLDINGS).catch(() => undefined),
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
  const lists = html`${holdings(held)}
    <div class="grid">
      ${popular?.length !== 0 && column('Most announced', 'announces', popular ? torrentList(c, popular) : pending)}
      ${column('Newest', '', torrentList(c, newest))}
    </div>`;
  const body = html`<h1>Search torrents</h1>
    ${searchForm({}, { isFocused: true })} ${runCards(runs)}
    ${newest.length > 0 ? lists : noTorrents(runs, c.var.location)}
    ${c.var.isOwner && latelyRemoved(c.var.removals.undoable)}`;
  return page(c, { title: 'Search', section: 'Search', feed: c.var.searches.feedLink({}) }, body);
}

/** An undo stays within reach after the list in which a torrent was removed has gone. */
function latelyRemoved(removals: readonly Removal[]): Markup | false {
  const rows = removals.slice(0, REMOVALS_SHOWN).map(
    ({ infohash, name }) =>
      html`<li data-infohash="${infohash}">
        <div>${highlight(name.trim() || infohash)}</div>
        <button data-removal="undo">Undo</button>
      </li>`,
  );
  return (
    rows.length > 0 &&
    html`<details class="lately-removed">
      <summary>Removed in the last hour: ${number(removals.length)}</summary>
      <ul class="card">
        ${rows}
      </ul>
    </details>`
  );
}

async function mostAnnounced(c: WebContext): Promise<TorrentRow[] | undefined> {
  // The report's own page, which this one links to, tells of a failure.
  const summary = await c.var.summaries.within(PATIENCE_MS, shippedReport('top-torrents')).catch(() => undefined);
  if (!summary || (summary.isOutdated && summary.rows.length === 0)) return undefined;
  const hashes = objectsOf(summary).map(({ infohash }) => String(infohash));
  return rowsInOrder(c.var.store, hashes.slice(0, SHOWN));
}
