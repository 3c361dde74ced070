import type { Migration } from '../migrate.js';

const IN_LATEST_CRAWL = '(site, crawl) IN (SELECT site, crawl FROM _crawls FINAL)';

// The latest event wins everywhere, so neither repeats nor the order of arrival matter. A key is a name without the
// differences in spelling that its site ignores. Rows that a later crawl doesn't replace stay, out of the views' sight.
export const friendsMigration: Migration = {
  version: 4,
  statements: [
    `CREATE TABLE IF NOT EXISTS _crawls (
      site String,
      crawl String,
      time DateTime64(6, 'UTC')
    ) ENGINE = ReplacingMergeTree(time) ORDER BY site`,

    `CREATE TABLE IF NOT EXISTS _users (
      site LowCardinality(String),
      key String CODEC(ZSTD(1)),
      crawl LowCardinality(String),
      time DateTime64(6, 'UTC') CODEC(ZSTD(1)),
      case_sensitive Bool,
      name String CODEC(ZSTD(1)),
      level UInt32,
      path Array(String) CODEC(ZSTD(1)),
      status LowCardinality(String)
    ) ENGINE = ReplacingMergeTree(time) ORDER BY (site, key) SETTINGS index_granularity = 1024`,

    // Sorted by friend, since chains are traced from a user back to the root.
    `CREATE TABLE IF NOT EXISTS _friendships (
      site LowCardinality(String),
      friend_key String CODEC(ZSTD(1)),
      user_key String CODEC(ZSTD(1)),
      crawl LowCardinality(String),
      time DateTime64(6, 'UTC') CODEC(ZSTD(1)),
      user String CODEC(ZSTD(1)),
      friend String CODEC(ZSTD(1)),
      position UInt32
    ) ENGINE = ReplacingMergeTree(time) ORDER BY (site, friend_key, user_key)`,

    `CREATE OR REPLACE VIEW users AS
      SELECT site, name, level, path, status FROM _users FINAL WHERE ${IN_LATEST_CRAWL}`,

    `CREATE OR REPLACE VIEW friendships AS
      SELECT site, user, friend, position FROM _friendships FINAL WHERE ${IN_LATEST_CRAWL}`,
  ],
};
