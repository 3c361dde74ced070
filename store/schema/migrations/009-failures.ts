import type { Migration } from '../migrate.js';

export const failuresMigration: Migration = {
  version: 9,
  statements: [
    // The longest back-off is a day. A hash that is not seen for another one starts afresh.
    `CREATE TABLE IF NOT EXISTS _failures (
      infohash String CODEC(ZSTD(1)),
      failed_at DateTime64(6, 'UTC') CODEC(ZSTD(1)),
      failures UInt8,
      rank UInt8
    ) ENGINE = ReplacingMergeTree(failed_at) ORDER BY infohash TTL toDateTime(failed_at) + INTERVAL 2 DAY
      SETTINGS index_granularity = 256, min_compress_block_size = 4096`,
  ],
};
