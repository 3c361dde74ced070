import { MAX_NAME_LENGTH, nameKey, tidyName } from '../protocols/web/names.js';
import { selectRows, type Connection, type Statement } from './connection.js';
import { IN_SHOWN_CRAWL } from './friends-readings.js';

/** An empty `site` parameter means every site. */
const ON_SITE = `({site:String} = '' OR site = {site:String})`;
const SIMILAR_NAMES = 5;

export interface UserRow {
  site: string;
  name: string;
  level: number;
  path: string[];
  status: 'queued' | 'fetched' | 'missing' | 'forbidden' | 'failed';
}

export interface FoundUser extends UserRow {
  /** The name as the tables know it. */
  key: string;
}

/** Selects `columns` for the user that a typed name means, on each site that has one, or on `site` alone. */
export function userRows(typed: string, site = '', columns = 'site, name, level, path, status'): Statement {
  // Text past the limit is nobody's name, and cutting it there keeps it so.
  const name = tidyName(typed)
    .slice(0, MAX_NAME_LENGTH + 1)
    .toWellFormed();
  return {
    sql: `SELECT ${columns} FROM _users FINAL
          WHERE ${ON_SITE} AND ${IN_SHOWN_CRAWL} AND key IN ({name:String}, {key:String})
            AND key = if(case_sensitive, {name:String}, {key:String})
          ORDER BY site`,
    params: { site, name, key: nameKey(name) },
  };
}

export function findUsers(connection: Connection, typed: string, site = ''): Promise<FoundUser[]> {
  return selectRows(connection, {
    ...userRows(typed, site, 'site, name, level, path, status, key'),
    interactive: true,
  });
}

/** Names that are a few slips away from the typed one, or contain it. The closest come first. */
export function similarNames(
  connection: Connection,
  typed: string,
  site = '',
): Promise<Pick<UserRow, 'site' | 'name'>[]> {
  const key = nameKey(tidyName(typed).slice(0, MAX_NAME_LENGTH).toWellFormed());
  return selectRows(connection, {
    sql: `WITH if(case_sensitive, lowerUTF8(key), key) AS folded, editDistanceUTF8(folded, {key:String}) AS distance
          SELECT site, name FROM _users FINAL
          WHERE ${ON_SITE} AND ${IN_SHOWN_CRAWL} AND (distance <= {slips:UInt32} OR position(folded, {key:String}) > 0)
          ORDER BY distance, level, name, site LIMIT ${SIMILAR_NAMES}`,
    params: { site, key, slips: key.length < 3 ? 1 : Math.max(2, Math.floor(key.length / 3)) },
    interactive: true,
  });
}

export interface CrawledSite {
  site: string;
  users: number;
  /** Users whose friends are not known, though they may be later: the queued and the failed. */
  unread: number;
}

export function crawledSites(connection: Connection): Promise<CrawledSite[]> {
  return selectRows(connection, {
    sql: `SELECT site, count() AS users, countIf(status IN ('queued', 'failed')) AS unread FROM users
          GROUP BY site ORDER BY site`,
    interactive: true,
  });
}
