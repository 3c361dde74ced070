import { html } from 'hono/html';
import { titleOf, type Title } from '../../store/browse/titles.js';
import type { TorrentRow } from '../../store/torrents/details.js';
import { highlight, link, type Markup } from './text.js';

/** Gives the address of a search with these filters. */
export type Narrow = (filters: Record<string, string>) => string;

export const newSearch: Narrow = (filters) => link('/search', filters);

export const FAKE_LABEL = 'Fake: a program';
export const FAKE_WARNING = 'This is a program that is named like a film, an episode or an album. It may be malware.';

export function contentLabel(word: string): string {
  return word === 'tv' ? 'TV' : word.charAt(0).toUpperCase() + word.slice(1);
}

export function titleLink(
  { kind, words, year }: Title,
  values: Record<string, string | number | undefined> = {},
): string {
  // As text, since season 0 holds the specials.
  const given = Object.entries({ year, ...values }).map(([name, value]) => [name, value?.toString()] as const);
  return link(`/titles/${kind}/${encodeURIComponent(words.join('-'))}`, Object.fromEntries(given));
}

/** A link to all releases of a torrent's film or series. */
export function titleTag(torrent: TorrentRow): Markup | false {
  const title = titleOf(torrent);
  if (!title) return false;
  const name = title.year ? `${torrent.title} (${title.year})` : torrent.title;
  return html`<a class="title" href="${titleLink(title)}" title="All releases of this ${title.kind}"
    >${highlight(name)}</a
  >`;
}

export function tags(torrent: TorrentRow, narrow = newSearch): Markup {
  const { category, content, resolution, seasons, episodes } = torrent;
  const tag = (label: string, href: string, kind = ''): Markup =>
    html`<a class="tag ${kind}" href="${href}">${label}</a>`;
  const kind =
    content === 'other'
      ? tag(category, narrow({ category }), category)
      : content === 'fake'
        ? html`<a class="tag fake" href="${narrow({ content })}" title="${FAKE_WARNING}">${FAKE_LABEL}</a>`
        : tag(content, narrow({ content }), category);
  const numbers = span('S', seasons) + span('E', episodes);
  return html`${kind}${numbers && tag(numbers, numberedLink(torrent, narrow))}${resolution && tag(resolution, narrow({ resolution }))}${torrent.private && html`<span class="tag">private</span>`}`;
}

/** Leads to the other releases of a torrent's episode or season. */
function numberedLink(torrent: TorrentRow, narrow: Narrow): string {
  const only = (numbers: number[]): string => (numbers.length === 1 ? numbers.join() : '');
  const numbers = { season: only(torrent.seasons), episode: torrent.seasons.length > 1 ? '' : only(torrent.episodes) };
  const title = titleOf(torrent);
  return title ? titleLink(title, numbers) : narrow(numbers);
}

function span(letter: string, numbers: number[]): string {
  const ends = [...new Set([...numbers.slice(0, 1), ...numbers.slice(-1)])];
  return ends.length > 0 ? letter + ends.map((number) => String(number).padStart(2, '0')).join('–') : '';
}
