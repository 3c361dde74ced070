import { MAX_NAME_LENGTH, nameKey, tidyName } from '../../protocols/web/names.js';
import { selectRows, type Connection, type Parameters } from '../connection/connection.js';
import { addressIn, namesIn, ownerOf } from './addresses.js';
import { IN_SHOWN_CRAWL } from './readings.js';

/** An empty `site` parameter means every site. */
export const ON_SITE = `({site:String} = '' OR site = {site:String})`;
const SIMILAR_NAMES = 5;
/** Longer text is nobody's name or address, and cutting it here keeps it so. */
const MAX_TYPED_LENGTH = 2049;
const MAX_NAMESAKES = 100;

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

export interface Profile {
  name: string;
  /** Empty if the crawl didn't tell it. */
  url: string;
  fields: Record<string, string>;
}

type Candidate = FoundUser & Pick<Profile, 'url'>;

/**
 * The user that typed text means, on each site that has one, or on `site` alone. The text is a name or, failing that,
 * the address of a profile or the value of a field called `name`.
 */
export async function findUsers(connection: Connection, typed: string, site = ''): Promise<FoundUser[]> {
  const text = tidyName(typed).slice(0, MAX_TYPED_LENGTH).toWellFormed();
  const address = addressIn(text);
  let found = await usersNamed(connection, [text], site);
  if (found.length === 0 && address) {
    found = ownerOf(address, await usersNamed(connection, namesIn(address), site));
  }
  if (found.length === 0) {
    const condition = `(url = {text:String} OR lowerUTF8(fields['name']) = {name:String})`;
    const name = nameKey(text.replace(/^@/, ''));
    const matches = text && name ? await usersWhere(connection, condition, { site, text, name }) : [];
    // A name that several share is no answer.
    found = matches.filter((one) => matches.every((other) => other === one || other.site !== one.site));
  }
  return found.map(({ site, name, level, path, status, key }) => ({ site, name, level, path, status, key }));
}

function usersNamed(connection: Connection, names: string[], site: string): Promise<Candidate[]> {
  const condition = `key IN {any:Array(String)} AND if(case_sensitive, key IN {names:Array(String)}, key IN {keys:Array(String)})`;
  const keys = names.map((name) => nameKey(name));
  return usersWhere(connection, condition, { site, names, keys, any: [...names, ...keys] });
}

function usersWhere(connection: Connection, condition: string, params: Parameters): Promise<Candidate[]> {
  return selectRows(connection, {
    sql: `SELECT site, name, level, path, status, key, url FROM _users FINAL
          WHERE ${ON_SITE} AND ${IN_SHOWN_CRAWL} AND ${condition} ORDER BY site, key LIMIT ${MAX_NAMESAKES} BY site`,
    params,
    interactive: true,
  });
}

/** Pairs the users that two typed texts mean, on each site that has both. */
export function pairsOnOneSite(firsts: FoundUser[], seconds: FoundUser[]): [FoundUser, FoundUser][] {
  return firsts.flatMap((first) =>
    seconds.filter(({ site }) => site === first.site).map((second): [FoundUser, FoundUser] => [first, second]),
  );
}

/** The addresses and fields of some of a site's users, by name. */
export async function profilesOf(connection: Connection, site: string, names: string[]): Promise<Map<string, Profile>> {
  const rows = await selectRows<Profile>(connection, {
    sql: `SELECT name, url, fields FROM _users FINAL
          WHERE site = {site:String} AND ${IN_SHOWN_CRAWL} AND key IN {keys:Array(String)}`,
    params: { site, keys: [...new Set(names.flatMap((name) => [name, nameKey(name)]))] },
    interactive: true,
  });
  return new Map(rows.map((row) => [row.name, row]));
}

/**
 * Says why a chain of this length may not be the shortest, if the crawl leaves any doubt. From the root, only an
 * unread list near enough to it could lead there sooner.
 */
export async function doubtAbout(
  connection: Connection,
  site: string,
  steps: number,
  isFromRoot: boolean,
): Promise<string | undefined> {
  if (steps < 2) return undefined;
  const [found] = await selectRows<{ unread: number; is_going: number }>(connection, {
    sql: `SELECT count() AS unread,
            (SELECT max(whole_at) < max(last_time) FROM _readings WHERE site = {site:String} AND ${IN_SHOWN_CRAWL}) AS is_going
          FROM users WHERE site = {site:String} AND status IN ('queued', 'failed') AND level <= {deepest:UInt32}`,
    params: { site, deepest: isFromRoot ? steps - 2 : 2 ** 32 - 1 },
    interactive: true,
  });
  const { unread = 0, is_going } = found ?? {};
  const lists = unread === 1 ? '1 list has failed or is' : `${unread.toLocaleString('en')} lists have failed or are`;
  if (unread > 0) return `A shorter chain may exist: ${lists} not read yet.`;
  return is_going ? 'A shorter chain may exist: the crawl has not come to its end.' : undefined;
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
