import { html } from 'hono/html';
import type { Facet, FacetName } from '../../store/browse/facets.js';
import type { Filters } from '../../store/search/filters.js';
import { labelOf } from './search-form.js';
import { contentLabel, type Narrow } from './tags.js';
import { number, type Markup } from './text.js';

/** Of more values, the rest are folded away. */
const UNFOLDED = 11;

/** Each count is a link that sets its filter, or clears it if it is set. */
export function facetLists(facets: readonly Facet[], filters: Filters, narrow: Narrow): Markup | false {
  const lists = facets.flatMap((facet) => (facet.counts.size > 0 ? facetList(facet, filters, narrow) : []));
  const cutAt = facets.find((facet) => facet.cutAt)?.cutAt;
  return (
    lists.length > 0 &&
    html`<aside class="facets" id="facets" aria-label="Narrow down">
      ${lists} ${cutAt && html`<p class="muted">+ counts only the newest ${number(cutAt)} matches.</p>`}
    </aside>`
  );
}

function facetList({ name, counts, cutAt }: Facet, filters: Filters, narrow: Narrow): Markup {
  const chosen = chosenValues(name, filters);
  const sorted = [...counts].sort(([a, ofA], [b, ofB]) =>
    name === 'content' ? ofB - ofA || a.localeCompare(b) : parseInt(b) - parseInt(a),
  );
  const items = sorted.map(([value, count]) => {
    const isChosen = chosen.includes(value);
    const href = narrow({ [name]: isChosen ? chosen.filter((other) => other !== value).join() : value });
    return html`<li>
      <a href="${href}" aria-current="${String(isChosen)}"
        ><span>${contentLabel(value)}</span> <span class="value">${number(count)}${cutAt && '+'}</span></a
      >
    </li>`;
  });
  const isChosenFolded = sorted.slice(UNFOLDED).some(([value]) => chosen.includes(value));
  return html`<section data-facet="${name}">
    <h3>${labelOf(name)}</h3>
    <ul>
      ${items.slice(0, UNFOLDED)}
    </ul>
    ${
      items.length > UNFOLDED &&
      html`<details ${isChosenFolded && 'open'}>
        <summary>${number(items.length - UNFOLDED)} more</summary>
        <ul>
          ${items.slice(UNFOLDED)}
        </ul>
      </details>`
    }
  </section>`;
}

function chosenValues(name: FacetName, filters: Filters): readonly string[] {
  if (name !== 'year') return filters[name] ?? [];
  const [first, last] = filters.year ?? [];
  return first !== undefined && first === last ? [String(first)] : [];
}
