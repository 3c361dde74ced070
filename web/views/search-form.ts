import { html } from 'hono/html';
import { CATEGORIES } from '../../store/classify.js';
import type { Markup } from './text.js';

const FIELDS = {
  min_size: ['Size from', '700MB'],
  max_size: ['Size up to', '4GiB'],
  since: ['Added since', '2026-01-31 or 7d'],
  until: ['Added until', '2026-12-31'],
  season: ['Season', '1'],
  episode: ['Episode', '2'],
  exclude: ['Without', 'sample trailer'],
  regex: ['Regular expression', '^debian-\\d+'],
};

/** `values` are the URL's parameters, as they were typed. */
export function searchForm(values: Record<string, string | undefined>, isFocused = false): Markup {
  const { q = '', sort = '', category = '', files = '' } = values;
  const inputs = Object.entries(FIELDS).map(
    ([name, [label, example]]) =>
      html`<label>${label}<input name="${name}" value="${values[name]}" placeholder="${example}" /></label>`,
  );
  const option = (value: string, label: string, chosen: string): Markup =>
    html`<option value="${value}" ${value === chosen.toLowerCase() && 'selected'}>${label}</option>`;
  const categories = [...new Set([...CATEGORIES, category.toLowerCase()])].filter(Boolean);
  return html`<form class="search" action="/search" role="search">
    <div class="query">
      <input
        type="search"
        name="q"
        value="${q}"
        aria-label="Search"
        placeholder="Name, hash or magnet link"
        autocomplete="off"
        spellcheck="false"
        ${isFocused && 'autofocus'}
      />
      <button class="primary">Search</button>
    </div>
    <div class="choices">
      <select name="category" aria-label="Category">
        ${option('', 'All categories', category)}
        ${categories.map((name) => option(name, name.charAt(0).toUpperCase() + name.slice(1), category))}
      </select>
      <select name="sort" aria-label="Order">
        ${option('', 'Newest first', sort)} ${option('announces', 'Most announced', sort)}
        ${option('size', 'Largest first', sort)}
      </select>
      <label
        ><input type="checkbox" name="files" value="1" ${/^(1|true)$/i.test(files) && 'checked'} /> In file paths
        too</label
      >
    </div>
    <details ${Object.keys(FIELDS).some((name) => values[name]) && 'open'}>
      <summary>More filters</summary>
      <div class="fields">${inputs}</div>
    </details>
  </form>`;
}
