import { randomBytes } from 'node:crypto';
import { IN_SHOWN_CRAWL } from '../graph/shown.js';
import type { Part } from './parts.js';

/** The first 32 bits of every node ID that the store has met, as bytes. */
const ID_PREFIXES = `SELECT DISTINCT toString(arrayJoin(arrayConcat(nodes, nodes6, [toFixedString(left(node_id, 4), 4)])))
  FROM _messages WHERE node_id != ''`;
const STORED_HASHES = 'SELECT cityHash64(arrayJoin([infohash, left(infohash_v2, 40)])) FROM torrent_metadata';
const CASE_SENSITIVE_SITES = `SELECT DISTINCT site FROM _users WHERE case_sensitive AND ${IN_SHOWN_CRAWL}`;
/** An `id` has this much of a hash of its sender and transaction. */
const ID_HASH_RANGE = 4096;

/**
 * Gives a function that hides people in a file's rows. Its key lives only in that function and in its queries, where
 * ClickHouse leaves the key of HMAC out of its logs. Equal values stay equal across the files, so counts and joins hold.
 */
export function anonymiser(): (part: Part) => Part {
  const key = randomBytes(32).toString('hex');
  const keyed = (use: string, value: string): string =>
    `HMAC('sha256', concat('${use} ', toString(${value})), '${key}')`;
  const hex = (use: string, value: string, digits: number): string =>
    `lower(hex(left(${keyed(use, value)}, ${digits / 2})))`;
  const number = (use: string, value: string, bytes: number): string =>
    `reinterpretAsUInt64(left(${keyed(use, value)}, ${bytes}))`;
  const unlessEmpty = (value: string, hidden: string): string => `if(${value} = '', '', ${hidden})`;

  const address = (value: string): string => unlessEmpty(value, hex('address', value, 16));
  // Replies name nodes by their first 8 digits, so those are hashed apart.
  const prefix = (value: string): string => hex('prefix', value, 8);
  const nodeId = (value: string): string =>
    unlessEmpty(value, `concat(${prefix(`left(${value}, 8)`)}, ${hex('node', value, 32)})`);
  const prefixes = (value: string): string => `arrayMap(id -> ${prefix('id')}, ${value})`;
  // Nodes look up their own ID, or one close to it, as if it were a torrent's.
  const hash = (value: string): string =>
    `if(unhex(left(${value}, 8)) IN (${ID_PREFIXES}) AND cityHash64(${value}) NOT IN (${STORED_HASHES}), ${nodeId(value)}, ${value})`;
  const user = (value: string): string =>
    hex(
      'user',
      `concat(part.site, '/', if(part.site IN (${CASE_SENSITIVE_SITES}), ${value}, lowerUTF8(${value})))`,
      16,
    );
  const mark = (value: string): string => number('mark', value, 6);
  const blank = (value: string): string => `defaultValueOfArgumentType(${value})`;

  const byColumn: Record<string, (value: string) => string> = {
    ...{ peer: address, to_peer: address, subnet: address },
    ...{ node_id: nodeId, nodes: prefixes, nodes6: prefixes },
    ...{ user, friend: user, user_handle: blank, friend_handle: blank },
    root: (value) => unlessEmpty(value, user(value)),
    ...{ address: blank, port: blank, url: blank, fields: blank, comment: blank },
    target: (value) => `if(part.method IN ('get_peers', 'announce_peer'), ${hash(value)}, ${nodeId(value)})`,
    id: (value) => `toUInt32(bitXor(${value}, ${number('id', 'part.time', 2)} % ${ID_HASH_RANGE}))`,
    // An observer's name starts with one of the marks that others may have.
    observer: (value) => {
      const own = mark(`reinterpretAsUInt64(reverse(unhex(left(${value}, 12))))`);
      return `concat(leftPad(lower(hex(${own})), 12, '0'), ${hex('observer', value, 4)})`;
    },
    marks: (value) => `arraySort(arrayMap(one -> ${mark('one')}, ${value}))`,
    days: (value) => `arrayMap(one -> (one.1, one.2, toUInt64(one.3 - one.3 % ${ID_HASH_RANGE})), ${value})`,
  };
  const ofSightings = { infohash: hash };
  const ofUsers = { name: user, path: (value: string) => `arrayMap(step -> ${user('step')}, ${value})` };
  const byPart: Record<string, typeof byColumn> = {
    ...{ users: ofUsers, user_levels: ofUsers },
    ...{ sightings: ofSightings, daily_announces: ofSightings, origin_announces: ofSightings, _activity: ofSightings },
  };

  return (part) => {
    const replaced = part.columns.flatMap((name) => {
      const hide = byPart[part.name]?.[name] ?? byColumn[name];
      return hide ? `${hide(`part.${name}`)} AS ${name}` : [];
    });
    return replaced.length > 0
      ? { ...part, sql: `SELECT * REPLACE (${replaced.join(', ')}) FROM (${part.sql}) AS part` }
      : part;
  };
}
