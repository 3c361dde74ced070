// The files of a data set, each as a query. A file whose name starts with `_` is only for `weir import`.

import { quoteName } from '../connection/connection.js';
import type { PublicView } from '../schema/public-views.js';
import { WITH_IMPORTED_COLUMNS } from '../schema/views.js';
import { originName } from '../sightings/origins.js';

export interface Part {
  name: string;
  sql: string;
  columns: string[];
  /** Enough columns to give the rows one order. Without it, the query has its own. */
  order?: string | undefined;
}

const TRAFFIC_SORT = 'method, direction, family, client, origin';
const ORDERS: Record<string, string> = {
  torrents: 'infohash',
  torrent_metadata: 'infohash',
  files: 'infohash, position',
  hybrids: 'infohash',
  swarms: 'infohash, time',
  sightings: 'time, kind, infohash, id',
  daily_announces: 'day, infohash',
  origin_announces: 'day, infohash, origin',
  origins: 'name, kind',
  dht_traffic: `minute, ${TRAFFIC_SORT}`,
  dht_messages: 'time, node_id, id',
  dht_nodes: 'peer, node_id, subnet, family',
  users: 'site, name',
  user_levels: 'site, root, name',
  friendships: 'site, user, position, friend',
  friendship_changes: 'site, user, time, friend, change',
};

/** `purged` lists what a block list or the owner threw out, which would help others to find just that. */
export const isPublished = ({ name }: PublicView): boolean => name !== 'purged';

export function partOf({ name, columns, isOwn }: PublicView, key?: string[]): Part {
  return {
    name,
    sql: (!isOwn && WITH_IMPORTED_COLUMNS[name]) || `SELECT * FROM ${quoteName(name)}`,
    columns: [
      ...columns.map((column) => column.name),
      ...(name === 'sightings' || name === 'dht_messages' ? ['id'] : []),
      ...(name === 'friendships' && !isOwn ? ['root'] : []),
    ],
    order: isOwn ? key?.map(quoteName).join(', ') : ORDERS[name],
  };
}

const WITH_RAW_ROWS = '(SELECT DISTINCT origin, toDate(time) FROM _sightings)';

/** What the views add up, and an import has to get apart so that it counts nothing twice. */
export const IMPORTED_PARTS: Part[] = [
  {
    name: '_traffic',
    sql: `SELECT minute, observer, method, direction, family, client, ${originName('t.origin')} AS origin,
            arrayMap(second -> t.by_second[second], range(60)) AS by_second, arraySort(t.marks) AS marks
          FROM _traffic AS t FINAL`,
    columns: ['observer', 'marks'],
    order: `minute, observer, ${TRAFFIC_SORT}, by_second`,
  },
  {
    name: '_swarms',
    sql: 'SELECT infohash, time, seeders, leechers FROM _swarms FINAL',
    columns: ['infohash'],
    order: 'infohash, time',
  },
  {
    // What is known of hashes beyond their sightings, since retention has dropped those or they were never here.
    name: '_activity',
    sql: `SELECT infohash, origin, first_seen, last_seen, days FROM (
            SELECT infohash, toString(s.origin) AS origin, min(s.first_seen) AS first_seen, max(s.last_seen) AS last_seen
            FROM _seen AS s GROUP BY infohash, origin
          ) AS seen LEFT JOIN (
            SELECT infohash, toString(a.origin) AS origin,
              arraySort(groupArray((day, toUInt64(announces), toUInt64(fingerprint)))) AS days
            FROM _announces AS a FINAL WHERE (a.origin, day) NOT IN ${WITH_RAW_ROWS} GROUP BY infohash, origin
          ) AS counted USING (infohash, origin)
          WHERE notEmpty(days) OR (origin, toDate(first_seen)) NOT IN ${WITH_RAW_ROWS}
            OR (origin, toDate(last_seen)) NOT IN ${WITH_RAW_ROWS}`,
    columns: ['infohash', 'days'],
    order: 'infohash, origin',
  },
];

const PRIVATE_HASHES = `SELECT arrayJoin([infohash, left(infohash_v2, 40)]) AS hash FROM torrents WHERE private AND hash != ''`;

/** Its hash alone is enough to find a private torrent's peers, so every row that names it stays out. */
export function withoutPrivate(part: Part): Part {
  const naming = part.columns.filter((name) => name === 'infohash' || name === 'target');
  const conditions = naming.map((name) => `ifNull(lower(toString(${name})), '') NOT IN (${PRIVATE_HASHES})`);
  return naming.length > 0 ? { ...part, sql: `SELECT * FROM (${part.sql}) WHERE ${conditions.join(' AND ')}` } : part;
}
