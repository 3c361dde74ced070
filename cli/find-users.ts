// The users that a command's arguments mean. Where one means nobody or several, this says so on standard error.

import { WeirError } from '../base/errors.js';
import { stderrLog } from '../base/log.js';
import type { Connection } from '../store/connection/connection.js';
import { usersInHistory } from '../store/graph/changes.js';
import { crawledSites, labelOf, lookUp, pairsOnOneSite, similarUsers } from '../store/graph/users.js';
import type { FoundUser, Profile } from '../store/graph/users.js';

export function nameOf(user: Profile): string {
  const [shown, detail] = labelOf(user);
  return detail === undefined ? shown : `${shown} (${detail})`;
}

/** At most one on each site. */
export async function findUsers(connection: Connection, typed: string, site = ''): Promise<FoundUser[]> {
  const { users, namesakes } = await lookUp(connection, typed, site);
  if (namesakes.length > 0) {
    stderrLog.info(`Several users are called "${typed}". Give one of these in its place:`);
    for (const user of namesakes)
      stderrLog.info(`  ${user.name}  ${nameOf(user)} on ${user.site}, at level ${user.level}`);
  } else if (users.length === 0)
    for (const line of await describeStranger(connection, typed, site)) stderrLog.info(line);
  return users;
}

export async function findRoots(connection: Connection, typed: string, site = ''): Promise<FoundUser[]> {
  const users = await findUsers(connection, typed, site);
  const roots = users.filter(({ level }) => level === 0);
  if (roots.length > 0 || users.length === 0) return roots;
  throw new WeirError(`no crawl has started from "${typed}"; "weir roots" lists those that did`);
}

/** The two users, on each site that has both. */
export function pairUp(firsts: FoundUser[], seconds: FoundUser[]): [FoundUser, FoundUser][] {
  const [pairs, [first], [second]] = [pairsOnOneSite(firsts, seconds), firsts, seconds];
  if (pairs.length > 0 || !first || !second) return pairs;
  throw new WeirError(
    `"${nameOf(first)}" is on ${first.site} and "${nameOf(second)}" is on ${second.site}; no site has both`,
  );
}

async function describeStranger(connection: Connection, name: string, site: string): Promise<string[]> {
  const crawled = await crawledSites(connection);
  if (crawled.length === 0) return ['This store has no users yet. "weir run friends" crawls a site.'];
  const searched = crawled.filter((one) => !site || one.site === site);
  const namesOf = (sites: typeof crawled): string => sites.map((one) => one.site).join(', ');
  if (searched.length === 0) return [`This store has no site "${site}". It has ${namesOf(crawled)}.`];

  const lines = [`No chain of friends leads to "${name}" on ${namesOf(searched)}.`];
  for (const user of await usersInHistory(connection, name, site)) {
    lines.push(
      `${nameOf(user)} was on ${user.site}, and is no longer reached. The view friendship_changes tells more.`,
    );
  }
  const similar = await similarUsers(connection, name, site);
  const names = similar.map((one) => (searched.length > 1 ? `${nameOf(one)} (${one.site})` : nameOf(one)));
  if (names.length > 0) lines.push(`Similar names: ${names.join(', ')}`);
  const unread = searched.reduce((sum, one) => sum + one.unread, 0);
  if (unread > 0)
    lines.push(`There may be one yet. Users still queued, failed or partial: ${unread.toLocaleString('en')}`);
  return lines;
}
