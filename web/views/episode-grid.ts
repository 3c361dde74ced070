import { html } from 'hono/html';
import { MOST_EPISODES, MOST_SEASONS, type Season } from '../../store/browse/titles.js';
import { counted, number, type Markup } from './text.js';

export interface Place {
  season?: number | undefined;
  episode?: number | undefined;
}

/** A longer gap is one cell, or a single episode 1,000 would fill the page. */
const LONGEST_SPELT_OUT = 12;
/** Seasons from here on are years, so nothing is missing before the first. */
const FIRST_YEAR = 1900;

/** A row for each season and a cell for each episode, up to the last one that is stored. */
export function episodeGrid(seasons: readonly Season[], chosen: Place, linkTo: (place: Place) => string): Markup {
  const rows = seasons.slice(0, MOST_SEASONS).map((one, at) => {
    const before = seasons[at - 1]?.season ?? 0;
    const { season } = one;
    const isAfterGap = season !== null && season > before + 1 && season >= FIRST_YEAR === before >= FIRST_YEAR;
    return html`${isAfterGap && missingSeasons(before + 1, season - 1)}${seasonRow(one, chosen, linkTo)}`;
  });
  const isCut = seasons.length > MOST_SEASONS || seasons.some(({ episodes }) => episodes.length > MOST_EPISODES);
  return html`<section class="card episodes" aria-label="Seasons and episodes">
    ${rows}
    <p class="legend muted">
      <span><span class="cell stored"></span> Stored</span>
      ${seasons.some(({ packs }) => packs > 0) && html`<span><span class="cell packed"></span> Only as a whole season</span>`}
      <span><span class="cell missing"></span> Missing</span>
      <span>Weir can't know of episodes after the last one that it has.</span>
      ${isCut && html`<span>Only the first ${MOST_SEASONS} seasons and ${number(MOST_EPISODES)} episodes of each are shown.</span>`}
    </p>
  </section>`;
}

const range = (first: number, last: number): string => (first === last ? String(first) : `${first}–${last}`);

function missingSeasons(first: number, last: number): Markup {
  return html`<div class="season">
    <span class="muted">${first === last ? 'Season' : 'Seasons'} ${range(first, last)}</span>
    <ul>
      <li><span class="cell missing">Missing</span></li>
    </ul>
  </div>`;
}

function seasonRow(
  { season: given, packs, episodes }: Season,
  chosen: Place,
  linkTo: (place: Place) => string,
): Markup {
  const season = given ?? undefined;
  const label = season === undefined ? 'Episodes' : season === 0 ? 'Specials' : `Season ${season}`;
  const cell = (kind: string, text: string, meaning: string, place?: Place): Markup => {
    if (!place)
      return html`<li>
        <span class="cell ${kind}" role="img" title="${meaning}" aria-label="${meaning}">${text}</span>
      </li>`;
    const isChosen = place.episode !== undefined && place.season === chosen.season && place.episode === chosen.episode;
    return html`<li>
      <a
        class="cell ${kind}"
        href="${linkTo(place)}"
        title="${meaning}"
        aria-label="${meaning}"
        aria-current="${String(isChosen)}"
        >${text}</a
      >
    </li>`;
  };
  const nameOf = (text: string): string => (season === undefined ? `Episode ${text}` : `${label}, episode ${text}`);
  const gap = (first: number, last: number): Markup => {
    const text = range(first, last);
    return packs > 0
      ? cell('packed', text, `${nameOf(text)}: only as a whole season`, { season, episode: first })
      : cell('missing', text, `${nameOf(text)}: missing`);
  };

  const cells: Markup[] = [];
  let next = 1;
  for (const [episode, releases] of episodes.slice(0, MOST_EPISODES)) {
    if (episode - next > LONGEST_SPELT_OUT) cells.push(gap(next, episode - 1));
    else for (; next < episode; next++) cells.push(gap(next, next));
    const text = String(episode);
    cells.push(cell('stored', text, `${nameOf(text)}: ${counted(releases, 'release')}`, { season, episode }));
    next = episode + 1;
  }
  if (packs > 0)
    cells.push(cell('stored', 'Whole season', `${label}, whole: ${counted(packs, 'release')}`, { season }));
  const isChosen = chosen.season === season && chosen.episode === undefined;
  return html`<div class="season">
    ${season === undefined ? html`<span>${label}</span>` : html`<a href="${linkTo({ season })}" aria-current="${String(isChosen)}">${label}</a>`}
    <ul>
      ${cells}
    </ul>
  </div>`;
}
