import { WeirError } from '../../base/errors.js';
import { selectRows, type Connection, type Statement } from '../connection/connection.js';
import { BACKWARDS, chainsThrough, KEYS_PER_QUERY, type Link, type ShortestChains } from './chains.js';
import { isKnownFriendship, knownUsers } from './shown.js';
import type { FoundUser } from './users.js';

const MAX_LINKS = 3_000_000;
const ON_SITE = 'site = {site:String}';

export interface ChainQuestion {
  from: FoundUser;
  /** Other users that the chains may start from. The nearest is taken, and of several the first. */
  orFrom?: FoundUser[];
  to: FoundUser;
  /** Whether a friendship on one list alone counts in both directions. */
  bothWays: boolean;
  /** How many chains to list. */
  limit: number;
}

/** A breadth-first search from one end of the chain. */
interface Side {
  /** The ends of a link that it knows already, and that it finds. */
  near: 'user_key' | 'friend_key';
  far: 'user_key' | 'friend_key';
  seen: Set<string>;
  frontier: string[];
  /** The links that each step found new users by. */
  steps: Link[][];
}

/**
 * The shortest chains between two users of one site, or undefined if there is none. It searches from both ends, which
 * meets after far fewer users than a search from one would.
 */
export async function chainsBetween(
  connection: Connection,
  question: ChainQuestion,
): Promise<ShortestChains | undefined> {
  const { from, orFrom = [], to, limit } = question;
  const starts = [from, ...orFrom];
  const startKeys = new Set(starts.map(({ key }) => key));
  const forward: Side = {
    near: 'user_key',
    far: 'friend_key',
    seen: new Set(startKeys),
    frontier: [...startKeys],
    steps: [],
  };
  const backward: Side = {
    near: 'friend_key',
    far: 'user_key',
    seen: new Set([to.key]),
    frontier: [to.key],
    steps: [],
  };
  let meeting = startKeys.has(to.key) ? [to.key] : [];
  for (let linksLeft = MAX_LINKS; meeting.length === 0;) {
    const [side, other] =
      forward.frontier.length < backward.frontier.length ? [forward, backward] : [backward, forward];
    if (side.frontier.length === 0) return undefined;
    const links = (await linksFrom(connection, question, side, linksLeft)).filter(
      (link) => !side.seen.has(link[side.far]),
    );
    linksLeft -= links.length;
    side.steps.push(links);
    side.frontier = [...new Set(links.map((link) => link[side.far]))];
    for (const key of side.frontier) side.seen.add(key);
    meeting = side.frontier.filter((key) => other.seen.has(key));
  }
  const [first, ...rest] = [...leadingTo(meeting, forward).reverse(), ...leadingTo(meeting, backward)];
  if (!first) return chainsThrough(to.name, [], limit);
  const nearest = new Set(first.map((link) => link.user_key));
  const start = starts.find(({ key }) => nearest.has(key)) ?? from;
  return chainsThrough(start.name, [first.filter((link) => link.user_key === start.key), ...rest], limit);
}

/** A side's links that lead to these users, from them back to its start. */
function leadingTo(keys: string[], { near, far, steps }: Side): Link[][] {
  let wanted = new Set(keys);
  return steps.toReversed().map((links) => {
    const kept = links.filter((link) => wanted.has(link[far]));
    wanted = new Set(kept.map((link) => link[near]));
    return kept;
  });
}

async function linksFrom(
  connection: Connection,
  { from, to, bothWays }: ChainQuestion,
  { near, far, frontier }: Side,
  linksLeft: number,
): Promise<Link[]> {
  const listers = {
    user_key: 'key IN {keys:Array(String)}',
    friend_key: `key IN (SELECT user_key FROM _friendships WHERE ${ON_SITE} AND friend_key IN {keys:Array(String)})`,
  };
  const where = (end: Side['near']): string =>
    `FROM _friendships WHERE ${isKnownFriendship(ON_SITE, listers[end])} AND ${end} IN {keys:Array(String)}`;
  const reversed = `UNION ALL SELECT friend_key, user_key, user, toUInt32(${BACKWARDS}) ${where(far)}`;
  // Grouping removes the repeats of a row for less than FINAL costs, which would read the columns of every row.
  const sql = `SELECT a AS user_key, b AS friend_key, min(name) AS friend, min(place) AS position
    FROM (SELECT user_key AS a, friend_key AS b, friend AS name, position AS place ${where(near)} ${bothWays ? reversed : ''})
    GROUP BY a, b ORDER BY a, b LIMIT ${linksLeft + 1}`;
  const parts: Link[][] = [];
  for (let start = 0, total = 0; start < frontier.length; start += KEYS_PER_QUERY) {
    const params = { site: from.site, keys: frontier.slice(start, start + KEYS_PER_QUERY) };
    const part = await selectRows<Link>(connection, { sql, params, colocated: true, interactive: true });
    parts.push(part);
    if ((total += part.length) > linksLeft) {
      throw new WeirError(`the search from ${from.name} to ${to.name} runs through more than ${MAX_LINKS} friendships`);
    }
  }
  return parts.flat();
}

/** The users who are on both lists, in the order of the first. */
export function mutualFriends(first: FoundUser, second: FoundUser): Statement {
  return {
    sql: `SELECT site, name, level, status, url, handle FROM (
            SELECT site, key, name, level, status, url, fields['handle'] AS handle FROM ${knownUsers(ON_SITE)}
          ) AS known
          JOIN (
            SELECT friend_key AS key, minIf(position, user_key = {first:String}) AS place FROM _friendships
            WHERE ${isKnownFriendship(ON_SITE, 'key IN ({first:String}, {second:String})')} AND user_key IN ({first:String}, {second:String})
            GROUP BY key HAVING countIf(user_key = {first:String}) > 0 AND countIf(user_key = {second:String}) > 0
          ) AS shared USING key ORDER BY place`,
    params: { site: first.site, first: first.key, second: second.key },
    colocated: true,
  };
}
