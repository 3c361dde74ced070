import { WeirError } from '../base/errors.js';
import { selectRows, type Connection } from './connection.js';
import { IN_SHOWN_CRAWL } from './friends-readings.js';
import type { FoundUser } from './friends.js';

/** Keeps a query's parameter under a server's limit on its length, even with the longest names. */
const KEYS_PER_QUERY = 128;
const MAX_LINKS = 1_000_000;

/** A friendship that lies on a shortest chain. */
export interface Link {
  user: string;
  friend: string;
  /** The friend's. The user's is one less. */
  level: number;
}

export interface ShortestChains {
  /** Of all shortest chains, listed or not. It can outgrow a number. */
  count: bigint;
  /** In page order, so the first is the user's `path`. */
  chains: string[][];
  /** What all of the chains are made of, from the root outwards. */
  links: Link[];
}

interface KeyedLink extends Link {
  user_key: string;
  friend_key: string;
  position: number;
}

/** Counts the shortest chains from the root to a user, and lists the first `limit`. */
export async function shortestChains(connection: Connection, user: FoundUser, limit: number): Promise<ShortestChains> {
  const levels = await linksByLevel(connection, user);
  const onward = new Map<string, KeyedLink[]>();
  const counts = new Map([[user.key, 1n]]);
  let root = user.key;
  for (const link of levels.flat()) {
    counts.set(link.user_key, (counts.get(link.user_key) ?? 0n) + (counts.get(link.friend_key) ?? 0n));
    const siblings = onward.get(link.user_key) ?? [];
    siblings.push(link);
    onward.set((root = link.user_key), siblings);
  }
  // While a crawl is being stored, a user can arrive before the friendships that lead there.
  if (levels.length < user.level || user.level === 0) {
    const links = user.path.slice(1).map((friend, at) => ({ user: user.path[at] ?? '', friend, level: at + 1 }));
    return { count: 1n, chains: [user.path], links };
  }

  for (const siblings of onward.values()) siblings.sort((a, b) => b.position - a.position);
  const chains: string[][] = [];
  const chain = user.path.slice(0, 1);
  const stack = [...(onward.get(root) ?? [])];
  for (let link = stack.pop(); link && chains.length < limit; link = stack.pop()) {
    chain[link.level] = link.friend;
    if (link.level === user.level) chains.push([...chain]);
    else for (const next of onward.get(link.friend_key) ?? []) stack.push(next);
  }
  const links = levels
    .toReversed()
    .flatMap((level) => level.map(({ user, friend, level }) => ({ user, friend, level })));
  return { count: counts.get(root) ?? 1n, chains, links };
}

/** Walks from the user back to the root, a level at a time. */
async function linksByLevel(connection: Connection, user: FoundUser): Promise<KeyedLink[][]> {
  const levels: KeyedLink[][] = [];
  let [keys, total] = [[user.key], 0];
  for (let level = user.level; level > 0; level--) {
    const parts: KeyedLink[][] = [];
    for (let start = 0; start < keys.length; start += KEYS_PER_QUERY) {
      const part = await linksTo(connection, user.site, keys.slice(start, start + KEYS_PER_QUERY), level);
      parts.push(part);
      if ((total += part.length) > MAX_LINKS) {
        throw new WeirError(`the shortest chains to ${user.name} run through more than ${MAX_LINKS} friendships`);
      }
    }
    const links = parts.flat();
    if (links.length === 0) break;
    levels.push(links);
    keys = [...new Set(links.map((link) => link.user_key))].sort();
  }
  return levels;
}

function linksTo(connection: Connection, site: string, keys: string[], level: number): Promise<KeyedLink[]> {
  const current = `site = {site:String} AND ${IN_SHOWN_CRAWL}`;
  const toKeys = `${current} AND friend_key IN {keys:Array(String)}`;
  return selectRows(connection, {
    sql: `SELECT user, friend, {level:UInt32} AS level, user_key, friend_key, position FROM _friendships FINAL
          WHERE ${toKeys} AND user_key IN (
            SELECT key FROM _users FINAL
            WHERE ${current} AND _users.level + 1 = {level:UInt32} AND key IN (SELECT user_key FROM _friendships WHERE ${toKeys}))
          ORDER BY friend_key, user_key LIMIT ${MAX_LINKS + 1}`,
    params: { site, keys, level },
    interactive: true,
  });
}
