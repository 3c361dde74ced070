import { readTime } from '../../../base/time.js';
import { nameKey } from '../../../protocols/web/names.js';
import { insertRows, toDateTime, type Connection } from '../../../store/connection/connection.js';
import { storeProgress, type CrawlProgress } from '../../../store/graph/crawls.js';
import { unifyKeys } from '../../../store/graph/identities.js';
import { dropReplacedCrawls } from '../../../store/graph/readings.js';
import { reviseAfter } from '../../../store/graph/revisions.js';
import type { Friendship, User } from '../../../events/friends.js';

export async function storeFriends(
  connection: Connection,
  users: readonly User[],
  friendships: readonly Friendship[],
): Promise<void> {
  await storeFriendships(connection, friendships);
  await storeUsers(connection, users);
  await storeChanges(connection, users);
  // Last, since this is what puts a crawl in the views.
  const events = [...users, ...friendships];
  const progress = progressOf(events);
  await storeProgress(connection, progress);
  const startedOrEnded = events.filter(({ whole, lists_read }) => whole || lists_read === 1);
  for (const site of new Set(startedOrEnded.map(({ site }) => site))) {
    await dropReplacedCrawls(connection, site);
    await unifyKeys(connection, site);
  }
  await reviseAfter(connection, progress);
}

function storeFriendships(connection: Connection, friendships: readonly Friendship[]): Promise<void> {
  return insertRows(
    connection,
    '_friendships',
    ['site', 'friend_key', 'user_key', 'crawl', 'reading', 'time', 'user', 'friend', 'position'],
    friendships.map((event) => [
      event.site,
      nameKey(event.friend, event.case_sensitive),
      nameKey(event.user, event.case_sensitive),
      event.crawl,
      readingOf(event),
      toDateTime(event.time),
      event.user,
      event.friend,
      event.position,
    ]),
  );
}

function storeUsers(connection: Connection, users: readonly User[]): Promise<void> {
  return insertRows(
    connection,
    '_users',
    ['site', 'key', 'crawl', 'reading', 'time', 'case_sensitive', 'name', 'level', 'path', 'status', 'url', 'fields'],
    users.map((event) => [
      event.site,
      nameKey(event.name, event.case_sensitive),
      event.crawl,
      readingOf(event),
      toDateTime(event.time),
      event.case_sensitive,
      event.name,
      event.level,
      event.path,
      event.status,
      event.url ?? '',
      event.fields ?? {},
    ]),
  );
}

function storeChanges(connection: Connection, users: readonly User[]): Promise<void> {
  return insertRows(
    connection,
    '_friendship_changes',
    ['site', 'user_key', 'friend_key', 'time', 'crawl', 'user', 'friend', 'change', 'user_handle', 'friend_handle'],
    users.flatMap(({ site, name, crawl, case_sensitive, fields, changes = [] }) =>
      changes.map(({ friend, change, time, handle = '' }) => [
        site,
        nameKey(name, case_sensitive),
        nameKey(friend, case_sensitive),
        toDateTime(readTime(time)),
        crawl,
        name,
        friend,
        change,
        fields?.handle ?? '',
        handle,
      ]),
    ),
  );
}

/** Events that don't tell their progress replace one another in place, whatever their crawl. */
function readingOf({ lists_read, crawl }: User | Friendship): string {
  return lists_read === undefined ? '' : crawl;
}

function progressOf(events: readonly (User | Friendship)[]): CrawlProgress[] {
  const crawls = new Map<string, CrawlProgress>();
  let known: CrawlProgress | undefined;
  for (const event of events) {
    const { site, crawl, time, whole, lists_read, case_sensitive: caseSensitive } = event;
    if (known?.site !== site || known.crawl !== crawl) {
      const key = JSON.stringify([site, crawl]);
      known = crawls.get(key) ?? {
        site,
        crawl,
        root: '',
        caseSensitive,
        firstTime: time,
        lastTime: time,
        wholeAt: 0,
        listsRead: 0,
      };
      crawls.set(key, known);
    }
    // Crawls that replace one another in place can't stand side by side, so they have no root.
    if (event.type === 'user' && lists_read !== undefined) known.root ||= nameKey(event.path[0] ?? '', caseSensitive);
    known.firstTime = Math.min(known.firstTime, time);
    known.lastTime = Math.max(known.lastTime, time);
    known.listsRead = Math.max(known.listsRead, lists_read ?? 0);
    if (whole || lists_read === undefined) known.wholeAt = Math.max(known.wholeAt, time);
  }
  return [...crawls.values()];
}
