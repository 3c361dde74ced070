import {
  BY_HASH,
  greatest,
  LABEL,
  least,
  SMALL_GRANULES,
  TEXT,
  TIME,
  WRITTEN_INDEX,
  zstd,
  type Table,
} from './table.js';

/** Merging is most of an insert's cost, and wider merges rewrite each row less often. */
const WIDE_MERGES = { merge_selector_base: 12 };
const ARRIVAL = { origin: zstd(LABEL), written: zstd('UInt64') };
const COUNT = { announces: greatest('UInt64'), fingerprint: least('UInt64') };

/** The key is a sighting's identity. Of two rows for one packet the first stays, and with it its origin. */
export const sightings: Table = {
  name: '_sightings',
  holds: 'raw',
  columns: {
    kind: LABEL,
    infohash: TEXT,
    time: `${TIME} CODEC(Delta, ZSTD(1))`,
    id: 'UInt32 CODEC(T64, LZ4)',
    client: LABEL,
    peer: TEXT,
    address: TEXT,
    port: 'UInt16',
    fields: zstd('Map(String, String)'),
    ...ARRIVAL,
    precedence: zstd('Int64 MATERIALIZED -written'),
  },
  engine: 'ReplacingMergeTree(precedence)',
  key: ['kind', 'infohash', 'time', 'id'],
  ...BY_HASH,
  commitRank: 1,
  partition: 'toDate(time)',
  indexes: [WRITTEN_INDEX],
  settings: WIDE_MERGES,
};

/** In order of time, a reply lies near its query, so what the two share is compressed away. */
export const messages: Table = {
  name: '_messages',
  holds: 'raw',
  columns: {
    time: `${TIME} CODEC(Delta, ZSTD(1))`,
    id: 'UInt32 CODEC(T64, LZ4)',
    type: zstd(LABEL),
    method: zstd(LABEL),
    target: TEXT,
    is_answer: zstd('UInt8'),
    round_trip: zstd('UInt32'),
    direction: zstd(LABEL),
    family: zstd(LABEL),
    node_id: TEXT,
    peer: zstd('FixedString(8)'),
    subnet: zstd('FixedString(8)'),
    to_peer: zstd('FixedString(8)'),
    client: zstd(LABEL),
    version: zstd(LABEL),
    nodes: zstd('Array(FixedString(4))'),
    nodes6: zstd('Array(FixedString(4))'),
    peers: zstd('UInt16'),
    samples: zstd('UInt16'),
    sample_bits: zstd('UInt8'),
    error_code: zstd('UInt16'),
    address: TEXT,
    port: zstd('UInt16'),
    ...ARRIVAL,
    // Of two readings of one reply, the one that also saw its query stays.
    precedence: zstd('Int64 MATERIALIZED bitShiftLeft(toInt64(is_answer), 56) - written'),
  },
  hexColumns: ['target', 'node_id', 'peer', 'subnet', 'to_peer'],
  engine: 'ReplacingMergeTree(precedence)',
  key: ['time', 'id', 'node_id'],
  shardKey: 'node_id',
  hash: 'lower(hex(target))',
  partition: 'toDate(time)',
  indexes: [WRITTEN_INDEX],
  settings: WIDE_MERGES,
};

/** Announces by the hour, so that new rows don't have their whole day read again. */
export const announceSlots: Table = {
  name: '_announce_slots',
  holds: 'raw',
  columns: { infohash: TEXT, time: zstd("DateTime('UTC')"), origin: zstd(LABEL), ...COUNT },
  engine: 'AggregatingMergeTree',
  key: ['infohash', 'time', 'origin'],
  ...BY_HASH,
  derivedFrom: 'sightings',
  partition: 'toDate(time)',
  settings: SMALL_GRANULES,
};

/** Counted from the raw rows and never incremented, so the largest count is the right one. */
export const announces: Table = {
  name: '_announces',
  holds: 'activity',
  columns: { infohash: TEXT, day: zstd('Date'), origin: zstd(LABEL), ...COUNT },
  engine: 'AggregatingMergeTree',
  key: ['infohash', 'day', 'origin'],
  ...BY_HASH,
  derivedFrom: 'sightings',
  settings: SMALL_GRANULES,
};

/** Unlike a count, a minimum and a maximum are right however often a row arrives, so they follow each insert. */
export const seen: Table = {
  name: '_seen',
  holds: 'activity',
  columns: {
    infohash: TEXT,
    origin: zstd(LABEL),
    first_seen: least(TIME),
    last_seen: greatest(TIME),
    written: greatest('UInt64'),
  },
  engine: 'AggregatingMergeTree',
  key: ['infohash', 'origin'],
  ...BY_HASH,
  derivedFrom: 'sightings',
  indexes: [WRITTEN_INDEX],
  settings: { ...SMALL_GRANULES, ...WIDE_MERGES },
};

/** Each second keeps its highest count, so a count that arrives twice, late or in part changes nothing. */
export const traffic: Table = {
  name: '_traffic',
  holds: 'other',
  columns: {
    minute: "DateTime64(0, 'UTC') CODEC(Delta, ZSTD(1))",
    observer: TEXT,
    method: LABEL,
    direction: LABEL,
    family: LABEL,
    client: LABEL,
    origin: zstd(LABEL),
    by_second: zstd('SimpleAggregateFunction(maxMap, Map(UInt8, UInt32))'),
    marks: zstd('SimpleAggregateFunction(groupUniqArrayArray, Array(UInt64))'),
    written: least('UInt64'),
  },
  engine: 'AggregatingMergeTree',
  key: ['minute', 'observer', 'method', 'direction', 'family', 'client', 'origin'],
  shardKey: 'minute',
  indexes: [WRITTEN_INDEX],
};

/** The days that each origin has brought rows of. They still have raw rows if `written` is later than `dropped`. */
export const originDays: Table = {
  name: '_origin_days',
  holds: 'other',
  columns: {
    origin: 'String',
    day: 'Date',
    first_seen: least(`Nullable(${TIME})`),
    last_seen: greatest(`Nullable(${TIME})`),
    written: greatest('UInt64'),
    dropped: greatest('UInt64'),
  },
  engine: 'AggregatingMergeTree',
  key: ['origin', 'day'],
  derivedFrom: 'sightings',
};

/** The files that each origin was replayed from. */
export const captures: Table = {
  name: '_captures',
  holds: 'other',
  columns: { origin: 'String', file: 'String', sha256: 'String' },
  engine: 'ReplacingMergeTree',
  key: ['origin', 'file', 'sha256'],
};
