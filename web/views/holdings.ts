import { html } from 'hono/html';
import { formatSize } from '../../base/quantities.js';
import { objectsOf } from '../../store/connection/text-rows.js';
import type { Summary } from '../summaries.js';
import { age } from './report-parts.js';
import { contentLabel } from './tags.js';
import { counted, link, number, type Markup } from './text.js';

/** What the store holds, with a way into each kind of content. */
export function holdings(summary: Summary | undefined): Markup {
  if (!summary || summary.rows.length === 0)
    return html`<p class="holdings muted">Still counting what this store holds.</p>`;
  const kinds = objectsOf(summary).map(({ content, torrents, bytes }) => ({
    content: String(content),
    torrents: Number(torrents),
    bytes: Number(bytes),
  }));
  const sum = (of: 'torrents' | 'bytes'): number => kinds.reduce((total, kind) => total + kind[of], 0);
  return html`<section class="holdings">
    <div class="heading">
      <h2>
        This store holds ${counted(sum('torrents'), 'torrent')}${sum('bytes') > 0 && ` of ${formatSize(sum('bytes'))}`}
      </h2>
      ${age(summary)}
    </div>
    <ul>
      ${kinds.map(
        ({ content, torrents }) =>
          html`<li>
            <a href="${link('/search', { content })}"
              ><strong>${number(torrents)}</strong> <span class="muted">${contentLabel(content)}</span></a
            >
          </li>`,
      )}
    </ul>
  </section>`;
}
