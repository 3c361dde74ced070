import { html } from 'hono/html';
import { CATEGORIES, CONTENTS } from '../../protocols/release-names/classify.js';
import type { Markup } from './text.js';

const FIELDS: Record<string, [label: string, example: string]> = {
  title: ['Title', 'big buck bunny'],
  year: ['Year', '2009 or 2000-2009'],
  resolution: ['Resolution', '1080p, 4k'],
  codec: ['Codec', 'x264, hevc'],
  season: ['Season', '1'],
  episode: ['Episode', '2'],
  min_size: ['Size from', '700MB'],
  max_size: ['Size up to', '4GiB'],
  since: ['Added since', '2026-01-31 or 7d'],
  until: ['Added until', '2026-12-31'],
  seen_since: ['Seen since', '2026-01-31 or 2w'],
  seen_until: ['Seen until', '2026-12-31'],
  min_seeders: ['Seeders at least', '1'],
  field: ['Field', 'imdb=tt1254207 or tags=hd'],
  exclude: ['Without', 'sample trailer'],
  regex: ['Regular expression', '^debian-\\d+'],
};
const LISTS: Record<string, string> = { content: 'Content', category: 'Category', sort: 'Order', match: 'Matching' };
const ORDERS = { announces: 'Most announced', seeders: 'Most seeders', seen: 'Last seen first', size: 'Largest first' };

export const labelOf = (field: string): string => FIELDS[field]?.[0] ?? LISTS[field] ?? field;

const capitalised = (word: string): string => (word === 'tv' ? 'TV' : word.charAt(0).toUpperCase() + word.slice(1));
const named = (words: readonly string[]): Record<string, string> =>
  Object.fromEntries(words.map((word) => [word, capitalised(word)]));

/** `values` are the URL's parameters, as they were typed. `wrongField` is the one that the page's alert is about. */
export function searchForm(values: Record<string, string | undefined>, isFocused = false, wrongField?: string): Markup {
  const { q = '', files = '', limit } = values;
  // An address with terms but no `match` is searched exactly, and the form shows that.
  const match = values.match?.trim().toLowerCase() || (q.trim() ? 'exact' : 'best');
  const marks = (name: string): Markup | false =>
    name === wrongField && html`aria-invalid="true" aria-describedby="problem"`;
  const inputs = Object.entries(FIELDS).map(
    ([name, [label, example]]) =>
      html`<label
        >${label}<input name="${name}" value="${values[name]}" placeholder="${example}" ${marks(name)}
      /></label>`,
  );
  /** A value that the list lacks, such as several categories, is added to it, so that the next search keeps it. */
  const list = (name: string, labels: Record<string, string>, typed = values[name]): Markup => {
    const chosen = typed?.trim().toLowerCase() ?? '';
    const options = Object.entries({ ...labels, ...(!Object.hasOwn(labels, chosen) && named([chosen])) }).map(
      ([value, label]) => html`<option value="${value}" ${value === chosen && 'selected'}>${label}</option>`,
    );
    return html`<select name="${name}" aria-label="${labelOf(name)}" ${marks(name)}>
      ${options}
    </select>`;
  };
  return html`<form class="search" action="/search" role="search" autocomplete="off">
    <div class="query">
      <input
        type="search"
        name="q"
        value="${q}"
        aria-label="Search"
        placeholder="Name, hash or magnet link"
        spellcheck="false"
        ${marks('q')}
        ${isFocused && 'autofocus'}
      />
      <button class="primary">Search</button>
    </div>
    <div class="choices">
      ${list('content', { '': 'Any content', ...named(CONTENTS) })}
      ${list('category', { '': 'Any kind of file', ...named(CATEGORIES) })}
      ${list('sort', { '': 'Usual order', best: 'Best first', newest: 'Newest first', ...ORDERS })}
      ${list('match', { best: 'Best match', exact: 'Exact substrings' }, match)}
      <label
        ><input type="checkbox" name="files" value="1" ${/^(1|true)$/i.test(files) && 'checked'} /> In file paths
        too</label
      >
    </div>
    <details ${Object.keys(FIELDS).some((name) => values[name]) && 'open'}>
      <summary>More filters</summary>
      <div class="fields">${inputs}</div>
    </details>
    ${limit && wrongField !== 'limit' && html`<input type="hidden" name="limit" value="${limit}" />`}
  </form>`;
}
