import { selectRows, type Connection } from '../connection/connection.js';
import { chainsBetween } from './between.js';
import { shortestChains, type ShortestChains } from './chains.js';
import { shownCrawls } from './readings.js';
import { IN_SHOWN_CRAWL, knownUsers, ON_SITE } from './shown.js';
import { severalRoots, UNREAD, usersNamed, type FoundUser } from './users.js';

/** A row for each root, with the size of its own graph. Takes the parameter `site`. */
export const ROOTS = `SELECT site, path[1] AS root, anyIf(fields['handle'], level = 0) AS handle, count() AS users,
    max(level) AS deepest_level, countIf(${UNREAD}) AS unread, toDateTime(max(last_time), 'UTC') AS crawled
  FROM (SELECT * FROM _users FINAL WHERE ${ON_SITE} AND ${IN_SHOWN_CRAWL}) AS shown
  JOIN (SELECT site, crawl, last_time FROM _shown_crawls) AS crawls USING (site, crawl)
  GROUP BY site, root ORDER BY site, root`;

export interface Answer extends ShortestChains {
  /** Why a shorter chain may exist. */
  doubt: string | undefined;
}

export interface RootQuestion {
  user: FoundUser;
  /** Default: the nearest. */
  root?: FoundUser | undefined;
  /** How many chains to list. Without it, only the first is given, and they are not counted. */
  limit?: number | undefined;
}

/** The shortest chains from a root, or undefined if none leads from it to the user. */
export async function chainsFromRoot(connection: Connection, question: RootQuestion): Promise<Answer | undefined> {
  const { user, limit } = question;
  const [from = user] = question.root
    ? [question.root]
    : await usersNamed(connection, user.path.slice(0, 1), user.site);
  if ((await shownCrawls(connection, user.site)).length <= 1) {
    const found =
      limit === undefined ? { count: 1n, chains: [user.path] } : await shortestChains(connection, user, limit);
    return { ...found, doubt: await doubtAbout(connection, user, found, from) };
  }
  // A chain may go on past one root's last level, through lists that another's crawl read. So the root is searched for.
  const orFrom = question.root ? [] : (await severalRoots(connection)).filter(({ site }) => site === user.site);
  const found = await chainsBetween(connection, { from, orFrom, to: user, bothWays: false, limit: limit ?? 1 });
  const root = orFrom.find(({ name }) => name === found?.chains[0]?.[0]) ?? from;
  return found && { ...found, doubt: await doubtAbout(connection, user, found, root) };
}

/**
 * Says why these chains may not be the shortest, if the crawls leave any doubt. Where a root's own crawl gave the user
 * that level, only a list near enough to the root could lead there sooner.
 */
export async function doubtAbout(
  connection: Connection,
  { site, key }: FoundUser,
  { chains: [chain = []] }: ShortestChains,
  root?: FoundUser,
): Promise<string | undefined> {
  const steps = chain.length - 1;
  if (steps < 2) return undefined;
  const crawls = await shownCrawls(connection, site);
  const own = root && (crawls.length === 1 ? crawls[0] : crawls.find((one) => one.root === root.key));
  const levels = 'FROM _users FINAL WHERE site = {site:String} AND crawl = {crawl:String}';
  const isNear = `(SELECT count() ${levels} AND key = {key:String} AND level = {steps:UInt32}) = 0
    OR key IN (SELECT key ${levels} AND level + 2 <= {steps:UInt32})`;
  const [{ unread = 0, partial = 0 } = {}] = await selectRows<{ unread?: number; partial?: number }>(connection, {
    sql: `SELECT count() - partial AS unread, countIf(status = 'partial') AS partial
          FROM ${knownUsers('site = {site:String}')} WHERE ${UNREAD} AND (${own ? isNear : '1'})`,
    params: { site, key, steps, crawl: own?.crawl ?? '' },
    colocated: true,
    interactive: true,
  });
  const lists = (count: number, one: string, many: string): string | false =>
    count > 0 && (count === 1 ? `1 list ${one}` : `${count.toLocaleString('en')} lists ${many}`);
  const causes = [
    lists(unread, 'has failed or is not read yet', 'have failed or are not read yet'),
    lists(partial, 'is known only in part', 'are known only in part'),
  ].filter(Boolean);
  if (causes.length > 0) return `A shorter chain may exist: ${causes.join(', and ')}.`;
  const isGoing = (own ? [own] : crawls).some(({ wholeAt, lastTime }) => wholeAt < lastTime);
  return isGoing ? 'A shorter chain may exist: the crawl has not come to its end.' : undefined;
}
