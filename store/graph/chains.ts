import { WeirError } from '../../base/errors.js';
import { selectRows, type Connection } from '../connection/connection.js';
import { IN_SHOWN_CRAWL } from './shown.js';
import type { FoundUser } from './users.js';

/** Keeps a query under the limit on its length, even with the longest names. */
export const KEYS_PER_QUERY = 10_000;
const MAX_LINKS = 1_000_000;

/** The position of a friend who is not on the user's own list, and so comes after those who are. */
export const BACKWARDS = 2 ** 32 - 1;

/** A friendship, on the way from `user` to `friend`. */
export interface Link {
  user_key: string;
  friend_key: string;
  friend: string;
  position: number;
}

export interface ShortestChains {
  /** Of all shortest chains, listed or not. It can outgrow a number. */
  count: bigint;
  /** In page order, so from the root the first is the user's `path`. */
  chains: string[][];
  /** Whether a step of these chains is on the list of `to` alone. */
  isBackwards?: (from: string, to: string) => boolean;
}

/** Counts the shortest chains to a user from their site's only root, and lists the first `limit`. */
export async function shortestChains(connection: Connection, user: FoundUser, limit: number): Promise<ShortestChains> {
  const steps = await stepsFromRoot(connection, user);
  // While a crawl is being stored, a user can arrive before the friendships that lead there.
  return steps.length < user.level
    ? { count: 1n, chains: [user.path] }
    : chainsThrough(user.path[0] ?? '', steps, limit);
}

/** `steps` has, for each step from the user `start`, the links that lie on a shortest chain. */
export function chainsThrough(start: string, steps: readonly Link[][], limit: number): ShortestChains {
  const first = steps[0]?.[0]?.user_key;
  if (first === undefined) return { count: 1n, chains: [[start]] };
  const onward = new Map<string, Link[]>();
  const counts = new Map<string, bigint>();
  /** Two roots' crawls may spell one name differently. */
  const names = new Map<string, string>();
  for (const link of steps.toReversed().flat()) {
    names.set(link.friend_key, link.friend);
    // Only the last user has no count, having no way onward.
    counts.set(link.user_key, (counts.get(link.user_key) ?? 0n) + (counts.get(link.friend_key) ?? 1n));
    const siblings = onward.get(link.user_key) ?? [];
    siblings.push(link);
    onward.set(link.user_key, siblings);
  }
  // The stack takes the last first. Friendships that are followed backwards share one position.
  for (const siblings of onward.values()) {
    siblings.sort((a, b) => b.position - a.position || (a.friend_key < b.friend_key ? 1 : -1));
  }

  const chains: string[][] = [];
  const chain = [start];
  const backwards = new Set<string>();
  const stack = (onward.get(first) ?? []).map((link) => ({ link, step: 1 }));
  for (let top = stack.pop(); top && chains.length < limit; top = stack.pop()) {
    chain[top.step] = names.get(top.link.friend_key) ?? '';
    if (top.link.position === BACKWARDS) backwards.add(JSON.stringify(chain.slice(top.step - 1, top.step + 1)));
    if (top.step === steps.length) chains.push([...chain]);
    else for (const link of onward.get(top.link.friend_key) ?? []) stack.push({ link, step: top.step + 1 });
  }
  return { count: counts.get(first) ?? 1n, chains, isBackwards: (...step) => backwards.has(JSON.stringify(step)) };
}

/** Walks from the user back to the root, a level at a time. */
async function stepsFromRoot(connection: Connection, user: FoundUser): Promise<Link[][]> {
  const levels: Link[][] = [];
  let [keys, total] = [[user.key], 0];
  for (let level = user.level; level > 0; level--) {
    const parts: Link[][] = [];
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
  return levels.reverse();
}

function linksTo(connection: Connection, site: string, keys: string[], level: number): Promise<Link[]> {
  const current = `site = {site:String} AND ${IN_SHOWN_CRAWL}`;
  const toKeys = `${current} AND friend_key IN {keys:Array(String)}`;
  return selectRows(connection, {
    sql: `SELECT friend, user_key, friend_key, position FROM _friendships FINAL
          WHERE ${toKeys} AND user_key IN (
            SELECT key FROM _users FINAL
            WHERE ${current} AND level + 1 = {level:UInt32} AND key IN (SELECT user_key FROM _friendships WHERE ${toKeys}))
          ORDER BY friend_key, user_key LIMIT ${MAX_LINKS + 1}`,
    params: { site, keys, level },
    colocated: true,
    interactive: true,
  });
}
