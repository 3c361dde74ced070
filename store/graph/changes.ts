import { nameKey } from '../../protocols/web/names.js';
import { selectRows, type Connection } from '../connection/connection.js';
import { addressIn, namesIn } from './addresses.js';
import { ON_SITE } from './shown.js';
import { MAX_NAMESAKES, tidyTyped, type Profile } from './users.js';

export interface FriendshipChange {
  user: string;
  friend: string;
  change: 'added' | 'removed';
  time: string;
  user_handle: string;
  friend_handle: string;
}

export interface ChangeQuestion {
  site: string;
  /** With it, only the changes in which this user has a part. */
  name?: string | undefined;
  limit: number;
  offset?: number;
}

/** A name as its site compares it. */
const keyOf = (name: string): string =>
  `if(site IN (SELECT site FROM _shown_crawls WHERE case_sensitive), ${name}, lowerUTF8(${name}))`;

/** Some of a site's changes, the newest first, and how many there are in all. */
export async function latestChanges(
  connection: Connection,
  { site, name = '', limit, offset = 0 }: ChangeQuestion,
): Promise<{ changes: FriendshipChange[]; total: number }> {
  const hasPart = `${keyOf('{name:String}')} IN (${keyOf('user')}, ${keyOf('friend')})`;
  const changes = await selectRows<FriendshipChange & { total: number }>(connection, {
    sql: `SELECT * EXCEPT site, count() OVER () AS total FROM friendship_changes WHERE site = {site:String} AND ${name ? hasPart : '1'}
          ORDER BY time DESC, user, friend, change LIMIT {limit:UInt32} OFFSET {offset:UInt32}`,
    params: { site, name, limit, offset },
    interactive: true,
  });
  return { changes, total: changes[0]?.total ?? 0 };
}

/** The users in the history that typed text means. It is all that is left of one whom no list has any more. */
export async function usersInHistory(connection: Connection, typed: string, site = ''): Promise<Profile[]> {
  const text = tidyTyped(typed);
  const address = addressIn(text);
  const names = address ? [text, ...namesIn(address)] : [text, text.replace(/^@/, '')];
  const rows = await selectRows<{ site: string; name: string; handle: string }>(connection, {
    sql: `SELECT site, argMax(id, time) AS name, argMax(label, time) AS handle
          FROM friendship_changes ARRAY JOIN [user, friend] AS id, [user_handle, friend_handle] AS label
          WHERE ${ON_SITE} AND (has(arrayMap(one -> ${keyOf('one')}, {names:Array(String)}), ${keyOf('id')})
            OR (label != '' AND lowerUTF8(label) IN {keys:Array(String)}))
          GROUP BY site, ${keyOf('id')} ORDER BY site, name LIMIT ${MAX_NAMESAKES}`,
    params: { site, names, keys: names.map((name) => nameKey(name)) },
    interactive: true,
  });
  return rows.map(({ site, name, handle }) => ({ site, name, url: '', fields: { ...(handle && { handle }) } }));
}
