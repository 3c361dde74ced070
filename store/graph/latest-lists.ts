// Several crawls of a site each have a copy of a user's list. This finds the one that holds.

import { WeirError } from '../../base/errors.js';
import { selectNumber, type Connection } from '../connection/connection.js';
import { linesOf } from '../connection/text-rows.js';
import { OF_CRAWLS } from './crawls.js';

const MAX_USERS = 5_000_000;

/** The status of a list that a later one has replaced. Only crawls that are not shown have it. */
const OUTDATED = 'outdated';
const UNREAD = ['queued', OUTDATED];
/** Nobody has left a list for being absent from a reading with one of these. */
const SHORT = ['failed', 'partial'];

/** What one crawl has of a user. Where a filter let only the friendships pass, `status` is empty. */
export interface Copy {
  crawl: string;
  status: string;
  /** In microseconds. */
  time: number;
  level: number;
  name: string;
  url: string;
  /** As JSON, which takes a fraction of an object's memory. */
  fields: string;
  /** Users' numbers, in page order. */
  friends: number[];
}

export interface LatestUser extends Omit<Copy, 'crawl' | 'level'> {
  key: string;
}

/** Of two copies of one time, that of the crawl that comes first in `crawls` holds. */
export type Sources = { site: string; crawls: string[] };

export const isRead = ({ status }: Pick<Copy, 'status'>): boolean => !UNREAD.includes(status);

/** Whether two of the crawls differ on a list. Users who wait at a crawl's last level don't count. */
export async function haveDifferences(connection: Connection, params: Sources): Promise<boolean> {
  const sql = `SELECT count() FROM (
    SELECT key FROM (
      SELECT key, sum(part) AS fingerprint FROM (
        SELECT crawl, key, cityHash64(status) AS part FROM _users FINAL WHERE ${OF_CRAWLS} AND (status != 'queued'
          OR (crawl, level) NOT IN (SELECT crawl, max(level) FROM _users FINAL WHERE ${OF_CRAWLS} GROUP BY crawl))
        UNION ALL SELECT crawl, user_key, cityHash64(friend_key, position) FROM _friendships FINAL WHERE ${OF_CRAWLS}
      ) GROUP BY crawl, key
    ) GROUP BY key HAVING min(fingerprint) != max(fingerprint))`;
  return (await selectNumber(connection, { sql, params, colocated: true })) > 0;
}

type Row = Omit<Copy, 'friends'> & { key: string; friends: [position: number, key: string, name: string][] };

/** A site's users by number, each with their latest list. `compare` is shown every copy beside the user as they are. */
export async function loadLatest(
  connection: Connection,
  params: Sources,
  compare: (copy: Copy, latest: LatestUser) => void,
): Promise<LatestUser[]> {
  const users: LatestUser[] = [];
  const numbers = new Map<string, number>();
  const numberOf = (key: string, name: string): number => {
    const known = numbers.get(key);
    if (known !== undefined) return known;
    if (users.length === MAX_USERS) {
      throw new WeirError(
        `the roots of ${params.site} differ on some lists, and have more than ${MAX_USERS} users between them, which is ` +
          'too many to bring up to date. Run each root again.',
      );
    }
    numbers.set(key, users.length);
    return users.push({ key, name, status: '', time: 0, url: '', fields: '{}', friends: [] }) - 1;
  };

  let rows: Row[] = [];
  const finishUser = (): void => {
    const [first] = rows;
    if (!first) return;
    const copies = rows.map((row) => ({ ...row, friends: row.friends.map(([, key, name]) => numberOf(key, name)) }));
    const latest = (users[numberOf(first.key, first.name)] = latestOf(first.key, copies));
    for (const copy of copies) compare(copy, latest);
    rows = [];
  };
  const sql = `SELECT key, crawl, max(u.status) AS status, toUnixTimestamp64Micro(max(u.time)) AS time, min(u.level) AS level,
      argMin(u.name, u.level) AS name, max(u.url) AS url, toJSONString(argMin(u.fields, u.level)) AS fields,
      arraySort(groupArrayArray(u.friends)) AS friends
    FROM (
      SELECT key, crawl, status, time, level, name, url, fields, [] AS friends FROM _users FINAL WHERE ${OF_CRAWLS}
      UNION ALL
      SELECT user_key, crawl, '', time, toUInt32(-1), user, '', map(), [(position, friend_key, friend)]
      FROM _friendships FINAL WHERE ${OF_CRAWLS}
    ) AS u GROUP BY key, crawl ORDER BY key, time DESC, indexOf({crawls:Array(String)}, crawl)`;
  for await (const lines of linesOf(
    connection.query({ sql, params, format: 'JSONEachRow', colocated: true, free: true }),
  )) {
    for (const row of lines.map((line) => JSON.parse(line) as Row)) {
      if (row.key !== rows[0]?.key) finishUser();
      rows.push(row);
    }
  }
  finishUser();
  return users;
}

/** `copies` has at least one, the latest first. Names and fields are merged as in the view `users`. */
function latestOf(key: string, copies: Copy[]): LatestUser {
  const [newest] = copies as [Copy];
  const read = copies.filter(isRead);
  const list = read[0] ?? { ...newest, status: 'queued', friends: [] };
  const whole = read.find(({ status }) => !SHORT.includes(status)) ?? list;
  const fieldsOf = ({ fields }: Copy): object => JSON.parse(fields) as object;
  return {
    key,
    name: copies.reduce((nearest, copy) => (copy.level < nearest.level ? copy : nearest)).name,
    status: list.status,
    time: list.time,
    url: copies.find(({ url }) => url)?.url ?? '',
    fields: list === newest ? list.fields : JSON.stringify({ ...fieldsOf(list), ...fieldsOf(newest) }),
    friends: whole === list ? list.friends : [...new Set([...list.friends, ...whole.friends])],
  };
}

/** Marks the lists in `hidden` crawls that have been read whole since, so that they don't return when that reading goes. */
export function markOutdated(connection: Connection, sources: Sources, hidden: string[]): Promise<void> {
  return connection.execute({
    sql: `INSERT INTO _users SELECT * REPLACE ('${OUTDATED}' AS status, addMicroseconds(time, 1) AS time) FROM (
            SELECT * FROM _users FINAL WHERE site = {site:String} AND crawl IN {hidden:Array(String)} AND (crawl, key) IN (
              SELECT copy.1, key FROM (
                SELECT key, groupArray((crawl, time)) AS copies, maxIf(time, status NOT IN {short:Array(String)}) AS latest
                FROM _users FINAL WHERE ${OF_CRAWLS} AND status NOT IN {unread:Array(String)} GROUP BY key
              ) ARRAY JOIN copies AS copy WHERE copy.2 < latest))`,
    params: { ...sources, hidden, short: SHORT, unread: UNREAD },
    colocated: true,
  });
}
