import { insertRows, selectRows, toDateTime, type Connection } from '../connection/connection.js';

/** The rows that the views show. Look-ups go under the views, where they can use the keys. */
export const IN_SHOWN_CRAWL = '(site, crawl) IN (SELECT site, crawl FROM _shown_crawls)';

/** What some events tell of their crawl. Times are in microseconds. */
export interface CrawlProgress {
  site: string;
  crawl: string;
  firstTime: number;
  lastTime: number;
  /** When it came to its end, or 0. */
  wholeAt: number;
  listsRead: number;
}

export function storeProgress(connection: Connection, crawls: readonly CrawlProgress[]): Promise<void> {
  return insertRows(
    connection,
    '_readings',
    ['site', 'crawl', 'first_time', 'last_time', 'whole_at', 'lists_read'],
    crawls.map(({ site, crawl, firstTime, lastTime, wholeAt, listsRead }) => [
      site,
      crawl,
      ...[firstTime, lastTime, wholeAt].map(toDateTime),
      listsRead,
    ]),
  );
}

/** Frees the disk space of the crawls that had fallen silent before the shown one began. Any other may still be running. */
export async function dropReplacedCrawls(connection: Connection, site: string): Promise<void> {
  const replaced = await selectRows<{ crawl: string; silent_since: number }>(connection, {
    sql: `SELECT crawl, toUnixTimestamp64Micro(last_time) AS silent_since FROM _readings FINAL
          WHERE site = {site:String}
            AND last_time < (SELECT min(first_time) FROM _readings WHERE site = {site:String} AND ${IN_SHOWN_CRAWL})
            AND crawl IN (SELECT crawl FROM _users WHERE site = {site:String}
                          UNION DISTINCT SELECT crawl FROM _friendships WHERE site = {site:String})`,
    params: { site },
  });
  if (replaced.length === 0) return;
  const crawls = replaced.map(({ crawl }) => crawl);
  const until = replaced.reduce((latest, { silent_since }) => Math.max(latest, silent_since), 0);
  for (const table of ['_friendships', '_users']) {
    await connection.execute({
      sql: `ALTER TABLE ${table} DELETE WHERE site = {site:String} AND crawl IN {crawls:Array(String)}
              AND toUnixTimestamp64Micro(time) <= {until:Int64} SETTINGS mutations_sync = 1`,
      params: { site, crawls, until },
    });
  }
}
