import { html } from 'hono/html';
import type { Results } from '../../store/search/search.js';
import { MAX_OFFSET } from '../queries.js';
import { empty, pager } from './layout.js';
import { counted, number, type Markup } from './text.js';

/** The way to the pages before and after these results. `from` gives the address of the page that starts at a row. */
export function resultPager(
  { torrents, total, is_total_exact: isExact }: Results,
  { offset, limit }: { offset: number; limit: number },
  from: (offset: number) => string,
): Markup {
  const end = offset + torrents.length;
  const hasMore = end < total || !isExact;
  const previous = offset > 0 && from(Math.max(0, offset - limit));
  return html`${pager(`${number(offset + 1)} to ${number(end)}`, previous, hasMore && end <= MAX_OFFSET && from(end))}
  ${hasMore && end > MAX_OFFSET && html`<p class="notice" role="status">More torrents match. ${PAGES_END}</p>`}`;
}

const PAGES_END = `Pages start no further than ${number(MAX_OFFSET)} rows in, so add a filter or change the order to see the rest.`;

export function pastTheEnd(count: number, noun: string, firstPage: string): Markup {
  const cause = `There ${count === 1 ? 'is' : 'are'} only ${counted(count, noun)}.`;
  return empty('Past the last page', html`${cause} <a href="${firstPage}">Go to the first page</a>`);
}

export function pastTheLimit(firstPage: string): Markup {
  return empty('Past the last page', html`${PAGES_END} <a href="${firstPage}">Go to the first page</a>`);
}
