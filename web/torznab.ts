import { html as xml } from 'hono/html';
import { HTTPException } from 'hono/http-exception';
import { CATALOGUES, type Catalogue } from '../protocols/dumps/catalogue-fields.js';
import { knownCatalogues } from '../store/search/catalogue-ids.js';
import { searchTorrents } from '../store/search/search.js';
import type { TorrentRow } from '../store/torrents/details.js';
import type { WebContext } from './context.js';
import { forOthers, MAX_PAGE_SIZE, noteResults, suggestionOf } from './queries.js';
import { feed, feedItem, sendXml } from './rss.js';
import { CATEGORY_NAMES, categoriesOf, IDS, parentOf } from './torznab/categories.js';
import { FUNCTIONS, searchFor } from './torznab/request.js';
import { recentlySeeded } from './torznab/swarms.js';
import { plain, type Markup } from './views/text.js';

export async function torznab(c: WebContext): Promise<Response> {
  const name = c.req.query('t')?.toLowerCase() ?? '';
  if (name === 'caps') return sendXml(c, capabilities(await knownCatalogues(c.var.store)));
  const implied = FUNCTIONS.get(name);
  if (!implied) throw new HTTPException(404, { message: `t: expected caps, ${[...FUNCTIONS.keys()].join(', ')}` });
  const typed = { ...c.req.query(), cat: c.req.queries('cat')?.join(',') };
  const search = forOthers(c, await searchFor(c.var.store, typed, implied));
  const rows = await searchTorrents(c.var.store, search);
  noteResults(c, search, rows);
  const seeded = await recentlySeeded(c.var.store, rows);
  const items = rows.map((row) => feedItem(c, row, attributesOf(row, seeded.has(row))));
  return feed(c, 'Weir', items, await suggestionOf(c, search, rows.length));
}

export function torznabError(c: WebContext, status: number, message: string): Promise<Response> {
  const code = { 400: 201, 401: 100, 404: 202 }[status] ?? 900;
  return sendXml(
    c,
    xml`<error code="${code}" description="${status === 401 ? 'Wrong or missing apikey' : plain(message)}"/>`,
  );
}

function attributesOf(torrent: TorrentRow, isSeeded: boolean): Markup {
  const ids = categoriesOf(torrent);
  const { size, infohash, year, season, episode, file_count: files } = torrent;
  const { seeders, leechers, fields } = torrent;
  const swarm = isSeeded ? { seeders, peers: (seeders ?? 0) + (leechers ?? 0) } : {};
  const attributes = [
    ...[...new Set(ids.flatMap((id) => [parentOf(id), id]))].map((category) => ['category', category]),
    ...Object.entries({ size, files, infohash, magneturl: torrent.magnet, year, season, episode, ...swarm }),
    ...CATALOGUES.map((name) => [`${name}id`, /^(?:tt)?\d+$/.exec(fields[name] ?? '')?.[0] ?? null]),
  ].filter(([, value]) => value !== null);
  return xml`<category>${ids[0]}</category><size>${size ?? 0}</size>${attributes.map(
    ([name, value]) => xml`\n  <torznab:attr name="${name}" value="${value}"/>`,
  )}`;
}

/** A caller that is offered an id asks by it first, which is in vain while no torrent has one. */
function capabilities(known: readonly Catalogue[]): Markup {
  const idsOf = (catalogues: readonly Catalogue[]): string => catalogues.map((name) => `,${name}id`).join('');
  const categories = IDS.filter((id) => id === parentOf(id)).map((parent) => {
    const children = IDS.filter((id) => id !== parent && parentOf(id) === parent);
    const subcategories = children.map((id) => xml`<subcat id="${id}" name="${CATEGORY_NAMES[id]}"/>`);
    return xml`\n  <category id="${parent}" name="${CATEGORY_NAMES[parent]}">${subcategories}</category>`;
  });
  return xml`<caps>
<server title="Weir"/>
<limits default="${MAX_PAGE_SIZE}" max="${MAX_PAGE_SIZE}"/>
<searching>
  <search available="yes" supportedParams="q"/>
  <tv-search available="yes" supportedParams="q,season,ep${idsOf(known)}"/>
  <movie-search available="yes" supportedParams="q,year${idsOf(known.filter((name) => name !== 'tvdb'))}"/>
  <music-search available="yes" supportedParams="q,artist,album"/>
  <audio-search available="yes" supportedParams="q,artist,album"/>
  <book-search available="yes" supportedParams="q,author,title"/>
</searching>
<categories>${categories}
</categories>
</caps>`;
}
