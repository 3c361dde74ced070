import { stderrLog } from '../base/log.js';
import { bind, type Connection } from '../store/connection/connection.js';
import { chainsBetween, mutualFriends } from '../store/graph/between.js';
import { chainsFromRoot, doubtAbout, type Answer } from '../store/graph/roots.js';
import { profilesOf, type FoundUser } from '../store/graph/users.js';
import type { Format } from './command.js';
import { findRoots, findUsers, nameOf, pairUp } from './find-users.js';
import { printRows } from './print-rows.js';

interface Request {
  user: string;
  site: string | undefined;
  format: Format;
}

export interface PathRequest extends Request {
  /** With it, chains lead from `user` to this one. */
  to: string | undefined;
  root: string | undefined;
  bothWays: boolean | undefined;
  all: boolean;
  limit: number;
}

type Found = [user: FoundUser, answer: Answer][];

const COLUMNS =
  'site String, name String, level UInt32, path Array(String), status String, chains UInt256, chain String';
const TABLE_COLUMNS = 'site, name, level, status, chain';

/** Prints what `weir path` was asked for, and gives its exit status. */
export async function printPaths(connection: Connection, request: PathRequest, signal: AbortSignal): Promise<number> {
  const { to, all, format } = request;
  const found = await (to === undefined ? fromRoot(connection, request) : between(connection, request, to));
  if (found.length === 0) return 1;
  const rows: string[] = [];
  for (const [user, { count, chains, doubt, isBackwards }] of found) {
    const { site, name, status } = user;
    const total = `${count.toLocaleString('en')} shortest chain${count === 1n ? '' : 's'} to ${nameOf(user)} on ${site}`;
    if (all) stderrLog.info(count > chains.length ? `${total}; these are the first ${chains.length} (--limit)` : total);
    if (doubt) stderrLog.info(found.length > 1 ? `${site}: ${doubt}` : doubt);
    const profileOf = await profilesOf(connection, site, chains.flat());
    for (const steps of chains) {
      const arrowTo = (at: number): string => (isBackwards?.(steps[at - 1] ?? '', steps[at] ?? '') ? ' ← ' : ' → ');
      const path = steps.map(profileOf);
      const chain = path.map((step, at) => (at > 0 ? arrowTo(at) : '') + nameOf(step)).join('');
      rows.push(
        JSON.stringify([site, name, path.length - 1, path.map((step) => step.name), status, String(count), chain]),
      );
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
  { user, other, site, format }: Request & { other: string },
  signal: AbortSignal,
): Promise<number> {
  const pairs = pairUp(await findUsers(connection, user, site), await findUsers(connection, other, site));
  const unread = pairs.flat().filter(({ status }) => status !== 'fetched');
  for (const one of unread) stderrLog.info(`The list of ${nameOf(one)} on ${one.site} is ${unknown(one)}.`);
  if (pairs.length === 0) return 1;
  const hasHandles = pairs.flat().some(({ fields }) => fields.handle);
  const each = pairs.map((pair) => `(${bind(mutualFriends(...pair))})`).join(' UNION ALL ');
  await printRows(
    connection,
    { sql: `SELECT * ${hasHandles ? '' : 'EXCEPT handle'} FROM (${each})`, colocated: true, signal },
    format,
  );
  return unread.length > 0 ? 1 : 0;
}

const unknown = ({ status }: FoundUser): string =>
  status === 'partial' ? 'known only in part' : `not known: ${status}`;

async function fromRoot(connection: Connection, request: PathRequest): Promise<Found> {
  const { site, all, limit } = request;
  const users = await findUsers(connection, request.user, site);
  const pairs: [FoundUser | undefined, FoundUser][] =
    request.root === undefined
      ? users.map((user) => [undefined, user])
      : pairUp(await findRoots(connection, request.root, site), users);
  const found: Found = [];
  for (const [root, user] of pairs) {
    const answer = await chainsFromRoot(connection, { user, root, limit: all ? limit : undefined });
    if (answer) found.push([user, answer]);
    else
      stderrLog.info(
        `No chain of friends leads from ${root ? nameOf(root) : user.path[0]} to ${nameOf(user)} on ${user.site}.`,
      );
  }
  return found;
}

async function between(connection: Connection, request: PathRequest, typed: string): Promise<Found> {
  const { user, site, all, limit, bothWays = false } = request;
  const found: Found = [];
  for (const [from, to] of pairUp(await findUsers(connection, user, site), await findUsers(connection, typed, site))) {
    const chains = await chainsBetween(connection, { from, to, bothWays, limit: all ? limit : 1 });
    if (chains) found.push([to, { ...chains, doubt: await doubtAbout(connection, to, chains) }]);
    else {
      const cause = from.status === 'fetched' ? '' : ` (whose list is ${unknown(from)})`;
      const advice = bothWays ? '' : ' --both-ways also follows friendships backwards.';
      stderrLog.info(`No chain of friends leads from ${nameOf(from)}${cause} to ${nameOf(to)} on ${to.site}.${advice}`);
    }
  }
  return found;
}
