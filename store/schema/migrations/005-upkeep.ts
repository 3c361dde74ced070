import type { Migration } from '../migrate.js';

export const upkeepMigration: Migration = {
  version: 5,
  statements: [
    // A busy day's announces, counted in slots of ten minutes, so that new rows don't have the whole day read again.
    `CREATE TABLE IF NOT EXISTS _announce_slots (
      infohash String CODEC(ZSTD(1)),
      time DateTime('UTC') CODEC(ZSTD(1)),
      announces SimpleAggregateFunction(max, UInt32) CODEC(ZSTD(1))
    ) ENGINE = AggregatingMergeTree PARTITION BY toDate(time) ORDER BY (infohash, time)
      SETTINGS index_granularity = 128, min_compress_block_size = 4096`,

    // The hashes that an eviction is removing. A round that is left here was cut short, and the next one finishes it.
    `CREATE TABLE IF NOT EXISTS _evicting (round String, hash String CODEC(ZSTD(1)))
      ENGINE = MergeTree PARTITION BY round ORDER BY hash`,

    // Broken parts that a repair has dealt with. They stay on the disk, but are no longer warned of.
    `CREATE TABLE IF NOT EXISTS _mended_parts (table String, name String)
      ENGINE = ReplacingMergeTree ORDER BY (table, name)`,
  ],
};
