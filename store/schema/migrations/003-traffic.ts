import type { Migration } from '../migrate.js';

export const trafficMigration: Migration = {
  version: 3,
  statements: [
    // Each second keeps its highest count, so a count that arrives twice, late or in part changes nothing.
    `CREATE TABLE IF NOT EXISTS _traffic (
      minute DateTime64(0, 'UTC') CODEC(Delta, ZSTD(1)),
      observer String CODEC(ZSTD(1)),
      method LowCardinality(String),
      direction LowCardinality(String),
      family LowCardinality(String),
      client LowCardinality(String),
      by_second SimpleAggregateFunction(maxMap, Map(UInt8, UInt32)) CODEC(ZSTD(1))
    ) ENGINE = AggregatingMergeTree ORDER BY (minute, observer, method, direction, family, client)`,

    `CREATE OR REPLACE VIEW dht_traffic AS
      SELECT minute, method, direction, family, client, sum(arraySum(mapValues(by_second))) AS messages
      FROM _traffic FINAL GROUP BY minute, method, direction, family, client`,
  ],
};
