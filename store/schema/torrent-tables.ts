import { hashPrefix } from './hashes.js';
import { INDEXED_COLUMNS, SEARCH_INDEXES, VALUE_INDEX } from './search-index.js';
import { BY_HASH, LABEL, SMALL_GRANULES, TEXT, TIME, WRITTEN_INDEX, zstd, type Table } from './table.js';

const SHORT_HASH = 'UInt64 MATERIALIZED cityHash64(infohash) CODEC(NONE)';

/** What a search filters by. */
const DESCRIBED = {
  size: zstd('Nullable(UInt64)'),
  category: LABEL,
  content: LABEL,
  year: zstd('Nullable(UInt16)'),
  resolution: LABEL,
  codec: LABEL,
  seasons: zstd('Array(UInt16)'),
  episodes: zstd('Array(UInt16)'),
  aired: zstd('Nullable(Date32)'),
  private: zstd('Bool'),
};

/** All of a torrent but its files. The row is written again whenever its totals change. */
export const torrents: Table = {
  name: '_torrents',
  holds: 'torrent',
  columns: {
    // A scan compares every row's key to find its latest version, which takes four times as long with the hash as text.
    hash_prefix: `UInt32 MATERIALIZED ${hashPrefix('infohash')} CODEC(Delta, ZSTD(1))`,
    short_hash: SHORT_HASH,
    infohash: TEXT,
    infohash_v2: TEXT,
    added: zstd(TIME),
    name: TEXT,
    raw_name: TEXT,
    comment: TEXT,
    title: TEXT,
    stated_content: LABEL,
    file_count: zstd('Nullable(UInt32)'),
    verified: zstd('Bool'),
    ...DESCRIBED,
    // What the DHT has shown of it, under either of its hashes.
    announces: zstd('UInt64'),
    first_sighted: zstd(`Nullable(${TIME})`),
    last_sighted: zstd(`Nullable(${TIME})`),
    seeders: zstd('Nullable(UInt32)'),
    leechers: zstd('Nullable(UInt32)'),
    // Gathered from `_fields`, as the totals are from their tables.
    fields: zstd('Map(String, String)'),
    // Rises with each change to the metadata, and ties the row to those in `_search` and `_files`.
    revision: zstd('UInt8'),
    // The revision above the time of writing, so that new totals never bring back old metadata.
    version: zstd('UInt64'),
    // When it came to this store or a sighting of it last did.
    written: zstd('UInt64'),
    season: 'Nullable(UInt16) ALIAS if(empty(seasons), NULL, seasons[1])',
    episode: 'Nullable(UInt16) ALIAS if(empty(episodes), NULL, episodes[1])',
    first_seen: `${TIME} ALIAS least(added, ifNull(first_sighted, added))`,
    last_seen: `${TIME} ALIAS ifNull(last_sighted, added)`,
    magnet: `String ALIAS concat('magnet:?',
      if(startsWith(infohash_v2, infohash), '', concat('xt=urn:btih:', infohash, '&')),
      if(infohash_v2 = '', '', concat('xt=urn:btmh:1220', infohash_v2, '&')), 'dn=', encodeURLComponent(name))`,
  },
  engine: 'ReplacingMergeTree(version)',
  key: ['hash_prefix', 'short_hash'],
  ...BY_HASH,
  commitRank: 1,
  // Rows are in the order of their hashes, so the first index serves a user's `WHERE infohash = '…'` as a key would.
  indexes: ['hash_index infohash TYPE minmax GRANULARITY 8', WRITTEN_INDEX],
  settings: SMALL_GRANULES,
};

/** An index to the few torrents that have announces or seeders, so that ordering many matches reads only those. */
export const ranks: Table = {
  name: '_ranks',
  holds: 'torrent',
  columns: {
    short_hash: SHORT_HASH,
    infohash: TEXT,
    added: TIME,
    announces: 'UInt64',
    seeders: 'Nullable(UInt32)',
    version: 'UInt64',
  },
  engine: 'ReplacingMergeTree(version)',
  key: ['short_hash'],
  ...BY_HASH,
  derivedFrom: 'sightings',
};

/** File lists are large, and must not be written again with each new total. */
export const files: Table = {
  name: '_files',
  holds: 'torrent',
  columns: {
    infohash: TEXT,
    revision: zstd('UInt8'),
    paths: zstd('Array(String)', 3),
    sizes: 'Array(UInt64) CODEC(T64, ZSTD(1))',
  },
  engine: 'ReplacingMergeTree(revision)',
  key: ['infohash'],
  ...BY_HASH,
  settings: SMALL_GRANULES,
};

/** By arrival, so that "newest" reads only the end. A row counts only if `_torrents` has its `added` and `revision`. */
export const search: Table = {
  name: '_search',
  holds: 'torrent',
  columns: {
    added: `${TIME} CODEC(Delta, ZSTD(1))`,
    infohash: TEXT,
    revision: zstd('UInt8'),
    short_hash: SHORT_HASH,
    ...DESCRIBED,
    // A search spends most of its time decompressing these, hence the faster codec.
    name_text: 'String CODEC(LZ4)',
    name_words: 'String CODEC(LZ4)',
    title_words: 'String CODEC(LZ4)',
    all_text: zstd('String', 3),
    folded_paths: zstd('String', 3),
    ...INDEXED_COLUMNS,
  },
  // A row that is written twice stays twice, which searches allow for. An engine that drops rows would build the text
  // indexes anew in each merge, with memory that grows with the part.
  engine: 'MergeTree',
  key: ['added', 'infohash', 'revision'],
  ...BY_HASH,
  derivedFrom: 'torrents',
  indexes: SEARCH_INDEXES,
  settings: SMALL_GRANULES,
};

/** The DHT also knows a hybrid torrent by the first 20 bytes of its v2 hash. */
export const secondHashes: Table = {
  name: '_second_hashes',
  holds: 'torrent',
  columns: { hash: TEXT, infohash: TEXT },
  engine: 'ReplacingMergeTree',
  key: ['hash'],
  hash: 'infohash',
  derivedFrom: 'torrents',
  settings: { index_granularity: 1024 },
};

/**
 * A row for each field of a torrent, so that pipelines which set different fields can't undo each other's work, and
 * none has to write the search index again. An empty value removes the field.
 */
export const fields: Table = {
  name: '_fields',
  holds: 'activity',
  columns: { infohash: TEXT, name: TEXT, value: TEXT, version: zstd('UInt64'), written: zstd('UInt64') },
  engine: 'ReplacingMergeTree(version)',
  key: ['infohash', 'name'],
  ...BY_HASH,
  indexes: [WRITTEN_INDEX, VALUE_INDEX],
  settings: { index_granularity: 1024 },
};

export const swarms: Table = {
  name: '_swarms',
  holds: 'activity',
  columns: { infohash: TEXT, time: TIME, seeders: 'UInt32', leechers: 'UInt32', written: zstd('UInt64') },
  engine: 'ReplacingMergeTree',
  key: ['infohash', 'time'],
  ...BY_HASH,
  indexes: [WRITTEN_INDEX],
  settings: { index_granularity: 1024 },
};

/** The torrents that people have looked at lately, whose swarms a crawl estimates again. */
export const lookedAt: Table = {
  name: '_looked_at',
  holds: 'other',
  columns: { infohash: TEXT, time: "DateTime('UTC')" },
  engine: 'ReplacingMergeTree(time)',
  key: ['infohash'],
  ...BY_HASH,
  ttl: 'time + INTERVAL 3 DAY',
};

/** The longest back-off is a day. A hash that is not seen for another one starts afresh. */
export const failures: Table = {
  name: '_failures',
  holds: 'other',
  columns: { infohash: TEXT, failed_at: zstd(TIME), failures: 'UInt8', rank: 'UInt8' },
  engine: 'ReplacingMergeTree(failed_at)',
  key: ['infohash'],
  ...BY_HASH,
  ttl: 'toDateTime(failed_at) + INTERVAL 2 DAY',
  settings: SMALL_GRANULES,
};

/** `rule` is what selected the hash, so that the same arguments can let it in again. */
export const purged: Table = {
  name: '_purged',
  holds: 'other',
  columns: { infohash: TEXT, rule: TEXT, time: zstd("DateTime('UTC') DEFAULT now()") },
  engine: 'ReplacingMergeTree',
  key: ['infohash', 'rule'],
  shardKey: 'infohash',
  settings: { index_granularity: 1024 },
};
