import { stderrLog } from '../base/log.js';
import type { Connection, Statement } from '../store/connection.js';
import { shortestChains } from '../store/friends-chains.js';
import { crawledSites, findUsers, similarNames, userRows, type FoundUser } from '../store/friends.js';
import type { Format } from './command.js';
import { printRows } from './print-rows.js';

export interface PathRequest {
  user: string;
  site: string | undefined;
  all: boolean;
  limit: number;
  format: Format;
}

const TABLE_COLUMNS = `site, name, level, status, arrayStringConcat(path, ' → ') AS chain`;

/** Prints what `weir path` was asked for, and gives its exit status. */
export async function printPaths(connection: Connection, request: PathRequest, signal: AbortSignal): Promise<number> {
  const { user, site, all, limit, format } = request;
  const found = await findUsers(connection, user, site);
  if (found.length === 0) {
    for (const line of await describeStranger(connection, user, site)) stderrLog.info(line);
    return 1;
  }
  const { sql, params } = all ? await chainRows(connection, found, limit) : userRows(user, site);
  const shown = format === 'table' ? `SELECT ${TABLE_COLUMNS} FROM (${sql})` : sql;
  await printRows(connection, { sql: shown, params, signal }, format);
  return 0;
}

/** A row of `users` for each chain, with their count. They go through the store, which writes every format. */
async function chainRows(connection: Connection, users: readonly FoundUser[], limit: number): Promise<Statement> {
  const rows: string[] = [];
  for (const user of users) {
    const { site, name, level, status } = user;
    const { count, chains } = await shortestChains(connection, user, limit);
    const total = `${count.toLocaleString('en')} shortest chain${count === 1n ? '' : 's'} to ${name} on ${site}`;
    stderrLog.info(count > chains.length ? `${total}; these are the first ${chains.length} (--limit)` : total);
    for (const path of chains) rows.push(JSON.stringify([site, name, level, path, status, String(count)]));
  }
  const columns = 'site String, name String, level UInt32, path Array(String), status String, chains UInt256';
  return {
    sql: `SELECT * FROM format(JSONCompactEachRow, '${columns}', {rows:String})`,
    params: { rows: rows.join('\n') },
  };
}

async function describeStranger(connection: Connection, name: string, site: string | undefined): Promise<string[]> {
  const crawled = await crawledSites(connection);
  if (crawled.length === 0) return ['This store has no users yet. "weir run friends" crawls a site.'];
  const searched = crawled.filter((one) => !site || one.site === site);
  const namesOf = (sites: typeof crawled): string => sites.map((one) => one.site).join(', ');
  if (searched.length === 0) return [`This store has no site "${site}". It has ${namesOf(crawled)}.`];

  const lines = [`No chain of friends leads to "${name}" on ${namesOf(searched)}.`];
  const similar = await similarNames(connection, name, site);
  const names = similar.map((one) => (searched.length > 1 ? `${one.name} (${one.site})` : one.name));
  if (names.length > 0) lines.push(`Similar names: ${names.join(', ')}`);
  const unread = searched.reduce((sum, one) => sum + one.unread, 0);
  if (unread > 0) lines.push(`There may be one yet. Users still queued or failed: ${unread.toLocaleString('en')}`);
  return lines;
}
