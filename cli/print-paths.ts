import { WeirError } from '../base/errors.js';
import { stderrLog } from '../base/log.js';
import { bind, type Connection } from '../store/connection/connection.js';
import { chainsBetween, mutualFriends } from '../store/graph/between.js';
import { shortestChains, type ShortestChains } from '../store/graph/chains.js';
import {
  crawledSites,
  doubtAbout,
  findUsers,
  pairsOnOneSite,
  profilesOf,
  similarNames,
} from '../store/graph/friends.js';
import type { FoundUser, Profile } from '../store/graph/friends.js';
import type { Format } from './command.js';
import { printRows } from './print-rows.js';

interface Request {
  user: string;
  site: string | undefined;
  format: Format;
}

export interface PathRequest extends Request {
  /** With it, chains lead from `user` to this one. */
  to: string | undefined;
  bothWays: boolean | undefined;
  all: boolean;
  limit: number;
}

interface Answer extends ShortestChains {
  user: FoundUser;
}

const COLUMNS =
  'site String, name String, level UInt32, path Array(String), status String, chains UInt256, chain String';
const TABLE_COLUMNS = 'site, name, level, status, chain';

/** Prints what `weir path` was asked for, and gives its exit status. */
export async function printPaths(connection: Connection, request: PathRequest, signal: AbortSignal): Promise<number> {
  const { to, all, format } = request;
  const answers = await (to === undefined ? fromRoot(connection, request) : between(connection, request, to));
  if (answers.length === 0) return 1;
  const rows: string[] = [];
  for (const { user, count, chains } of answers) {
    const { site, name, status } = user;
    const level = (chains[0]?.length ?? 1) - 1;
    const total = `${count.toLocaleString('en')} shortest chain${count === 1n ? '' : 's'} to ${name} on ${site}`;
    if (all) stderrLog.info(count > chains.length ? `${total}; these are the first ${chains.length} (--limit)` : total);
    const doubt = await doubtAbout(connection, site, level, to === undefined);
    if (doubt) stderrLog.info(doubt);
    const profiles = await profilesOf(connection, site, chains.flat());
    for (const path of chains) {
      const chain = path.map((step) => labelOf(step, profiles.get(step))).join(' → ');
      rows.push(JSON.stringify([site, name, level, path, status, String(count), chain]));
    }
  }
  // The rows go through the store, which writes every format.
  const shown = format === 'table' ? TABLE_COLUMNS : all ? '* EXCEPT chain' : '* EXCEPT (chains, chain)';
  const sql = `SELECT ${shown} FROM format(JSONCompactEachRow, '${COLUMNS}', {rows:String})`;
  await printRows(connection, { sql, params: { rows: rows.join('\n') }, signal }, format);
  return 0;
}

/** Prints what `weir mutual` was asked for, and gives its exit status. */
export async function printMutualFriends(
  connection: Connection,
  request: Request & { other: string },
  signal: AbortSignal,
): Promise<number> {
  const pairs = await pairsOf(connection, request, request.other);
  const unread = pairs.flat().filter(({ status }) => status !== 'fetched');
  for (const { name, site, status } of unread)
    stderrLog.info(`The list of ${name} on ${site} is not known: ${status}.`);
  if (pairs.length === 0) return 1;
  const sql = pairs.map((pair) => `(${bind(mutualFriends(...pair))})`).join(' UNION ALL ');
  await printRows(connection, { sql, signal }, request.format);
  return unread.length > 0 ? 1 : 0;
}

/** Where names are numbers, a field called `name` tells who is meant. */
function labelOf(name: string, profile: Profile | undefined): string {
  const shown = profile?.fields.name;
  return shown && shown !== name ? `${shown} (${name})` : name;
}

async function fromRoot(connection: Connection, { user: typed, site, all, limit }: PathRequest): Promise<Answer[]> {
  const answers: Answer[] = [];
  for (const user of await findOrExplain(connection, typed, site)) {
    answers.push({
      user,
      ...(all ? await shortestChains(connection, user, limit) : { count: 1n, chains: [user.path] }),
    });
  }
  return answers;
}

async function between(connection: Connection, request: PathRequest, typed: string): Promise<Answer[]> {
  const { all, limit, bothWays = false } = request;
  const answers: Answer[] = [];
  for (const [from, to] of await pairsOf(connection, request, typed)) {
    const found = await chainsBetween(connection, { from, to, bothWays, limit: all ? limit : 1 });
    if (found) answers.push({ user: to, ...found });
    else {
      const cause = from.status === 'fetched' ? '' : `, whose list is not known (${from.status}),`;
      const advice = bothWays ? '' : ' --both-ways also follows friendships backwards.';
      stderrLog.info(`No chain of friends leads from ${from.name}${cause} to ${to.name} on ${to.site}.${advice}`);
    }
  }
  return answers;
}

/** The two users, on each site that has both. */
async function pairsOf(
  connection: Connection,
  { user, site }: Request,
  other: string,
): Promise<[FoundUser, FoundUser][]> {
  const [firsts, seconds] = [await findOrExplain(connection, user, site), await findOrExplain(connection, other, site)];
  const pairs = pairsOnOneSite(firsts, seconds);
  if (pairs.length === 0 && firsts.length > 0 && seconds.length > 0) {
    throw new WeirError(
      `"${user}" is on ${firsts[0]?.site} and "${other}" is on ${seconds[0]?.site}; no site has both`,
    );
  }
  return pairs;
}

async function findOrExplain(connection: Connection, typed: string, site: string | undefined): Promise<FoundUser[]> {
  const found = await findUsers(connection, typed, site);
  if (found.length === 0) for (const line of await describeStranger(connection, typed, site)) stderrLog.info(line);
  return found;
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
