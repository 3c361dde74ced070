import { html } from 'hono/html';
import { CATEGORIES, CONTENTS } from '../../protocols/release-names/classify.js';
import { contentLabel, type Narrow } from './tags.js';
import { highlight, plain, type Markup } from './text.js';

/** A URL's search parameters, as they were typed. */
export type TypedSearch = Record<string, string | undefined>;

export interface Mistake {
  field: string;
  message: string;
}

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
  exclude: ['Without', 'sample, trailer'],
  regex: ['Regular expression', '^debian-\\d+'],
};
const LISTS: Record<string, string> = { content: 'Content', category: 'Category', sort: 'Order', match: 'Matching' };
const ORDERS = {
  announces: 'Most announced',
  seeders: 'Most seeders',
  seen: 'Last seen first',
  size: 'Largest first',
  episode: 'By episode',
};
const LONGEST_CHIP = 60;

export const labelOf = (field: string): string => FIELDS[field]?.[0] ?? LISTS[field] ?? field;

const named = (words: readonly string[]): Record<string, string> =>
  Object.fromEntries(words.map((word) => [word, contentLabel(word)]));

const isChecked = (value = ''): boolean => /^(1|true)$/i.test(value.trim());

/** The filters that are set, each a link that clears it. They let the form stay folded, and the results in view. */
export function activeFilters(values: TypedSearch, narrow: Narrow): Markup | false {
  const chip = (name: string, text: Markup | string): Markup =>
    html`<a class="clears" href="${narrow({ [name]: '' })}" title="Clear this filter">${text}</a>`;
  const chips = ['content', 'category', ...Object.keys(FIELDS)].flatMap((name) => {
    const value = values[name]?.trim();
    return value ? chip(name, html`${labelOf(name)}: ${highlight(plain(value, LONGEST_CHIP))}`) : [];
  });
  if (isChecked(values.files)) chips.push(chip('files', 'With file paths'));
  return chips.length > 0 && html`<nav class="chips" aria-label="Filters in use">${chips}</nav>`;
}

export function searchForm(
  values: TypedSearch,
  { isFocused = false, mistake }: { isFocused?: boolean; mistake?: Mistake | undefined },
): Markup {
  const { q = '', files, limit } = values;
  const wrongField = mistake?.field;
  const match = values.match
    ?.trim()
    .toLowerCase()
    .replace(/^best$/, '');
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
    ${mistake && html`<p class="alert" id="problem" role="alert">${plain(mistake.message)}</p>`}
    <div class="choices">
      ${list('content', { '': 'Any content', ...named(CONTENTS) })}
      ${list('category', { '': 'Any kind of file', ...named(CATEGORIES) })}
      ${list('sort', { '': 'Usual order', best: 'Best first', newest: 'Newest first', ...ORDERS })}
      ${list('match', { '': 'Best match', exact: 'Exact substrings' }, match)}
      <label><input type="checkbox" name="files" value="1" ${isChecked(files) && 'checked'} /> In file paths too</label>
    </div>
    <details ${wrongField !== undefined && wrongField !== 'q' && 'open'}>
      <summary>More filters</summary>
      <div class="fields">${inputs}</div>
    </details>
    ${limit && wrongField !== 'limit' && html`<input type="hidden" name="limit" value="${limit}" />`}
  </form>`;
}
