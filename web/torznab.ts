import { html as xml } from 'hono/html';
import { HTTPException } from 'hono/http-exception';
import { z } from 'zod';
import { selectRows } from '../store/connection.js';
import { parseTyped, wholeNumber } from '../store/search-filters.js';
import { findTorrents, torrentRows, type Search } from '../store/search.js';
import type { TorrentRow } from '../store/torrent-details.js';
import type { WebContext } from './context.js';
import { MAX_OFFSET, MAX_PAGE_SIZE } from './queries.js';
import { feed, feedItem, sendXml } from './rss.js';
import { plain, type Markup } from './views/text.js';

/** Newznab's numbers. A subcategory shares its thousand with its parent. */
const CATEGORIES: Record<number, string> = {
  2000: 'Movies',
  2030: 'Movies/SD',
  2040: 'Movies/HD',
  2045: 'Movies/UHD',
  3000: 'Audio',
  4000: 'PC',
  5000: 'TV',
  5030: 'TV/SD',
  5040: 'TV/HD',
  5045: 'TV/UHD',
  7000: 'Books',
  8000: 'Other',
};
const IDS = Object.keys(CATEGORIES).map(Number);
const parentOf = (id: number): number => id - (id % 1000);

/** The categories that each function searches when the caller names none. */
const FUNCTIONS = new Map(Object.entries({ search: [], tvsearch: [5000], movie: [2000], music: [3000], book: [7000] }));

/** Daily shows are numbered by their date. */
const FULL_DATE = '(19|20)[0-9][0-9][ ._-][01][0-9][ ._-][0-3][0-9]([^0-9]|$)';

/** A torrent's category as SQL, given the column with its name. */
const categorySql = (name: string): string => `multiIf(
  category = 'video',
  if(season IS NULL AND episode IS NULL AND NOT match(${name}, '${FULL_DATE}'), 2000, 5000)
    + multiIf(match(${name}, '(?i)2160p|[^a-z0-9]4k'), 45, match(${name}, '(?i)(720|1080)[pi]'), 40, 30),
  category = 'audio', 3000, category = 'software', 4000, category = 'book', 7000, 8000)`;

const number = wholeNumber(0, 2 ** 31);
const parameters = z.object({
  q: z.string().default(''),
  cat: z
    .string()
    .transform((list) => list.split(',').filter(Boolean))
    .pipe(z.array(number))
    .optional(),
  season: wholeNumber(0, 9999).optional(),
  ep: z
    .string()
    .trim()
    .regex(/^\d{1,4}$|^\d\d\/\d\d$/, 'expected a number, or a month and day as 01/31')
    .optional(),
  limit: number.transform((limit) => Math.min(limit, MAX_PAGE_SIZE)).default(MAX_PAGE_SIZE),
  offset: wholeNumber(0, MAX_OFFSET).default(0),
});

export async function torznab(c: WebContext): Promise<Response> {
  const name = c.req.query('t')?.toLowerCase() ?? '';
  if (name === 'caps') return sendXml(c, capabilities());
  const implied = FUNCTIONS.get(name);
  if (!implied) throw new HTTPException(404, { message: `t: expected caps, ${[...FUNCTIONS.keys()].join(', ')}` });
  const { q, cat = implied, season, ep, limit, offset } = parseTyped(parameters, c.req.query());
  const wanted = IDS.filter((id) => cat.includes(id) || cat.includes(parentOf(id)));
  const condition = cat.length > 0 ? `${categorySql('name_text')} IN (${[0, ...wanted].join()})` : undefined;
  // A daily show is asked for by its date, with the year as the season.
  const which = ep?.includes('/')
    ? { text: q, regex: `${season ?? ''}.${ep.replace('/', '.')}` }
    : { text: q, season, episode: ep === undefined ? undefined : Number(ep) };
  const search: Search = { ...which, condition, files: false, sort: 'newest', limit, offset };
  const rows = await selectRows<TorrentRow & { id: number }>(
    c.var.store,
    torrentRows(await findTorrents(c.var.store, search), 'newest', `*, ${categorySql('name')} AS id`),
  );
  return feed(
    c,
    'Weir',
    rows.map((row) => feedItem(c, row, attributesOf(row, row.id))),
  );
}

export function torznabError(c: WebContext, status: number, message: string): Promise<Response> {
  const code = { 400: 201, 401: 100, 404: 202 }[status] ?? 900;
  return sendXml(
    c,
    xml`<error code="${code}" description="${status === 401 ? 'Wrong or missing apikey' : plain(message)}"/>`,
  );
}

function attributesOf(torrent: TorrentRow, id: number): Markup {
  const { size, infohash, season, episode, file_count: files } = torrent;
  // Sonarr rejects a release with 0 seeders, and an estimate of 0 is too weak a reason for that.
  const swarm = torrent.seeders ? { seeders: torrent.seeders, peers: torrent.seeders + (torrent.leechers ?? 0) } : {};
  const attributes = [
    ...[...new Set([parentOf(id), id])].map((category) => ['category', category]),
    ...Object.entries({ size, files, infohash, magneturl: torrent.magnet, season, episode, ...swarm }),
  ].filter(([, value]) => value !== null);
  return xml`<category>${id}</category><size>${size}</size>${attributes.map(
    ([name, value]) => xml`\n  <torznab:attr name="${name}" value="${value}"/>`,
  )}`;
}

function capabilities(): Markup {
  const categories = IDS.filter((id) => id === parentOf(id)).map((parent) => {
    const children = IDS.filter((id) => id !== parent && parentOf(id) === parent);
    const subcategories = children.map((id) => xml`<subcat id="${id}" name="${CATEGORIES[id]}"/>`);
    return xml`\n  <category id="${parent}" name="${CATEGORIES[parent]}">${subcategories}</category>`;
  });
  return xml`<caps>
<server title="Weir"/>
<limits default="${MAX_PAGE_SIZE}" max="${MAX_PAGE_SIZE}"/>
<searching>
  <search available="yes" supportedParams="q"/>
  <tv-search available="yes" supportedParams="q,season,ep"/>
  <movie-search available="yes" supportedParams="q"/>
  <music-search available="yes" supportedParams="q"/>
  <book-search available="yes" supportedParams="q"/>
</searching>
<categories>${categories}
</categories>
</caps>`;
}
