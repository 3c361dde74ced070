import { html } from 'hono/html';
import { formatSize } from '../../store/reports.js';
import type { PathMatches, TorrentRow } from '../../store/torrent-details.js';
import { counted, highlight, link, minuteOf, plain, type Markup } from './text.js';

const MAGNET_ICON = 'M5 4v8a7 7 0 0 0 14 0V4h-4.5v8a2.5 2.5 0 0 1-5 0V4zM5 8h4.5M14.5 8H19';

export function torrentList(
  torrents: readonly TorrentRow[],
  terms: string[] = [],
  paths = new Map<string, PathMatches>(),
): Markup {
  const items = torrents.map((torrent) => {
    const matches = paths.get(torrent.infohash);
    const href = link(`/torrents/${torrent.infohash}`, { q: matches?.count ? terms.join(' ') : '' });
    return html`<li>
      <div>
        <a class="name" href="${href}">${highlight(torrent.name.trim() || torrent.infohash, terms)}</a>
        <p class="meta">
          ${tags(torrent)}
          <span>${formatSize(torrent.size)}</span>
          <span>${counted(torrent.file_count, 'file')}</span>
          ${torrent.announces > 0 && html`<span>${counted(torrent.announces, 'announce')}</span>`}
          <time datetime="${torrent.added}" title="Added ${minuteOf(torrent.added)}"
            >${torrent.added.slice(0, 10)}</time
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

export function tags({ category, season, episode }: TorrentRow): Markup {
  const mark = (letter: string, value: number | null): string =>
    value === null ? '' : letter + String(value).padStart(2, '0');
  const place = mark('S', season) + mark('E', episode);
  return html`<span class="tag ${category}">${category}</span>${place && html`<span class="tag">${place}</span>`}`;
}

function pathList({ count, paths }: PathMatches, terms: string[]): Markup {
  return html`<ul class="paths">
    ${paths.map((path) => html`<li>${highlight(path, terms)}</li>`)}
    ${count > paths.length && html`<li>and ${counted(count - paths.length, 'more file')}</li>`}
  </ul>`;
}
