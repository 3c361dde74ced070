// What Sonarr, Radarr and their kin ask, as a search.

import { z } from 'zod';
import { readId, type Catalogue } from '../../protocols/dumps/catalogue-fields.js';
import { FormatError } from '../../protocols/format-error.js';
import { REISSUE } from '../../protocols/release-names/title.js';
import type { Connection } from '../../store/connection/connection.js';
import { hasSeason, wholeWords } from '../../store/search/best.js';
import { idCondition } from '../../store/search/catalogue-ids.js';
import { numberAfter, parseTyped, SEASON_LABEL, wholeNumber } from '../../store/search/filters.js';
import { usualOrder, type Search } from '../../store/search/search.js';
import { flag, MAX_OFFSET, MAX_PAGE_SIZE } from '../queries.js';
import { categoryCondition } from './categories.js';
import { IS_NOT_DEAD } from './swarms.js';

/** The categories that each function searches when the caller names none. */
export const FUNCTIONS = new Map<string, number[]>(
  Object.entries({ search: [], tvsearch: [5000], movie: [2000], music: [3000], audio: [3000], book: [7000] }),
);

/** Ignoring an id that no torrent has would answer with everything, as if it all were that film or show. */
const ID_PARAMETERS = ['imdbid', 'tvdbid', 'tmdbid', 'tvmazeid', 'traktid', 'rid'];
const FIRST_YEAR = 1900;
/** Sonarr asks for anime by its title and the episode's number, of at least two digits. With an id, by the number alone. */
const TITLE_AND_NUMBER = /^(?:(.*\S)\s+)?(?!(?:19|20)\d\d$)(\d{2,4})$/;

const number = wholeNumber(0, 2 ** 31);
const words = z.string().default('');
const id = (catalogue: Catalogue): z.ZodType<string | undefined, string | undefined> =>
  z
    .string()
    .transform((text, context) => {
      try {
        return readId(catalogue, text);
      } catch (error) {
        if (!(error instanceof FormatError)) throw error;
        context.addIssue(error.message);
        return z.NEVER;
      }
    })
    .optional();
const parameters = z.object({
  ...{ imdbid: id('imdb'), tmdbid: id('tmdb'), tvdbid: id('tvdb') },
  alive: flag,
  ...{ q: words, artist: words, album: words, author: words, title: words },
  cat: z
    .string()
    .transform((list) => list.split(',').filter(Boolean))
    .pipe(z.array(number))
    .optional(),
  year: wholeNumber(0, 9999).optional(),
  season: numberAfter(SEASON_LABEL).optional(),
  ep: z
    .string()
    .trim()
    .transform((text) => text.replace(/^e/i, ''))
    .pipe(z.string().regex(/^\d{1,4}$|^\d\d?\/\d\d?$/, 'expected a number, or a month and day as 01/31'))
    .optional(),
  limit: number.transform((limit) => Math.min(limit, MAX_PAGE_SIZE)).default(MAX_PAGE_SIZE),
  offset: wholeNumber(0, MAX_OFFSET).default(0),
});

export async function searchFor(
  connection: Connection,
  typed: Record<string, string | undefined>,
  implied: number[],
): Promise<Search> {
  const { cat = implied, year, season, ep, alive, limit, offset, ...named } = parseTyped(parameters, typed);
  const byId = await idCondition(connection, { imdb: named.imdbid, tmdb: named.tmdbid, tvdb: named.tvdbid });
  const asked = [named.q, named.artist, named.album, named.author, named.title].join(' ').trim();
  const [, before = '', last] = (season === undefined && ep === undefined && TITLE_AND_NUMBER.exec(asked)) || [];
  const [show, numbered] = last && (before || byId) ? [before, last] : [asked];
  const conditions = [
    cat.length > 0 && categoryCondition(cat),
    byId ?? (!asked && ID_PARAMETERS.some((name) => typed[name]) && '0'),
    alive && IS_NOT_DEAD,
    year && yearCondition(year),
    // The number may as well be the title's, as in "Apollo 13".
    numbered && `has(episodes, ${Number(numbered)}) OR ${wholeWords('name_words', numbered)}`,
    ...(ep?.includes('/') ? [dayCondition(season, ep)] : numberConditions(season, ep)),
  ].filter(Boolean);
  const search = { text: show, match: 'best', files: false, limit, offset } as const;
  return {
    ...search,
    sort: byId ? 'best' : usualOrder(search),
    condition: conditions.map((condition) => `(${condition})`).join(' AND '),
  };
}

/** Lidarr asks for the year in which an album first came out, which a reissue's name may lack. */
function yearCondition(year: number): string {
  return `year = ${year} OR year IS NULL OR content = 'music' AND year > ${year} AND match(name_text, '${REISSUE}')`;
}

/** A daily show is asked for by its date, with the year as the season. */
function dayCondition(year: number | undefined, monthAndDay: string): string {
  const [month, day] = monthAndDay.split('/').map((part) => part.padStart(2, '0'));
  const isAired = `toMonth(aired) = ${Number(month)} AND toDayOfMonth(aired) = ${Number(day)}`;
  const isWritten = wholeWords('name_words', `${year ?? ''}${month}${day}`);
  return `(${isAired}${year === undefined ? '' : ` AND toYear(aired) = ${year}`}) OR ${isWritten}`;
}

function numberConditions(season: number | undefined, episode: string | undefined): string[] {
  const ofSeason = [hasSeason(season ?? 0)];
  if (season !== undefined && season >= FIRST_YEAR) ofSeason.push(`toYear(aired) = ${season}`);
  return [
    ...(season === undefined ? [] : [ofSeason.join(' OR ')]),
    ...(episode === undefined ? [] : [`has(episodes, ${Number(episode)})`]),
  ];
}
