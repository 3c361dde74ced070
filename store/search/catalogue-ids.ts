// Finds releases by an id of IMDb, TMDB or TVDB. Few torrents have one, so it stands for all releases of their title.

import { CATALOGUES, type Catalogue } from '../../protocols/dumps/catalogue-fields.js';
import { selectRows, type Connection } from '../connection/connection.js';
import { latestTorrents } from '../torrents/rows.js';
import { conditionOf } from './conditions.js';
import { anyOf, quoted } from './index-conditions.js';

export type Ids = Partial<Record<Catalogue, string | undefined>>;

interface Title {
  title: string;
  year: number | null;
  isSeries: boolean;
}

/** An id's torrents that are looked at, and the most frequent ways in which they give the title. */
const [MOST_TORRENTS, MOST_TITLES] = [1000, 20];
const IS_SERIES = '(notEmpty(seasons) OR notEmpty(episodes) OR aired IS NOT NULL)';

/** The catalogues of which some torrent has an id. */
export async function knownCatalogues(connection: Connection): Promise<Catalogue[]> {
  const sql = CATALOGUES.map(
    (name) => `(SELECT name FROM _fields FINAL WHERE name = '${name}' AND value != '' LIMIT 1)`,
  ).join(' UNION ALL ');
  const rows = await selectRows<{ name: string }>(connection, { sql, interactive: true });
  return CATALOGUES.filter((catalogue) => rows.some(({ name }) => name === catalogue));
}

/** A condition on `_search` for the releases of what the ids name, or nothing if no torrent has one of them. */
export async function idCondition(connection: Connection, ids: Ids): Promise<string | undefined> {
  const given = CATALOGUES.flatMap((name) => (ids[name] ? [[quoted(name), quoted(ids[name])]] : []));
  if (given.length === 0) return undefined;
  const isGiven = anyOf(given.map(([name, id]) => `name = ${name} AND value = ${id}`));
  const marked = `SELECT infohash FROM _fields FINAL WHERE ${isGiven}`;
  const titles = await selectRows<Title>(connection, {
    sql: `SELECT title, year, ${IS_SERIES} AS isSeries FROM (
            ${latestTorrents('title, year, seasons, episodes, aired', `${marked} ORDER BY infohash LIMIT ${MOST_TORRENTS}`)})
          GROUP BY ALL ORDER BY count() DESC, title, year, isSeries LIMIT ${MOST_TITLES}`,
    interactive: true,
  });
  if (titles.length === 0) return undefined;

  // Some releases leave out a leading "The".
  const spellings = (title: string): string[] => [title.replace(/^the /i, ''), title.replace(/^(?:the )?/i, 'the ')];
  const named = ({ title }: Title): string =>
    anyOf(spellings(title).map((whole) => conditionOf({ text: '', files: false, title: `"${whole}"` })));
  const anyTitle = anyOf(titles.map(named));
  const isOther = anyOf(given.map(([name, id]) => `name = ${name} AND value NOT IN (${id}, '')`));
  // A remake may have the same title, and an id of its own.
  const others = `SELECT cityHash64(infohash) FROM _fields FINAL
                  WHERE ${isOther} AND infohash IN (SELECT infohash FROM _search WHERE ${anyTitle})`;
  const isAlike = anyOf(titles.map((title) => `${named(title)} AND ${isSameKind(title)}`));
  return `${anyTitle} AND (short_hash IN (SELECT cityHash64(infohash) FROM (${marked})) OR ${isAlike} AND short_hash NOT IN (${others}))`;
}

/** Films of one title are told apart by their years. A series has one in its name only where that is needed. */
function isSameKind({ year, isSeries }: Title): string {
  if (!isSeries) return `NOT ${IS_SERIES} AND ${year === null ? 'year IS NULL' : `year = ${year}`}`;
  return year === null ? IS_SERIES : `${IS_SERIES} AND (year = ${year} OR year IS NULL OR aired IS NOT NULL)`;
}
