import { selectRows, type Connection } from '../connection/connection.js';
import { deleteRows, OF_CRAWLS, PROGRESS, type CrawlProgress } from './crawls.js';
import { reviseCrawls } from './revisions.js';
import { IN_WHOLE_CRAWL, REMOVED_CRAWL, SHOWN_CRAWLS } from './shown.js';

/** The latest first. */
export function shownCrawls(connection: Connection, site: string): Promise<CrawlProgress[]> {
  return selectRows(connection, {
    sql: `SELECT ${PROGRESS} FROM (${SHOWN_CRAWLS}) WHERE site = {site:String} ORDER BY last_time DESC, crawl`,
    params: { site },
  });
}

/** Removes a root's crawl. The other roots keep its lists of the users whom they reach, where those are the latest. */
export async function removeCrawl(connection: Connection, removed: CrawlProgress): Promise<void> {
  await reviseCrawls(connection, removed.site);
  await deleteCrawl(connection, removed);
}

/** Deletes a shown crawl, and those that would be shown in its place. The history stays. */
export async function deleteCrawl(connection: Connection, removed: CrawlProgress): Promise<void> {
  const { site, root, caseSensitive } = removed;
  const others = await selectRows<{ crawl: string }>(connection, {
    sql: `SELECT crawl FROM _readings FINAL WHERE site = {site:String} AND if(root = '',
            crawl NOT IN (SELECT crawl FROM (${SHOWN_CRAWLS}) WHERE site = {site:String}),
            root = {root:String} AND case_sensitive = {caseSensitive:UInt8})`,
    params: { site, root, caseSensitive: Number(caseSensitive) },
  });
  const crawls = [removed, ...others].map(({ crawl }) => crawl);
  await connection.execute({
    sql: `INSERT INTO _friendship_changes SELECT * REPLACE ('${REMOVED_CRAWL}' AS crawl)
          FROM (SELECT * FROM _friendship_changes WHERE ${OF_CRAWLS} AND ${IN_WHOLE_CRAWL})`,
    params: { site, crawls },
  });
  await deleteRows(connection, ['_friendships', '_users', '_friendship_changes', '_readings'], site, crawls);
}

/**
 * Frees the disk space of the crawls that had fallen silent before the one that is shown in their place began. Any other
 * may still be running.
 */
export async function dropReplacedCrawls(connection: Connection, site: string): Promise<void> {
  const shown = await shownCrawls(connection, site);
  const stored = await selectRows<Pick<CrawlProgress, 'crawl' | 'root' | 'lastTime'>>(connection, {
    sql: `SELECT crawl, root, toUnixTimestamp64Micro(last_time) AS lastTime FROM _readings FINAL
          WHERE site = {site:String} AND crawl IN (SELECT crawl FROM _users WHERE site = {site:String}
            UNION DISTINCT SELECT crawl FROM _friendships WHERE site = {site:String})`,
    params: { site },
  });
  const replaced = stored.filter(({ root, lastTime }) =>
    shown.some((one) => (!root || one.root === root) && lastTime < one.firstTime),
  );
  if (replaced.length === 0) return;
  const crawls = replaced.map(({ crawl }) => crawl);
  const until = replaced.reduce((latest, { lastTime }) => Math.max(latest, lastTime), 0);
  await deleteRows(connection, ['_friendships', '_users'], site, crawls, `toUnixTimestamp64Micro(time) <= ${until}`);
}
