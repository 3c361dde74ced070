// Which releases belong to one film or series, and which of its episodes the store has.

import { selectRows, type Connection } from '../connection/connection.js';
import type { Filters } from '../search/filters.js';
import { foldedWords } from '../search/fold.js';
import type { TorrentRow } from '../torrents/rows.js';
import { newestMatches } from './newest-matches.js';

export const TITLE_KINDS = ['film', 'series'] as const;

export interface Title {
  kind: (typeof TITLE_KINDS)[number];
  /** Folded, so that every spelling of it is the same title. */
  words: string[];
  /** Tells a remake from the original. */
  year?: number | undefined;
}

export interface TitleYear {
  year: number | null;
  releases: number;
  /** The most common spelling. */
  spelling: string;
  is_cut: boolean;
}

export interface Season {
  /** Null for episodes that are numbered without a season, as those of anime often are. */
  season: number | null;
  /** Releases of the whole season, which don't say what episodes it has. */
  packs: number;
  /** Each episode that a release names, in order, with the number of such releases. */
  episodes: [episode: number, releases: number][];
}

export const MOST_SEASONS = 100;
export const MOST_EPISODES = 2000;

/** The episodes of a release with several seasons can't be told to a season. */
const IS_PACK = '(empty(episodes) OR length(seasons) > 1)';
const IS_NUMBERED = '(notEmpty(seasons) OR notEmpty(episodes))';
const KIND_CONDITIONS: Record<Title['kind'], string> = {
  film: `(content = 'movie' OR content = 'anime' AND NOT ${IS_NUMBERED})`,
  series: `content IN ('tv', 'anime')`,
};

/** The film or series that a torrent is a release of, if it is one. */
export function titleOf({ content, title, year, aired, seasons, episodes }: TorrentRow): Title | undefined {
  const words = foldedWords(title);
  if (words.length === 0 || !['movie', 'tv', 'anime'].includes(content)) return undefined;
  const isFilm =
    content === 'movie' || (content === 'anime' && seasons.length + episodes.length === 0 && year !== null);
  // A daily show's year is that of the episode.
  return { kind: isFilm ? 'film' : 'series', words, year: aired ? undefined : (year ?? undefined) };
}

/** The filters that find a title's releases. With an episode, the packs of its season are among them. */
export function releasesOf({ kind, words, year }: Title, season?: number, episode?: number): Filters {
  const conditions = [KIND_CONDITIONS[kind]];
  if (season !== undefined) conditions.push(`has(seasons, ${season})`);
  if (episode !== undefined) {
    const named = `has(episodes, ${episode})`;
    conditions.push(season === undefined ? `empty(seasons) AND ${named}` : `(${named} OR ${IS_PACK})`);
  }
  return {
    text: '',
    files: false,
    title: `"${words.join(' ')}"`,
    year: year === undefined ? undefined : [year, year],
    condition: conditions.join(' AND '),
  };
}

/** The years that releases of this title give, in order, whatever its own. */
export function yearsOf(connection: Connection, title: Title): Promise<TitleYear[]> {
  return selectRows(connection, {
    sql: `SELECT year, count() AS releases, topK(1)(title)[1] AS spelling, is_cut
          FROM (${newestMatches(releasesOf({ ...title, year: undefined }), 'year, title')}) GROUP BY ALL ORDER BY year`,
  });
}

/** The first seasons of a series, each with its first episodes. It gives one more of each than the bound, if it can. */
export function seasonsOf(connection: Connection, filters: Filters): Promise<Season[]> {
  return selectRows(connection, {
    sql: `SELECT season, packs, arraySlice(arrayZip(counts.1, counts.2), 1, ${MOST_EPISODES + 1}) AS episodes FROM (
            SELECT season, countIf(is_pack) AS packs, sumMap(named, arrayMap(one -> toUInt64(1), named)) AS counts FROM (
              SELECT arrayJoin(emptyArrayToSingle(CAST(arraySlice(seasons, 1, ${MOST_SEASONS + 1}), 'Array(Nullable(UInt16))'))) AS season,
                notEmpty(seasons) AND ${IS_PACK} AS is_pack, if(is_pack, [], episodes) AS named
              FROM (${newestMatches(filters, 'seasons, episodes')}) WHERE ${IS_NUMBERED})
            GROUP BY season)
          ORDER BY season NULLS FIRST LIMIT ${MOST_SEASONS + 1}`,
  });
}
