import { html } from 'hono/html';
import { formatSize } from '../../base/quantities.js';
import type { TorrentFile } from '../../store/torrents/details.js';
import { counted, highlight, type Markup } from './text.js';

interface Folder {
  folders: Map<string, Folder>;
  files: TorrentFile[];
  size: number;
  count: number;
}

/** Deeper folders stay part of the file's name. */
const DEEPEST = 10;
const MOST_FILES_UNFOLDED = 40;

const newFolder = (): Folder => ({ folders: new Map(), files: [], size: 0, count: 0 });

/** Files are drawn in the order given. Folders show their totals only if `isWhole`, since part of the files would give wrong ones. */
export function fileTree(files: readonly TorrentFile[], terms: string[], isWhole: boolean): Markup {
  const root = newFolder();
  for (const { path, size } of files) {
    const parts = path.split('/');
    let folder = root;
    for (const name of parts.splice(0, Math.min(DEEPEST, parts.length - 1))) {
      const inner = folder.folders.get(name) ?? newFolder();
      folder.folders.set(name, inner);
      folder = inner;
      folder.size += size;
      folder.count++;
    }
    folder.files.push({ path: parts.join('/'), size });
  }

  const draw = (folder: Folder): Markup => {
    const folders = [...folder.folders].map(([name, inner]) => {
      const isOpen = files.length <= MOST_FILES_UNFOLDED || terms.length > 0 || folder.folders.size === 1;
      const totals =
        isWhole && html`<span class="value">${counted(inner.count, 'file')}, ${formatSize(inner.size)}</span>`;
      return html`<li>
        <details ${isOpen && 'open'}>
          <summary>${highlight(name, terms)}${totals}</summary>
          ${draw(inner)}
        </details>
      </li>`;
    });
    const leaves = folder.files.map(
      ({ path, size }) =>
        html`<li class="file">${highlight(path, terms)}<span class="value">${formatSize(size)}</span></li>`,
    );
    return html`<ul>
      ${folders}${leaves}
    </ul>`;
  };
  return html`<div class="tree">${draw(root)}</div>`;
}
