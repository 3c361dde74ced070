import { html } from 'hono/html';
import { HTTPException } from 'hono/http-exception';
import { z } from 'zod';
import { countFacets } from '../../store/browse/facets.js';
import { MOST_COUNTED } from '../../store/browse/newest-matches.js';
import { releasesOf, seasonsOf, TITLE_KINDS, yearsOf, type Title, type TitleYear } from '../../store/browse/titles.js';
import { parseTyped, typedFilters, wholeNumber } from '../../store/search/filters.js';
import { foldedWords } from '../../store/search/fold.js';
import type { Search } from '../../store/search/search.js';
import type { WebContext } from '../context.js';
import { MAX_OFFSET, MAX_PAGE_SIZE, resultsFor } from '../queries.js';
import { episodeGrid, type Place } from '../views/episode-grid.js';
import { facetLists } from '../views/facets.js';
import { empty, page } from '../views/layout.js';
import { pastTheEnd, resultPager } from '../views/result-pages.js';
import { titleLink } from '../views/tags.js';
import { counted, highlight, link, number, type Markup } from '../views/text.js';
import { torrentList } from '../views/torrent-list.js';

const { season, episode, resolution } = typedFilters.shape;
const parameters = z.object({
  ...{ season, episode, resolution },
  year: wholeNumber(1, 9999).optional(),
  offset: wholeNumber(0, MAX_OFFSET).default(0),
});
type Asked = z.infer<typeof parameters>;

const total = (years: readonly TitleYear[]): number => years.reduce((sum, { releases }) => sum + releases, 0);

export async function titlePage(c: WebContext): Promise<Response> {
  const asked = parseTyped(parameters, c.req.query());
  const kind = TITLE_KINDS.find((one) => one === c.req.param('kind'));
  const words = foldedWords(c.req.param('words') ?? '');
  const years = kind && words.length > 0 ? await yearsOf(c.var.store, { kind, words }) : [];
  const dated = years.filter(({ year }) => year !== null);
  // While no other year is known, the releases that give none are of the same title.
  const isOnlyYear = dated.length === 1 && dated[0]?.year === asked.year;
  const year = isOnlyYear ? undefined : asked.year;
  const own = years.filter((one) => year === undefined || one.year === year);
  const [usual] = own.toSorted((a, b) => b.releases - a.releases);
  if (!kind || !usual) throw new HTTPException(404, { message: 'No stored torrent is a release of this title.' });

  const title = { kind, words, year };
  const [seasons, releases] = await Promise.all([
    kind === 'series' ? seasonsOf(c.var.store, { ...releasesOf(title), resolution: asked.resolution }) : [],
    releaseList(c, title, asked),
  ]);
  const shownYear = year ?? (dated.length === 1 ? dated[0]?.year : undefined);
  const name = shownYear ? `${usual.spelling} (${shownYear})` : usual.spelling;
  const linkTo = (place: Place): string =>
    `${titleLink(title, { ...place, resolution: asked.resolution?.join() })}#releases`;
  const body = html`<h1>${highlight(name)}</h1>
    <p class="lead">
      ${kind === 'film' ? 'Film' : 'Series'}, ${usual.is_cut && 'over '}${counted(total(own), 'release')}.
      ${usual.is_cut && `Counts and the grid are of the newest ${number(MOST_COUNTED)}.`}
      <a href="${link('/search', { q: usual.spelling })}">Search for this name</a>
    </p>
    ${dated.length > 1 && yearTabs(title, years)} ${seasons.length > 0 && episodeGrid(seasons, asked, linkTo)}
    ${releases}`;
  return page(c, { title: name, section: 'Search' }, body);
}

function yearTabs(title: Title, years: readonly TitleYear[]): Markup {
  const tab = (label: string, year: number | undefined, releases: number): Markup =>
    html`<a href="${titleLink({ ...title, year })}" aria-current="${String(year === title.year)}"
      >${label} <span class="muted">${number(releases)}</span></a
    >`;
  return html`<nav class="chips" aria-label="Years">
    ${tab('All years', undefined, total(years))}
    ${years.map(({ year, releases }) => year !== null && tab(String(year), year, releases))}
  </nav>`;
}

async function releaseList(
  c: WebContext,
  title: Title,
  { season, episode, resolution, offset }: Asked,
): Promise<Markup> {
  const filters = { ...releasesOf(title, season, episode), resolution };
  const search = {
    ...filters,
    sort: title.kind === 'series' ? 'episode' : 'best',
    limit: MAX_PAGE_SIZE,
    offset,
  } satisfies Search;
  const [results, facets] = await Promise.all([
    resultsFor(c, search),
    countFacets(c.var.store, filters, ['resolution']),
  ]);
  const changed = (values: Record<string, string | number | undefined>): string =>
    `${titleLink(title, { season, episode, resolution: resolution?.join(), ...values })}#releases`;
  const showAll = html`<a href="${titleLink(title)}">Show all releases</a>`;
  if (results.torrents.length === 0) {
    return html`<div id="releases">
      ${results.total > 0 ? pastTheEnd(results.total, 'release', changed({})) : empty('No such release', showAll)}
    </div>`;
  }
  const part = [season !== undefined && `season ${season}`, episode !== undefined && `episode ${episode}`].filter(
    Boolean,
  );
  return html`<div class="with-facets" id="releases">
    <div>
      <div class="heading">
        <h2>
          ${!results.is_total_exact && 'Over '}${counted(results.total, 'release')}${part.length > 0 && ` of ${part.join(', ')}`}
        </h2>
        ${(part.length > 0 || resolution !== undefined) && showAll}
      </div>
      ${torrentList(c, results.torrents, { isOneTitle: true, narrow: (values) => (values.resolution ? changed(values) : link('/search', values)) })}
      ${resultPager(results, search, (start) => changed({ offset: start || undefined }))}
    </div>
    ${facetLists(facets, filters, changed)}
  </div>`;
}
