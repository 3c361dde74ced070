import type { Migration } from '../migrate.js';

// Hashes are stored as hex text, so that a user's `WHERE infohash = '…'` can use the keys. ZSTD halves them again.
export const sightingsMigration: Migration = {
  version: 1,
  statements: [
    // The key is a sighting's identity, so that one delivered twice is one row.
    // Merging is most of an insert's cost, and wider merges rewrite each row less often.
    `CREATE TABLE IF NOT EXISTS _sightings (
      kind LowCardinality(String),
      infohash String CODEC(ZSTD(1)),
      time DateTime64(6, 'UTC') CODEC(Delta, ZSTD(1)),
      id UInt32,
      client LowCardinality(String),
      peer String CODEC(ZSTD(1)),
      address String CODEC(ZSTD(1)),
      port UInt16
    ) ENGINE = ReplacingMergeTree PARTITION BY toDate(time) ORDER BY (kind, infohash, time, id)
      SETTINGS merge_selector_base = 12`,

    `CREATE OR REPLACE VIEW sightings AS
      SELECT time, infohash, kind, client, peer, address, port FROM _sightings FINAL
      SETTINGS do_not_merge_across_partitions_select_final = 1`,

    // Unlike a count, a minimum and a maximum are right however often a row arrives, so they follow each insert.
    // A search looks up each of its results here, which small granules make twice as fast.
    `CREATE TABLE IF NOT EXISTS _seen (
      infohash String CODEC(ZSTD(1)),
      first_seen SimpleAggregateFunction(min, DateTime64(6, 'UTC')) CODEC(ZSTD(1)),
      last_seen SimpleAggregateFunction(max, DateTime64(6, 'UTC')) CODEC(ZSTD(1))
    ) ENGINE = AggregatingMergeTree ORDER BY infohash
      SETTINGS index_granularity = 256, min_compress_block_size = 4096, merge_selector_base = 12`,

    `CREATE MATERIALIZED VIEW IF NOT EXISTS _seen_feed TO _seen AS
      SELECT infohash, time AS first_seen, time AS last_seen FROM _sightings`,

    // Recounted from the raw rows and never incremented. It outlives them.
    `CREATE TABLE IF NOT EXISTS _announces (
      infohash String CODEC(ZSTD(1)),
      day Date,
      announces SimpleAggregateFunction(max, UInt64) CODEC(ZSTD(1))
    ) ENGINE = AggregatingMergeTree ORDER BY (infohash, day) SETTINGS index_granularity = 256, min_compress_block_size = 4096`,

    // For each day of raw rows: its newest block when last counted, when that was, and whether retention closed it.
    `CREATE TABLE IF NOT EXISTS _days (
      day Date,
      counted_block SimpleAggregateFunction(anyLast, Int64),
      counted_at SimpleAggregateFunction(max, DateTime('UTC')),
      closed SimpleAggregateFunction(max, UInt8)
    ) ENGINE = AggregatingMergeTree ORDER BY day`,
  ],
};
