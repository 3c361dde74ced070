import { insertRows, toDateTime, type Connection } from '../connection/connection.js';

export const OF_CRAWLS = 'site = {site:String} AND crawl IN {crawls:Array(String)}';

/** What some events tell of their crawl. Times are in microseconds. */
export interface CrawlProgress {
  site: string;
  crawl: string;
  /** The key of the root, or empty if these events don't tell it. */
  root: string;
  caseSensitive: boolean;
  firstTime: number;
  lastTime: number;
  /** When it came to its end, or 0. */
  wholeAt: number;
  listsRead: number;
}

/** The columns of `_readings` as a `CrawlProgress`. */
export const PROGRESS = `site, crawl, root, toBool(case_sensitive) AS caseSensitive, lists_read AS listsRead,
  toUnixTimestamp64Micro(first_time) AS firstTime, toUnixTimestamp64Micro(last_time) AS lastTime,
  toUnixTimestamp64Micro(whole_at) AS wholeAt`;

export function storeProgress(connection: Connection, crawls: readonly CrawlProgress[]): Promise<void> {
  return insertRows(
    connection,
    '_readings',
    ['site', 'crawl', 'root', 'case_sensitive', 'first_time', 'last_time', 'whole_at', 'lists_read'],
    crawls.map(({ site, crawl, root, caseSensitive, firstTime, lastTime, wholeAt, listsRead }) => [
      ...[site, crawl, root, Number(caseSensitive)],
      ...[firstTime, lastTime, wholeAt].map(toDateTime),
      listsRead,
    ]),
  );
}

export async function deleteRows(
  connection: Connection,
  tables: string[],
  site: string,
  crawls: string[],
  condition = '1',
): Promise<void> {
  for (const table of tables) {
    await connection.execute({
      sql: `ALTER TABLE ${table} DELETE WHERE ${OF_CRAWLS} AND ${condition} SETTINGS mutations_sync = 1`,
      params: { site, crawls },
    });
  }
}
