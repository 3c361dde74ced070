// When one root's crawl finds that lists have changed, each other root that reaches them gets a revision: a crawl that
// is searched anew over the latest lists, as far as the root's own went. It is shown in place of that one, and has its
// own copy of each list, so it doesn't need the crawl that read them. The root's own crawl stays, since events may
// still be on their way to any crawl, and the next revision must then put this one right.

import { selectRows, type Connection } from '../connection/connection.js';
import { deleteRows, OF_CRAWLS, PROGRESS, storeProgress, type CrawlProgress } from './crawls.js';
import { haveDifferences, isRead, loadLatest, markOutdated, type LatestUser, type Sources } from './latest-lists.js';
import { fingerprintOf, searchFrom, storeSearch, type Reached } from './root-search.js';
import { IN_SHOWN_CRAWL } from './shown.js';

/** The end of a revision's name. Its start is the name of the root's own crawl. */
const REVISED = / revised [0-9a-f]{16}$/;

interface StoredCrawl extends CrawlProgress {
  isShown: boolean;
}

/** The two are one crawl until there is a revision. */
interface Root {
  own: CrawlProgress;
  shown: CrawlProgress;
}

const ownName = ({ crawl }: CrawlProgress): string => crawl.replace(REVISED, '');
const isWhole = ({ own }: Root): boolean => own.wholeAt > 0;
const isRevised = ({ own, shown }: Root): boolean => own !== shown;

/** Revises the sites on which these events ended a crawl, or came late for one that had ended. */
export async function reviseAfter(connection: Connection, told: readonly CrawlProgress[]): Promise<void> {
  for (const site of new Set(told.filter(({ listsRead, root }) => listsRead > 0 || root).map(({ site }) => site))) {
    const stored = await storedCrawls(connection, site);
    const ends = new Map(stored.map(({ crawl, wholeAt }) => [crawl, wholeAt]));
    if (told.some((one) => one.site === site && one.firstTime <= (ends.get(one.crawl) ?? 0)))
      await reviseCrawls(connection, site);
  }
}

/** Brings every root of a site up to date with the latest lists. It is safe to repeat. */
export async function reviseCrawls(connection: Connection, site: string): Promise<void> {
  const stored = await storedCrawls(connection, site);
  const byName = new Map(stored.map((one) => [one.crawl, one]));
  const all = stored
    .filter(({ isShown, root }) => isShown && root)
    .map((shown): Root => ({ shown, own: byName.get(ownName(shown)) ?? shown }));
  // Keys that were made by different rules can't be compared.
  for (const caseSensitive of [false, true]) {
    const roots = all.filter(({ own }) => own.caseSensitive === caseSensitive);
    // An unfinished crawl replaces no list of a whole one, since it may yet prove to have been logged out.
    const [whole, unfinished] = [roots.filter(isWhole), roots.filter((root) => !isWhole(root))];
    await revise(connection, site, unfinished, roots);
    await revise(connection, site, whole, whole);
    const hidden = whole.filter(isRevised).map(({ own }) => own.crawl);
    if (hidden.length > 0) await markOutdated(connection, sourcesOf(site, whole), hidden);
  }
  if (stored.some(({ crawl }) => REVISED.test(crawl))) await dropOldRevisions(connection, site);
}

function storedCrawls(connection: Connection, site: string): Promise<StoredCrawl[]> {
  return selectRows(connection, {
    sql: `SELECT ${PROGRESS}, toBool(${IN_SHOWN_CRAWL}) AS isShown FROM _readings FINAL WHERE site = {site:String} ORDER BY crawl`,
    params: { site },
    colocated: true,
  });
}

/** A revision may have copied a list that had not all arrived, so the crawls that read the lists come first. */
function sourcesOf(site: string, roots: readonly Root[]): Sources {
  const crawls = [...roots.map(({ own }) => own), ...roots.filter(isRevised).map(({ shown }) => shown)];
  return { site, crawls: crawls.map(({ crawl }) => crawl) };
}

/** Revises those of `roots` that are behind the lists of `among`, and notes what each then shows. */
async function revise(connection: Connection, site: string, roots: Root[], among: readonly Root[]): Promise<void> {
  const sources = sourcesOf(site, among);
  if (roots.length === 0 || sources.crawls.length < 2) return;
  if (!roots.some(isRevised) && !(await haveDifferences(connection, sources))) return;

  const maxLevels = await maxLevelsOf(connection, { site, crawls: roots.map(({ own }) => own.crawl) });
  const maxLevelOf = (crawl: string): number => maxLevels.get(crawl) ?? Infinity;
  const ended = new Set(roots.filter(isWhole).map(({ own }) => own.crawl));
  const behind = new Set<string>();
  const users = await loadLatest(connection, sources, (copy, latest) => {
    const needsList = isRead(copy) || (ended.has(copy.crawl) && copy.level < maxLevelOf(copy.crawl));
    if (needsList && !isSameList(copy, latest)) behind.add(copy.crawl);
  });
  const rootKeys = new Set(roots.map(({ own }) => own.root));
  const starts = new Map(users.filter(({ key }) => rootKeys.has(key)).map((user) => [user.key, user]));
  for (const root of roots.filter((one) => isRevised(one) || behind.has(one.own.crawl))) {
    const start = starts.get(root.own.root);
    if (start) root.shown = await storeRevision(connection, root, searchFrom(start, users, maxLevelOf(root.own.crawl)));
  }
}

type List = Pick<LatestUser, 'status' | 'friends'>;

function isSameList(one: List, other: List): boolean {
  return one.status === other.status && one.friends.join() === other.friends.join();
}

/** The last level of each crawl that left users unread there, or their friends out. Events don't tell `max_level`. */
async function maxLevelsOf(connection: Connection, params: Sources): Promise<Map<string, number>> {
  const listsStrangers = `(crawl, key) IN (SELECT crawl, user_key FROM _friendships
    WHERE ${OF_CRAWLS} AND (crawl, friend_key) NOT IN (SELECT crawl, key FROM _users WHERE ${OF_CRAWLS}))`;
  const rows = await selectRows<{ crawl: string; last: number }>(connection, {
    sql: `SELECT crawl, max(level) AS last FROM _users FINAL WHERE ${OF_CRAWLS}
          GROUP BY crawl HAVING max((level, status = 'queued' OR ${listsStrangers})).2`,
    params,
    colocated: true,
  });
  return new Map(rows.map(({ crawl, last }) => [crawl, last]));
}

async function storeRevision(connection: Connection, { own, shown }: Root, reached: Reached[]): Promise<CrawlProgress> {
  const crawl = `${own.crawl} revised ${fingerprintOf(reached)}`;
  if (crawl === shown.crawl) return shown;
  // Noted first as a crawl that has come nowhere, so that its rows can be found after a kill.
  await storeProgress(connection, [{ ...own, crawl, lastTime: own.firstTime, wholeAt: 0, listsRead: 0 }]);
  // A microsecond puts it ahead of what was shown, and leaves it behind the root's next run.
  const lastTime = Math.max(own.lastTime, shown.lastTime) + 1;
  const revision = { ...own, crawl, lastTime, wholeAt: shown.wholeAt && shown.wholeAt + 1 };
  await storeSearch(connection, revision, reached);
  await storeProgress(connection, [revision]);
  return revision;
}

async function dropOldRevisions(connection: Connection, site: string): Promise<void> {
  const stored = await storedCrawls(connection, site);
  const current = new Set(stored.filter(({ isShown }) => isShown).map(ownName));
  // Another process may be writing one that has come nowhere yet.
  const isOver = (one: StoredCrawl): boolean => one.lastTime > one.firstTime || !current.has(ownName(one));
  const old = stored.filter((one) => REVISED.test(one.crawl) && !one.isShown && isOver(one)).map(({ crawl }) => crawl);
  if (old.length > 0) await deleteRows(connection, ['_friendships', '_users', '_readings'], site, old);
}
