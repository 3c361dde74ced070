import type { Classification, Content } from '../../protocols/release-names/classify.js';
import { IS_SEASONLESS } from '../../store/search/best.js';

/** Newznab's numbers. A subcategory shares its thousand with its parent. */
export const CATEGORY_NAMES: Record<number, string> = {
  2000: 'Movies',
  2030: 'Movies/SD',
  2040: 'Movies/HD',
  2045: 'Movies/UHD',
  3000: 'Audio',
  3030: 'Audio/Audiobook',
  4000: 'PC',
  5000: 'TV',
  5030: 'TV/SD',
  5040: 'TV/HD',
  5045: 'TV/UHD',
  5070: 'TV/Anime',
  6000: 'XXX',
  7000: 'Books',
  7020: 'Books/EBook',
  7030: 'Books/Comics',
  8000: 'Other',
};
export const IDS = Object.keys(CATEGORY_NAMES).map(Number);
export const parentOf = (id: number): number => id - (id % 1000);

const [MOVIES, AUDIO, TV, ANIME] = [2000, 3000, 5000, 5070];
const ID_OF: Partial<Record<Content, number>> = {
  anime: ANIME,
  music: AUDIO,
  audiobook: 3030,
  software: 4000,
  fake: 4000,
  adult: 6000,
  ebook: 7020,
  comic: 7030,
  other: 8000,
};
/** Lidarr asks for MP3 and Lossless, which Weir doesn't tell apart. */
const MUSIC_IDS = [3010, 3040];
/** What is added to Movies or TV. Any other resolution, and none, is SD. */
const QUALITIES: Record<string, number> = { '4320p': 45, '2160p': 45, '1440p': 40, '1080p': 40, '720p': 40 };
const SD = 30;

/**
 * A release is also where Sonarr and Radarr look for it. Anime is TV if it is numbered, and a film if it has only a
 * year. A show that counts its episodes without seasons is asked for as anime.
 */
export function categoriesOf({ content, resolution, seasons, episodes, year }: Classification): number[] {
  const isNumbered = seasons.length + episodes.length > 0;
  const isTv = content === 'tv' || (content === 'anime' && isNumbered);
  const isMovie = content === 'movie' || (content === 'anime' && !isNumbered && year !== null);
  const quality = QUALITIES[resolution] ?? SD;
  const isSeasonless = content === 'tv' && seasons.length === 0 && episodes.length > 0;
  const ids = [ID_OF[content], isTv && TV + quality, isMovie && MOVIES + quality, isSeasonless && ANIME];
  return ids.filter((id) => typeof id === 'number');
}

/** The same as SQL: whether a row of `_search` is in one of the categories, or in a subcategory of one. */
export function categoryCondition(asked: readonly number[]): string {
  const wanted = IDS.filter((id) => asked.includes(id) || asked.includes(parentOf(id)));
  if (asked.some((id) => MUSIC_IDS.includes(id))) wanted.push(AUDIO);
  const contents = Object.entries(ID_OF).flatMap(([content, id]) =>
    wanted.includes(id) ? [`content = '${content}'`] : [],
  );
  const steps = Object.entries(QUALITIES).map(([resolution, quality]) => `resolution = '${resolution}', ${quality}`);
  const hasQuality = (parent: number): string =>
    `${parent} + multiIf(${steps.join(', ')}, ${SD}) IN (${[0, ...wanted].join()})`;
  const isNumbered = '(notEmpty(seasons) OR notEmpty(episodes))';
  return [
    ...contents,
    ...(wanted.includes(ANIME) ? [`(content = 'tv' AND ${IS_SEASONLESS})`] : []),
    `((content = 'tv' OR content = 'anime' AND ${isNumbered}) AND ${hasQuality(TV)})`,
    `((content = 'movie' OR content = 'anime' AND NOT ${isNumbered} AND year IS NOT NULL) AND ${hasQuality(MOVIES)})`,
  ].join(' OR ');
}
