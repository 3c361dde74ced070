import type { Migration } from '../migrate.js';

export const purgedMigration: Migration = {
  version: 10,
  statements: [
    // `rule` is what selected the hash, so that the same arguments can let it in again.
    `CREATE TABLE IF NOT EXISTS _purged (
      infohash String CODEC(ZSTD(1)),
      rule String CODEC(ZSTD(1)),
      time DateTime('UTC') DEFAULT now() CODEC(ZSTD(1))
    ) ENGINE = ReplacingMergeTree ORDER BY (infohash, rule) SETTINGS index_granularity = 1024`,

    'CREATE OR REPLACE VIEW purged AS SELECT infohash, min(time) AS time FROM _purged GROUP BY infohash',
  ],
};
