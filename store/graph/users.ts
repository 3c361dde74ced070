import { MAX_NAME_LENGTH, nameKey, tidyName } from '../../protocols/web/names.js';
import { inQuerySizes, selectRows, type Connection, type Parameters } from '../connection/connection.js';
import { addressIn, namesIn, ownerOf } from './addresses.js';
import { knownUsers, ON_SITE } from './shown.js';

const SIMILAR_NAMES = 5;
/** Longer text is nobody's name or address, and cutting it here keeps it so. */
const MAX_TYPED_LENGTH = 2049;
const MAX_ADDRESS_PARTS = 16;
export const MAX_NAMESAKES = 100;
const MAX_ROOTS = 10_000;

export interface Profile {
  site: string;
  /** The user's id on the site. */
  name: string;
  /** Empty if the crawl didn't tell it. */
  url: string;
  fields: Record<string, string>;
}

export interface FoundUser extends Profile {
  /** The name as the tables know it. */
  key: string;
  /** From the nearest root. */
  level: number;
  path: string[];
  status: 'queued' | 'fetched' | 'partial' | 'missing' | 'forbidden' | 'failed';
}

/** What typed text means. A site has it in `users` if it fits one user there, and in `namesakes` if it fits several. */
export interface Lookup {
  users: FoundUser[];
  namesakes: FoundUser[];
}

const COLUMNS = 'site, name, level, path, status, key, url, fields';
const HANDLE = "lowerUTF8(fields['handle'])";
const SHOWN_NAME = "lowerUTF8(fields['name'])";

/**
 * Looks on each site, or on `site` alone. The text is an id or, failing that, the address of a profile, a field called
 * `handle`, an id in another letter case, or a field called `name`.
 */
export async function lookUp(connection: Connection, typed: string, site = ''): Promise<Lookup> {
  const text = tidyTyped(typed);
  const address = addressIn(text);
  let found = await usersNamed(connection, [text], site);
  if (found.length === 0 && address) {
    const names = namesIn(address);
    const keys = names.map((name) => nameKey(name));
    const byHandle = await usersWhere(connection, '1', `${HANDLE} IN {keys:Array(String)}`, { site, keys });
    found = ownerOf(address, [...(await usersNamed(connection, names, site)), ...byHandle]);
  }
  const name = nameKey(text.replace(/^@/, ''));
  for (const condition of [
    `(url = {text:String} OR {name:String} IN (${HANDLE}, lowerUTF8(key)))`,
    `${SHOWN_NAME} = {name:String}`,
  ]) {
    if (found.length === 0 && name) found = await usersWhere(connection, '1', condition, { site, text, name });
  }
  const isAlone = (user: FoundUser): boolean => found.every(({ site, key }) => site !== user.site || key === user.key);
  const distinct = [...new Map(found.map((user) => [JSON.stringify([user.site, user.key]), user])).values()];
  return { users: distinct.filter(isAlone), namesakes: distinct.filter((user) => !isAlone(user)) };
}

export const tidyTyped = (typed: string): string => tidyName(typed).slice(0, MAX_TYPED_LENGTH).toWellFormed();

/** By the letter case rule of each site. */
export function usersNamed(connection: Connection, names: string[], site: string): Promise<FoundUser[]> {
  const keys = names.map((name) => nameKey(name));
  const condition = 'if(case_sensitive, key IN {names:Array(String)}, key IN {keys:Array(String)})';
  return usersWhere(connection, 'key IN {any:Array(String)}', condition, {
    site,
    names,
    keys,
    any: [...names, ...keys],
  });
}

function usersWhere(
  connection: Connection,
  onKey: string,
  condition: string,
  params: Parameters,
  mostOnASite = MAX_NAMESAKES,
): Promise<FoundUser[]> {
  return selectRows(connection, {
    sql: `SELECT ${COLUMNS} FROM ${knownUsers(`${ON_SITE} AND ${onKey}`)}
          WHERE ${condition} ORDER BY site, level, key LIMIT ${mostOnASite} BY site`,
    params,
    colocated: true,
    interactive: true,
  });
}

/** The roots of each site that has several. */
export function severalRoots(connection: Connection): Promise<FoundUser[]> {
  const onKey = `(site, key) IN (SELECT site, root FROM _shown_crawls)
    AND site IN (SELECT site FROM _shown_crawls GROUP BY site HAVING count() > 1)`;
  return usersWhere(connection, onKey, '1', { site: '' }, MAX_ROOTS);
}

/** Pairs the users that two typed texts mean, on each site that has both. */
export function pairsOnOneSite(firsts: FoundUser[], seconds: FoundUser[]): [FoundUser, FoundUser][] {
  return firsts.flatMap((first) =>
    seconds.filter(({ site }) => site === first.site).map((second): [FoundUser, FoundUser] => [first, second]),
  );
}

/** Gives the profile of each of these names, in whatever spelling the site allows. A stranger's has only the name. */
export async function profilesOf(
  connection: Connection,
  site: string,
  names: string[],
): Promise<(name: string) => Profile> {
  const rows = await inQuerySizes([...new Set(names.flatMap((name) => [name, nameKey(name)]))], (keys) =>
    selectRows<Profile & { key: string; case_sensitive: boolean }>(connection, {
      sql: `SELECT site, key, case_sensitive, name, url, fields FROM ${knownUsers('site = {site:String} AND key IN {keys:Array(String)}')}`,
      params: { site, keys: [...keys] },
      colocated: true,
      interactive: true,
    }),
  );
  const byKey = new Map(rows.map((row) => [row.key, row]));
  return (name) => byKey.get(nameKey(name, rows[0]?.case_sensitive)) ?? { site, name, url: '', fields: {} };
}

/** What a user is called, and what tells them from others of that name where it doesn't do so itself. */
export function labelOf({ name, fields }: Pick<Profile, 'name' | 'fields'>): [shown: string, detail?: string] {
  const shown = fields.name ?? fields.handle ?? name;
  if (shown === name || fields.name === undefined) return [shown];
  return [shown, fields.handle !== undefined && fields.handle !== shown ? fields.handle : name];
}

/** Users with an id, handle or name that is a few slips away from the typed one, or contains it. The closest come first. */
export async function similarUsers(connection: Connection, typed: string, site = ''): Promise<Profile[]> {
  const text = tidyTyped(typed);
  const address = addressIn(text);
  const parts = address ? namesIn(address).slice(0, MAX_ADDRESS_PARTS) : [text.replace(/^@(?=.)/, '')];
  // What a user's own address has besides their name, such as `users` and `friends`, is no misspelling of it.
  const isOwnPart = address
    ? `(position(lowerUTF8(url), part) = 0 OR arrayExists(one -> position(one, part) > 0, labels))`
    : '1';
  // Handles share endings such as .bsky.social, whose length must not make all of them close.
  const stem = "lengthUTF8(splitByRegexp('[.@]', part)[1])";
  const slips = `if(lengthUTF8(part) < 3, 1, greatest(2, intDiv(${stem}, 3)))`;
  const isClose = `editDistanceUTF8(label, part) <= ${slips} OR (${!address} AND position(label, part) > 0)`;
  return selectRows(connection, {
    sql: `WITH arrayFilter(one -> one != '', [lowerUTF8(key), ${HANDLE}, ${SHOWN_NAME}]) AS labels,
            arrayFlatten(arrayMap(part -> arrayMap(label -> editDistanceUTF8(label, part),
              arrayFilter(label -> ${isOwnPart} AND (${isClose}), labels)), {parts:Array(String)})) AS distances
          SELECT site, name, url, fields FROM ${knownUsers(ON_SITE)} WHERE notEmpty(distances)
          ORDER BY arrayMin(distances), level, name, site LIMIT ${SIMILAR_NAMES}`,
    params: { site, parts: parts.map((part) => nameKey(part.slice(0, MAX_NAME_LENGTH).toWellFormed())) },
    colocated: true,
    interactive: true,
  });
}

/** The statuses of users who may have friends that are not known. */
export const UNREAD = "status IN ('queued', 'failed', 'partial')";

export interface CrawledSite {
  site: string;
  users: number;
  unread: number;
}

export function crawledSites(connection: Connection): Promise<CrawledSite[]> {
  return selectRows(connection, {
    sql: `SELECT site, count() AS users, countIf(${UNREAD}) AS unread FROM users GROUP BY site ORDER BY site`,
    interactive: true,
  });
}
