import { buffer } from 'node:stream/consumers';
import { WeirError } from '../../base/errors.js';
import { selectRows, type Connection } from '../connection/connection.js';
import { IN_SHOWN_CRAWL, isKnownFriendship, knownUsers } from './shown.js';

/** Each takes 16 bytes on its way here, and 4 from then on. */
const MAX_FRIENDSHIPS = 100_000_000;
const ON_SITE = 'site = {site:String}';

/** A site's friendships in memory, with users as numbers from 0. */
export interface Graph {
  size: number;
  /** User `n` is on the lists of `listers[starts[n]]` up to, but without, `listers[starts[n + 1]]`. */
  starts: Uint32Array;
  listers: Uint32Array;
  /** Each user's 64-bit hash as two words, the low one first, in rising order. */
  hashes: Uint32Array;
}

/** Users travel as hashes, so that neither side has to hold a table of names. */
export async function loadGraph(connection: Connection, site: string, signal?: AbortSignal): Promise<Graph> {
  const words = async (sql: string): Promise<Uint32Array> => {
    const query = { sql, params: { site }, format: 'RowBinary', colocated: true, interactive: true, signal };
    const bytes = await buffer(connection.query(query));
    const aligned = bytes.byteOffset % 4 === 0 ? bytes : new Uint8Array(bytes);
    return new Uint32Array(aligned.buffer, aligned.byteOffset, aligned.length / 4);
  };
  const hashes = await words(
    `SELECT DISTINCT cityHash64(key) AS hash FROM _users WHERE ${ON_SITE} AND ${IN_SHOWN_CRAWL} ORDER BY hash`,
  );
  const pairs = await words(
    `SELECT cityHash64(friend_key), cityHash64(user_key) FROM _friendships FINAL WHERE ${isKnownFriendship()} LIMIT ${MAX_FRIENDSHIPS + 1}`,
  );
  if (pairs.length / 4 > MAX_FRIENDSHIPS) throw new WeirError(`${site} has more than ${MAX_FRIENDSHIPS} friendships`);

  // Two passes: one numbers the pairs in place and counts each user's listers, and one files them.
  const size = hashes.length / 2;
  const numberOf = finderIn(hashes);
  const starts = new Uint32Array(size + 1);
  let known = 0;
  for (let at = 0; at < pairs.length; at += 4) {
    const [friend, user] = [numberOf(pairs, at), numberOf(pairs, at + 2)];
    // While a crawl is being stored, a friendship can arrive before its users.
    if (friend < 0 || user < 0) continue;
    pairs[known++] = friend;
    pairs[known++] = user;
    starts[friend]!++;
  }
  for (let user = 1; user <= size; user++) starts[user]! += starts[user - 1]!;
  const listers = new Uint32Array(known / 2);
  for (let at = 0; at < known; at += 2) listers[--starts[pairs[at]!]!] = pairs[at + 1]!;
  return { size, starts, listers, hashes };
}

/** The handles or else the names of some of a graph's users, in the same order. */
export async function namesOf(connection: Connection, site: string, graph: Graph, users: number[]): Promise<string[]> {
  const hashes = users.map((user) =>
    String((BigInt(graph.hashes[2 * user + 1]!) << 32n) | BigInt(graph.hashes[2 * user]!)),
  );
  const rows = await selectRows<{ hash: string; name: string; handle: string }>(connection, {
    sql: `SELECT toString(cityHash64(key)) AS hash, name, fields['handle'] AS handle
          FROM ${knownUsers(`${ON_SITE} AND toString(cityHash64(key)) IN {hashes:Array(String)}`)}`,
    params: { site, hashes },
    colocated: true,
    interactive: true,
  });
  const names = new Map(rows.map(({ hash, name, handle }) => [hash, handle || name]));
  return hashes.map((hash) => names.get(hash) ?? '');
}

/** Finds the number of the hash at a place in `words`, or -1. Hashes are spread evenly, so it lies near its share. */
function finderIn(hashes: Uint32Array): (words: Uint32Array, at: number) => number {
  const size = hashes.length / 2;
  const slotOf = (high: number): number => Math.floor((high / 2 ** 32) * size);
  const firstInSlot = new Uint32Array(size + 1).fill(size);
  for (let user = size - 1; user >= 0; user--) firstInSlot[slotOf(hashes[2 * user + 1]!)] = user;
  return (words, at) => {
    const [low, high] = [words[at]!, words[at + 1]!];
    for (let user = firstInSlot[slotOf(high)]!; user < size && hashes[2 * user + 1]! <= high; user++) {
      if (hashes[2 * user] === low && hashes[2 * user + 1] === high) return user;
    }
    return -1;
  };
}
