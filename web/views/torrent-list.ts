import { html } from 'hono/html';
import { formatSize } from '../../base/quantities.js';
import type { PathMatches, TorrentRow } from '../../store/torrents/details.js';
import { counted, highlight, link, minuteOf, plain, type Markup } from './text.js';

const MAGNET_ICON = 'M5 4v8a7 7 0 0 0 14 0V4h-4.5v8a2.5 2.5 0 0 1-5 0V4zM5 8h4.5M14.5 8H19';
const MINUTES_IN = { year: 525_600, month: 43_800, day: 1440, hour: 60, minute: 1 };

export function torrentList(
  torrents: readonly TorrentRow[],
  terms: string[] = [],
  paths = new Map<string, PathMatches>(),
): Markup {
  const items = torrents.map((torrent) => {
    const matches = paths.get(torrent.infohash);
    const href = link(`/torrents/${torrent.infohash}`, { q: matches?.terms.join(' ') });
    return html`<li>
      <div>
        <a class="name" href="${href}">${highlight(torrent.name.trim() || torrent.infohash, terms)}</a>
        <p class="meta">
          ${tags(torrent)} ${sizeAndFiles(torrent).map((fact) => html`<span>${fact}</span>`)}
          ${torrent.seeders !== null && html`<span class="seeders">${counted(torrent.seeders, 'seeder')}</span>`}
          ${torrent.announces > 0 && html`<span>${counted(torrent.announces, 'announce')}</span>`}
          <time datetime="${torrent.added}" title="Added ${minuteOf(torrent.added)}"
            >added ${torrent.added.slice(0, 10)}</time
          >
          <time datetime="${torrent.last_seen}" title="Last seen ${minuteOf(torrent.last_seen)}"
            >seen ${ageOf(torrent.last_seen)}</time
          >
        </p>
        ${matches?.count ? pathList(matches, terms) : ''}
      </div>
      <a
        class="button magnet"
        href="${torrent.magnet}"
        title="Magnet link"
        aria-label="Magnet link of ${plain(torrent.name, 80)}"
      >
        <svg viewBox="0 0 24 24" aria-hidden="true"><path d="${MAGNET_ICON}" /></svg>
      </a>
    </li>`;
  });
  return html`<ol class="card torrents">
    ${items}
  </ol>`;
}

export function tags(torrent: TorrentRow): Markup {
  const { category, content, resolution, seasons, episodes } = torrent;
  const marks = [span('S', seasons) + span('E', episodes), resolution, torrent.private && 'private'].filter(Boolean);
  return html`<span class="tag ${category}">${content === 'other' ? category : content}</span>${marks.map(
      (mark) => html`<span class="tag">${mark}</span>`,
    )}`;
}

function span(letter: string, numbers: number[]): string {
  const ends = [...new Set([...numbers.slice(0, 1), ...numbers.slice(-1)])];
  return ends.length > 0 ? letter + ends.map((number) => String(number).padStart(2, '0')).join('–') : '';
}

function ageOf(time: string): string {
  const minutes = (Date.now() - Date.parse(time)) / 60_000;
  const [unit, length] = Object.entries(MINUTES_IN).find(([, least]) => minutes >= least) ?? [];
  return unit && length ? `${counted(Math.floor(minutes / length), unit)} ago` : 'just now';
}

function pathList({ count, paths }: PathMatches, terms: string[]): Markup {
  return html`<ul class="paths">
    ${paths.map((path) => html`<li>${highlight(path, terms)}</li>`)}
    ${count > paths.length && html`<li>and ${counted(count - paths.length, 'more file')}</li>`}
  </ul>`;
}

/** What is known of the two. */
export function sizeAndFiles({ size, file_count }: TorrentRow): string[] {
  return [size === null ? 'unknown size' : formatSize(size), ...(file_count ? [counted(file_count, 'file')] : [])];
}
