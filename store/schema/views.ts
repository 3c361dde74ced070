import { GRAPH_VIEWS } from '../graph/shown.js';
import { ANNOUNCES_OF_DAY } from '../sightings/counts.js';
import { originKind, originName } from '../sightings/origins.js';
import { TORRENT_COLUMNS, UNDERSTOOD_COLUMNS } from '../torrents/rows.js';
import { DHT_NODES, DHT_TRAFFIC } from './traffic-views.js';

/** A row's day is part of its identity. */
const BY_DAY = 'SETTINGS do_not_merge_across_partitions_select_final = 1';
/** All versions of a row have one hash, so the index on it needs no second look for newer ones. */
const LATEST_TORRENTS = '_torrents FINAL SETTINGS use_skip_indexes_if_final_exact_mode = 0';
const HYBRID_HASHES = 'SELECT arrayJoin([hash, infohash]) FROM _second_hashes';

const dailyAnnounces = (condition: string): string =>
  `SELECT day, infohash, ${ANNOUNCES_OF_DAY} AS announces FROM _announces FINAL WHERE ${condition} GROUP BY infohash, day`;
const hex = (column: string): string => `lower(hex(m.${column})) AS ${column}`;
const hexList = (column: string): string => `arrayMap(prefix -> lower(hex(prefix)), m.${column}) AS ${column}`;

const sightings = (
  more = '',
): string => `SELECT time, infohash, kind, client, peer, address, port, fields, ${originName('s.origin')} AS origin${more}
    FROM _sightings AS s FINAL ${BY_DAY}`;
const messages = (
  more = '',
): string => `SELECT time, type, method, ${hex('node_id')}, ${hex('peer')}, ${hex('target')}, client, version,
      ${hex('subnet')}, ${hex('to_peer')}, direction, family, if(is_answer, round_trip / 1000, NULL) AS round_trip_ms,
      ${hexList('nodes')}, ${hexList('nodes6')}, peers, samples, sample_bits, error_code, address, port,
      ${originName('m.origin')} AS origin${more}
    FROM _messages AS m FINAL ${BY_DAY}`;

/** For a data set: views with the further columns that an import needs to give the same rows, and none twice. */
export const WITH_IMPORTED_COLUMNS: Record<string, string> = {
  sightings: sightings(', id'),
  dht_messages: messages(', id'),
  torrents: `SELECT ${TORRENT_COLUMNS}, stated_content FROM ${LATEST_TORRENTS}`,
  files: `SELECT infohash, path, size, toUInt32(place - 1) AS position FROM (SELECT infohash, paths, sizes FROM _files FINAL)
    ARRAY JOIN paths AS path, sizes AS size, arrayEnumerate(paths) AS place`,
  // A list is imported into the crawl of its user's nearest root.
  friendships: `SELECT site, user, friend, position, root FROM friendships
    LEFT JOIN (SELECT site, name AS user, root FROM users) AS listers USING (site, user)`,
};

/** Each view's query. They hold no rows, so they need no migration: every upgrade ends by making them anew. */
const VIEWS = {
  sightings: sightings(),

  torrents: `SELECT ${TORRENT_COLUMNS} FROM ${LATEST_TORRENTS}`,

  torrent_metadata: `SELECT infohash, infohash_v2, name, size, file_count, category, season, episode, added,
    ${UNDERSTOOD_COLUMNS.join(', ')} FROM ${LATEST_TORRENTS}`,

  files: `SELECT infohash, file.1 AS path, file.2 AS size
    FROM (SELECT infohash, paths, sizes FROM _files FINAL) ARRAY JOIN arrayZip(paths, sizes) AS file`,

  daily_announces: `${dailyAnnounces(`infohash NOT IN (${HYBRID_HASHES})`)} SETTINGS optimize_aggregation_in_order = 1
    UNION ALL
    SELECT day, hybrid AS infohash, sum(announces) AS announces
    FROM (SELECT day, infohash AS either, announces FROM (${dailyAnnounces(`infohash IN (${HYBRID_HASHES})`)})) AS counts
    JOIN (SELECT DISTINCT arrayJoin([hash, infohash]) AS either, infohash AS hybrid FROM _second_hashes) AS hybrids
    USING either GROUP BY day, hybrid`,

  origin_announces: `SELECT day, infohash, ${ANNOUNCES_OF_DAY} AS announces, ${originName('_announces.origin')} AS origin
    FROM _announces FINAL GROUP BY infohash, day, origin`,

  hybrids: 'SELECT infohash, hash AS second_hash FROM _second_hashes FINAL',

  origins: `SELECT ${originName('origin')} AS name, ${originKind('origin')} AS kind,
      min(first) AS first_seen, max(last) AS last_seen, sum(rows) AS sightings
    FROM (SELECT origin, min(first_seen) AS first, max(last_seen) AS last FROM _origin_days GROUP BY origin) AS known
    LEFT JOIN (SELECT toString(s.origin) AS origin, count() AS rows FROM _sightings AS s FINAL GROUP BY s.origin) AS counted
    USING origin GROUP BY name, kind ${BY_DAY}`,

  // An import's count without a date has the time 0. It belongs to no history.
  swarms: 'SELECT time, infohash, seeders, leechers FROM _swarms FINAL WHERE toUnixTimestamp64Micro(time) > 0',

  purged: 'SELECT infohash, min(time) AS time FROM _purged GROUP BY infohash',

  dht_traffic: DHT_TRAFFIC,

  dht_messages: messages(),

  dht_nodes: `${DHT_NODES} ${BY_DAY}`,

  // The dictionary of the index of words, with a row for each part that has a token.
  _search_words: `SELECT token, cardinality AS names FROM mergeTreeTextIndex(currentDatabase(), '_search', 'word_index')`,

  ...GRAPH_VIEWS,
};

/** What `_seen` takes from the sightings. */
export const SEEN_ROWS = 'SELECT infohash, origin, time AS first_seen, time AS last_seen, written FROM _sightings';

/** The statement that makes each view, by its name. */
export const VIEW_STATEMENTS = new Map([
  ['_seen_feed', `CREATE MATERIALIZED VIEW IF NOT EXISTS _seen_feed TO _seen AS ${SEEN_ROWS}`],
  ...Object.entries(VIEWS).map(([name, sql]) => [name, `CREATE OR REPLACE VIEW ${name} AS ${sql}`] as const),
]);
