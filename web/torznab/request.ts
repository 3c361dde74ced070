// What Sonarr, Radarr and their kin ask, as a search.

import { z } from 'zod';
import { wholeWords } from '../../store/search/best.js';
import { parseTyped, wholeNumber } from '../../store/search/filters.js';
import { usualOrder, type Search } from '../../store/search/search.js';
import { MAX_OFFSET, MAX_PAGE_SIZE } from '../queries.js';
import { categoryCondition, IS_SEASONLESS } from './categories.js';

/** The categories that each function searches when the caller names none. */
export const FUNCTIONS = new Map<string, number[]>(
  Object.entries({ search: [], tvsearch: [5000], movie: [2000], music: [3000], audio: [3000], book: [7000] }),
);

/** Weir knows no ids. Ignoring one would answer with everything, as if it all were that film or show. */
const ID_PARAMETERS = ['imdbid', 'tvdbid', 'tmdbid', 'tvmazeid', 'traktid', 'rid'];
const FIRST_YEAR = 1900;
/** Sonarr asks for anime by its title and the episode's number, of at least two digits. */
const TITLE_AND_NUMBER = /^(.*\S)\s+(?!(?:19|20)\d\d$)(\d{2,4})$/;

const number = wholeNumber(0, 2 ** 31);
const words = z.string().default('');
const parameters = z.object({
  ...{ q: words, artist: words, album: words, author: words, title: words },
  cat: z
    .string()
    .transform((list) => list.split(',').filter(Boolean))
    .pipe(z.array(number))
    .optional(),
  year: wholeNumber(0, 9999).optional(),
  season: z
    .string()
    .trim()
    .transform((text) => text.replace(/^s/i, ''))
    .pipe(wholeNumber(0, 9999))
    .optional(),
  ep: z
    .string()
    .trim()
    .transform((text) => text.replace(/^e/i, ''))
    .pipe(z.string().regex(/^\d{1,4}$|^\d\d?\/\d\d?$/, 'expected a number, or a month and day as 01/31'))
    .optional(),
  limit: number.transform((limit) => Math.min(limit, MAX_PAGE_SIZE)).default(MAX_PAGE_SIZE),
  offset: wholeNumber(0, MAX_OFFSET).default(0),
});

export function searchFor(typed: Record<string, string | undefined>, implied: number[]): Search {
  const {
    q,
    artist,
    album,
    author,
    title,
    cat = implied,
    year,
    season,
    ep,
    limit,
    offset,
  } = parseTyped(parameters, typed);
  const asked = [q, artist, album, author, title].join(' ').trim();
  const [, show = asked, numbered] = (season === undefined && ep === undefined && TITLE_AND_NUMBER.exec(asked)) || [];
  const conditions = [
    cat.length > 0 && categoryCondition(cat),
    !asked && ID_PARAMETERS.some((name) => typed[name]) && '0',
    year && `year = ${year} OR year IS NULL`,
    // The number may as well be the title's, as in "Apollo 13".
    numbered && `has(episodes, ${Number(numbered)}) OR ${wholeWords('name_words', numbered)}`,
    ...(ep?.includes('/') ? [dayCondition(season, ep)] : numberConditions(season, ep)),
  ].filter(Boolean);
  const search = { text: show, match: 'best', files: false, limit, offset } as const;
  return {
    ...search,
    sort: usualOrder(search),
    condition: conditions.map((condition) => `(${condition})`).join(' AND '),
  };
}

/** A daily show is asked for by its date, with the year as the season. */
function dayCondition(year: number | undefined, monthAndDay: string): string {
  const [month, day] = monthAndDay.split('/').map((part) => part.padStart(2, '0'));
  const isAired = `toMonth(aired) = ${Number(month)} AND toDayOfMonth(aired) = ${Number(day)}`;
  const isWritten = wholeWords('name_words', `${year ?? ''}${month}${day}`);
  return `(${isAired}${year === undefined ? '' : ` AND toYear(aired) = ${year}`}) OR ${isWritten}`;
}

function numberConditions(season: number | undefined, episode: string | undefined): string[] {
  const ofSeason = [`has(seasons, ${season})`];
  // A miniseries numbers only its episodes, and Sonarr counts them as season 1.
  if (season === 1) ofSeason.push(IS_SEASONLESS);
  if (season !== undefined && season >= FIRST_YEAR) ofSeason.push(`toYear(aired) = ${season}`);
  return [
    ...(season === undefined ? [] : [ofSeason.join(' OR ')]),
    ...(episode === undefined ? [] : [`has(episodes, ${Number(episode)})`]),
  ];
}
