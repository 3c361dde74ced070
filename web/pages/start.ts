import { html } from 'hono/html';
import type { WebContext } from '../context.js';
import { torrentsFor } from '../queries.js';
import { empty, page } from '../views/layout.js';
import { searchForm } from '../views/search-form.js';
import { link, type Markup } from '../views/text.js';
import { torrentList } from '../views/torrent-list.js';

const EVERYTHING = { text: '', files: false, limit: 8 };

export async function startPage(c: WebContext): Promise<Response> {
  const [newest, ranked] = await Promise.all([
    torrentsFor(c.var.store, { ...EVERYTHING, sort: 'newest' }),
    c.var.summaries.get('most announced', (store) => torrentsFor(store, { ...EVERYTHING, sort: 'announces' })),
  ]);
  const popular = ranked.filter(({ announces }) => announces > 0);
  const column = (title: string, sort: string, list: Markup): Markup =>
    html`<section>
      <div class="heading">
        <h2>${title}</h2>
        <a href="${link('/search', { sort })}">See all</a>
      </div>
      ${list}
    </section>`;
  const lists = html`<div class="grid">
    ${popular.length > 0 && column('Most announced', 'announces', torrentList(popular))}
    ${column('Newest', '', torrentList(newest))}
  </div>`;
  const body = html`<h1>Search torrents</h1>
    ${searchForm({}, true)} ${newest.length > 0 ? lists : noTorrents(c)}`;
  return page(c, { title: 'Search', section: 'Search', feed: '/search.rss' }, body);
}

function noTorrents(c: WebContext): Markup {
  if (c.var.monitor) {
    return empty(
      'No torrents yet',
      html`They appear here as they are stored. <a href="/pipeline">Watch the pipeline</a>`,
    );
  }
  return empty('No torrents yet', 'Fill the store from another terminal, then reload this page.', {
    'weir run dht': 'crawls the DHT',
    'weir import FOLDER': 'stores .torrent files',
    'weir replay FILE': 'reads a packet capture',
  });
}
