// Under another name, so that Prettier doesn't format the XML as HTML.
import { html as xml } from 'hono/html';
import type { TorrentRow } from '../store/torrents/details.js';
import type { WebContext } from './context.js';
import { absolute } from './origin.js';
import { forOthers, searchOf, suggestionOf, torrentsFor } from './queries.js';
import { plain, type Markup } from './views/text.js';
import { sizeAndFiles } from './views/torrent-list.js';

export async function searchFeed(c: WebContext): Promise<Response> {
  const search = forOthers(c, searchOf(c));
  // A feed is for news, so best match keeps its spelling here but not its order.
  const sort = c.req.query('sort') ? search.sort : 'newest';
  const items = (await torrentsFor(c.var.store, { ...search, sort })).map((torrent) =>
    feedItem(c, torrent, xml`<category>${torrent.category}</category>`),
  );
  const title = search.text.trim() ? `Weir: ${plain(search.text)}` : 'Weir';
  return feed(c, title, items, await suggestionOf(c, search, items.length));
}

export function feed(c: WebContext, title: string, items: Markup[], suggestion: string | undefined): Promise<Response> {
  const description = suggestion
    ? `No torrent matches. Did you mean "${plain(suggestion)}"?`
    : 'Torrents that Weir has found';
  return sendXml(
    c,
    xml`<rss version="2.0" xmlns:torznab="http://torznab.com/schemas/2015/feed">
<channel>
<title>${title}</title>
<link>${absolute(c, '/')}</link>
<description>${description}</description>
${items}</channel>
</rss>`,
    'application/rss+xml',
  );
}

export function feedItem(c: WebContext, torrent: TorrentRow, extra: Markup): Markup {
  const { magnet } = torrent;
  const warning = torrent.content === 'fake' ? 'Fake: a program that poses as a video. ' : '';
  return xml`<item>
  <title>${plain(torrent.name)}</title>
  <guid isPermaLink="false">${torrent.infohash}</guid>
  <link>${magnet}</link>
  <comments>${absolute(c, `/torrents/${torrent.infohash}`)}</comments>
  <description>${warning}${sizeAndFiles(torrent).join(' in ')}</description>
  <pubDate>${new Date(torrent.added).toUTCString()}</pubDate>
  <enclosure url="${magnet}" length="${torrent.size ?? 0}" type="application/x-bittorrent"/>
  ${extra}
</item>
`;
}

export async function sendXml(c: WebContext, root: Markup, type = 'application/xml'): Promise<Response> {
  c.header('Content-Type', `${type}; charset=utf-8`);
  return c.body(`<?xml version="1.0" encoding="UTF-8"?>\n${String(await root)}\n`);
}
