// A breadth-first search from a root over lists that are known already, and the rows that it gives.

import { createHash } from 'node:crypto';
import { insertRows, toDateTime, type Connection } from '../connection/connection.js';
import type { CrawlProgress } from './crawls.js';
import { isRead, type LatestUser } from './latest-lists.js';

const ROWS_PER_INSERT = 50_000;
const OF_CRAWL = ['site', 'crawl', 'reading', 'time'];
const USER = [...OF_CRAWL, 'key', 'case_sensitive', 'name', 'level', 'path', 'status', 'url', 'fields'];
const FRIENDSHIP = [...OF_CRAWL, 'user_key', 'user', 'friend_key', 'friend', 'position'];

export interface Reached {
  user: LatestUser;
  level: number;
  parent: Reached | undefined;
  /** Undefined if the list is not known, or leads past the last level. */
  friends: LatestUser[] | undefined;
}

/** Takes friends in page order, as a crawl does. */
export function searchFrom(root: LatestUser, users: readonly LatestUser[], maxLevel: number): Reached[] {
  const reached: Reached[] = [{ user: root, level: 0, parent: undefined, friends: undefined }];
  const seen = new Set([root]);
  for (const one of reached) {
    const friends = one.user.friends.map((number) => users[number]!);
    const unseen = friends.filter((friend) => !seen.has(friend));
    if (!isRead(one.user) || (one.level >= maxLevel && unseen.length > 0)) continue;
    one.friends = friends;
    for (const user of unseen) {
      seen.add(user);
      reached.push({ user, level: one.level + 1, parent: one, friends: undefined });
    }
  }
  return reached;
}

/** Equal for two searches that found the same lists. */
export function fingerprintOf(reached: readonly Reached[]): string {
  const hash = createHash('sha256');
  for (const { user, friends } of reached) {
    hash.update(JSON.stringify([user.key, friends && user.status, friends?.map(({ key }) => key)]));
  }
  return hash.digest('hex').slice(0, 16);
}

/** Each row keeps the time of its list, so that it never passes for a later reading. */
export async function storeSearch(
  connection: Connection,
  { site, crawl, caseSensitive }: CrawlProgress,
  reached: readonly Reached[],
): Promise<void> {
  const [users, friendships]: [unknown[][], unknown[][]] = [[], []];
  for (const one of reached) {
    const { key, name, status, time, url, fields } = one.user;
    const ofCrawl = [site, crawl, crawl, toDateTime(time)];
    one.friends?.forEach((friend, at) => friendships.push([...ofCrawl, key, name, friend.key, friend.name, at]));
    if (status) {
      const facts = [one.level, pathTo(one), one.friends ? status : 'queued', url, JSON.parse(fields) as unknown];
      users.push([...ofCrawl, key, caseSensitive, name, ...facts]);
    }
    if (users.length + friendships.length < ROWS_PER_INSERT && one !== reached.at(-1)) continue;
    await insertRows(connection, '_friendships', FRIENDSHIP, friendships.splice(0));
    await insertRows(connection, '_users', USER, users.splice(0));
  }
}

function pathTo(end: Reached): string[] {
  const path: string[] = [];
  for (let at: Reached | undefined = end; at; at = at.parent) path.push(at.user.name);
  return path.reverse();
}
