import type { Friendship, User } from '../index.js';
import { nameKey } from '../../protocols/web/names.js';
import { insertRows, toDateTime, type Connection } from '../../store/connection.js';

export async function storeFriends(
  connection: Connection,
  users: readonly User[],
  friendships: readonly Friendship[],
): Promise<void> {
  await insertRows(
    connection,
    '_friendships',
    ['site', 'friend_key', 'user_key', 'crawl', 'time', 'user', 'friend', 'position'],
    friendships.map(({ site, user, friend, position, crawl, time, case_sensitive }) => [
      site,
      nameKey(friend, case_sensitive),
      nameKey(user, case_sensitive),
      crawl,
      toDateTime(time),
      user,
      friend,
      position,
    ]),
  );
  await insertRows(
    connection,
    '_users',
    ['site', 'key', 'crawl', 'time', 'case_sensitive', 'name', 'level', 'path', 'status'],
    users.map(({ site, name, level, path, status, crawl, time, case_sensitive }) => [
      site,
      nameKey(name, case_sensitive),
      crawl,
      toDateTime(time),
      case_sensitive,
      name,
      level,
      path,
      status,
    ]),
  );
  await insertRows(
    connection,
    '_crawls',
    ['site', 'crawl', 'time'],
    latestOfEachSite([...users, ...friendships]).map(({ site, crawl, time }) => [site, crawl, toDateTime(time)]),
  );
}

function latestOfEachSite(events: readonly (User | Friendship)[]): (User | Friendship)[] {
  const latest = new Map<string, User | Friendship>();
  for (const event of events) if (event.time >= (latest.get(event.site)?.time ?? 0)) latest.set(event.site, event);
  return [...latest.values()];
}
