import { html } from 'hono/html';
import { formatSize } from '../../base/quantities.js';
import type { TorrentRow } from '../../store/torrents/details.js';
import type { FileQuery, FoundFiles } from '../../store/torrents/file-finder.js';
import type { WebContext } from '../context.js';
import { tags, titleTag, type Narrow } from './tags.js';
import { counted, highlight, link, minuteOf, plain, type Markup } from './text.js';

interface ListOptions {
  /** What to mark. */
  terms?: string[];
  /** Where a tag leads. By default, to a new search. */
  narrow?: Narrow;
  /** Of a search of paths: its query, and each torrent's files that match, or null where they were not read. */
  paths?: { query: FileQuery; found: Map<string, FoundFiles | null> } | undefined;
  /** The page is that of their title, so they need no link to it. */
  isOneTitle?: boolean;
}

const MAGNET_ICON = 'M5 4v8a7 7 0 0 0 14 0V4h-4.5v8a2.5 2.5 0 0 1-5 0V4zM5 8h4.5M14.5 8H19';
const BIN_ICON = 'M4 7h16M9.5 7V4h5v3M6.5 7l1 13h9l1-13M10.3 10.5v6M13.7 10.5v6';
const MINUTES_IN = { year: 525_600, month: 43_800, day: 1440, hour: 60, minute: 1 };

const icon = (path: string): Markup => html`<svg viewBox="0 0 24 24" aria-hidden="true"><path d="${path}" /></svg>`;

export function torrentList(c: WebContext, torrents: readonly TorrentRow[], options: ListOptions = {}): Markup {
  return html`<ol class="card torrents">
    ${torrents.map((torrent) => row(c, torrent, options))}
  </ol>`;
}

function row(c: WebContext, torrent: TorrentRow, { terms = [], narrow, paths, isOneTitle }: ListOptions): Markup {
  const { infohash, seeders, announces, added, last_seen } = torrent;
  const name = torrent.name.trim() || infohash;
  const found = paths?.found.get(infohash);
  const query = found === undefined ? undefined : paths?.query;
  const href = link(`/torrents/${infohash}`, { q: query?.text, match: query?.match === 'exact' ? 'exact' : '' });
  const isRemoved = c.var.removals.isErasing(infohash);
  return html`<li data-infohash="${infohash}" ${isRemoved && html`class="removed"`}>
    <div>
      <a class="name" href="${href}">${highlight(name, terms)}</a>
      <p class="meta">
        ${!isOneTitle && titleTag(torrent)} ${tags(torrent, narrow)}
        ${sizeAndFiles(torrent).map((fact) => html`<span>${fact}</span>`)}
        ${seeders !== null && html`<span class="seeders">${counted(seeders, 'seeder')}</span>`}
        ${announces > 0 && html`<span>${counted(announces, 'announce')}</span>`}
        <time datetime="${added}" title="Added ${minuteOf(added)}">added ${added.slice(0, 10)}</time>
        <time datetime="${last_seen}" title="Last seen ${minuteOf(last_seen)}">seen ${ageOf(last_seen)}</time>
      </p>
      ${isRemoved && html`<p class="outcome" role="status">Removed. Its rows are still being erased.</p>`}
      ${found && pathList(found, terms)}
      ${found === null && html`<p class="paths"><a href="${href}#files">Look among its files</a></p>`}
    </div>
    <div class="row-actions">
      <a
        class="button icon magnet"
        href="${torrent.magnet}"
        title="Magnet link"
        aria-label="Magnet link of ${plain(name, 80)}"
        >${icon(MAGNET_ICON)}</a
      >
      ${
        c.var.isOwner &&
        html`<button
            class="icon"
            data-removal="remove"
            title="Remove, and keep it out"
            aria-label="Remove ${plain(name, 80)}"
          >
            ${icon(BIN_ICON)}
          </button>
          <button data-removal="undo">Undo</button>`
      }
    </div>
  </li>`;
}

function ageOf(time: string): string {
  const minutes = (Date.now() - Date.parse(time)) / 60_000;
  const [unit, length] = Object.entries(MINUTES_IN).find(([, least]) => minutes >= least) ?? [];
  return unit && length ? `${counted(Math.floor(minutes / length), unit)} ago` : 'just now';
}

function pathList({ count, files }: FoundFiles, terms: string[]): Markup {
  return html`<ul class="paths">
    ${files.map(({ path }) => html`<li>${highlight(path, terms)}</li>`)}
    ${count > files.length && html`<li>and ${counted(count - files.length, 'more file')}</li>`}
  </ul>`;
}

/** What is known of the two. */
export function sizeAndFiles({ size, file_count }: TorrentRow): string[] {
  return [size === null ? 'unknown size' : formatSize(size), ...(file_count ? [counted(file_count, 'file')] : [])];
}
