import { html } from 'hono/html';
import type { TorrentRow } from '../../store/torrents/details.js';
import { findFiles, type FileQuery } from '../../store/torrents/file-finder.js';
import type { WebContext } from '../context.js';
import { fileTree } from './file-tree.js';
import { pager } from './layout.js';
import { pastTheEnd } from './result-pages.js';
import { counted, link, number, termsToMark, type Markup } from './text.js';

const FILES_PER_PAGE = 1000;
const FEW_FILES = 10;

/** A page of the torrent's files that the query means, with a field to find one. */
export async function filesCard(c: WebContext, torrent: TorrentRow, query: FileQuery, offset: number): Promise<Markup> {
  const { infohash, file_count: all } = torrent;
  const card = (content: Markup): Markup =>
    html`<section class="card" id="files">
      <h2>Files</h2>
      ${content}
    </section>`;
  if (!all) return card(html`<p class="muted">It was imported without its files. A crawl that meets it adds them.</p>`);

  const found = await findFiles(c.var.store, [infohash], query, { offset, limit: FILES_PER_PAGE }, c.req.raw.signal);
  const { files = [], count = 0, lacking = 0 } = found.get(infohash) ?? {};
  const [path, isFiltered, end] = [`/torrents/${infohash}`, query.text.trim() !== '', offset + files.length];
  const match = query.match === 'exact' ? 'exact' : '';
  const from = (start: number): string => `${link(path, { q: query.text, match, offset: Math.max(0, start) })}#files`;
  const finder = html`<form class="query finder" action="${path}#files" role="search" autocomplete="off">
    <input
      type="search"
      name="q"
      value="${query.text}"
      aria-label="Find a file"
      placeholder="Find a file"
      spellcheck="false"
    />
    ${match && html`<input type="hidden" name="match" value="${match}" />`}
    <button>Find</button>
  </form>`;
  const status = html`<p class="muted" role="status">
    ${number(count)} of ${counted(all, 'file')}. ${lacking > 0 && 'No file has all the terms, and these have the most.'}
    <a href="${path}#files">Show all</a>
  </p>`;
  const list = html`${fileTree(files, termsToMark(query), files.length === all)}
  ${pager(
    `${number(offset + 1)} to ${number(end)} of ${number(count)}`,
    offset > 0 && from(offset - FILES_PER_PAGE),
    end < count && from(end),
  )}`;
  return card(
    html`${(all > FEW_FILES || isFiltered) && finder} ${isFiltered && status}
    ${count > 0 && (files.length > 0 ? list : pastTheEnd(count, isFiltered ? 'such file' : 'file', from(0)))}`,
  );
}
