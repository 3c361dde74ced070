import type { Migration } from '../migrate.js';

const IS_SHOWN = '(site, crawl) IN (SELECT site, crawl FROM _shown_crawls)';

// A crawl's rows lie beside those of the crawl before it, so the views can keep to the old one until the new one is
// whole. `reading` is what keeps them apart: only a new column can join a table's key. It repeats `crawl`, and is
// empty for events that don't tell their progress.
export const readingsMigration: Migration = {
  version: 7,
  statements: [
    `ALTER TABLE _users
      ADD COLUMN IF NOT EXISTS reading LowCardinality(String),
      ADD COLUMN IF NOT EXISTS url String CODEC(ZSTD(1)),
      ADD COLUMN IF NOT EXISTS fields Map(String, String) CODEC(ZSTD(1)),
      MODIFY ORDER BY (site, key, reading)`,

    `ALTER TABLE _friendships
      ADD COLUMN IF NOT EXISTS reading LowCardinality(String),
      MODIFY ORDER BY (site, friend_key, user_key, reading)`,

    // `whole_at` is zero for a crawl that has never come to its end.
    `CREATE TABLE IF NOT EXISTS _readings (
      site String,
      crawl String,
      first_time SimpleAggregateFunction(min, DateTime64(6, 'UTC')),
      last_time SimpleAggregateFunction(max, DateTime64(6, 'UTC')),
      whole_at SimpleAggregateFunction(max, DateTime64(6, 'UTC')),
      lists_read SimpleAggregateFunction(max, UInt32)
    ) ENGINE = AggregatingMergeTree ORDER BY (site, crawl)`,

    // `_crawls` doesn't say whether a crawl ended. One that left nobody queued did.
    `INSERT INTO _readings (site, crawl, first_time, last_time, whole_at, lists_read)
      SELECT site, crawl, time, time, if(queued = 0, time, toDateTime64(0, 6, 'UTC')), users - queued
      FROM (SELECT site, crawl, time FROM _crawls FINAL) AS latest
      LEFT JOIN (
        SELECT site, crawl, count() AS users, countIf(status = 'queued') AS queued FROM _users FINAL GROUP BY site, crawl
      ) AS counted USING (site, crawl)`,

    // The latest whole crawl or, where none is whole, the one that has come furthest.
    `CREATE OR REPLACE VIEW _shown_crawls AS
      SELECT site, argMax(id, (whole_at, lists_read, last_time)) AS crawl
      FROM (SELECT site, crawl AS id, whole_at, lists_read, last_time FROM _readings FINAL) GROUP BY site`,

    `CREATE TABLE IF NOT EXISTS _friendship_changes (
      site LowCardinality(String),
      user_key String CODEC(ZSTD(1)),
      friend_key String CODEC(ZSTD(1)),
      time DateTime64(6, 'UTC') CODEC(ZSTD(1)),
      crawl LowCardinality(String),
      user String CODEC(ZSTD(1)),
      friend String CODEC(ZSTD(1)),
      change LowCardinality(String)
    ) ENGINE = ReplacingMergeTree ORDER BY (site, user_key, friend_key, time, change, crawl)`,

    `CREATE OR REPLACE VIEW users AS
      SELECT site, name, level, path, status, fields, url FROM _users FINAL WHERE ${IS_SHOWN}`,

    `CREATE OR REPLACE VIEW friendships AS
      SELECT site, user, friend, position FROM _friendships FINAL WHERE ${IS_SHOWN}`,

    // Each crawl repeats the changes that no whole one has told yet.
    `CREATE OR REPLACE VIEW friendship_changes AS
      SELECT site, user, friend, change, time FROM _friendship_changes
      WHERE ${IS_SHOWN} OR (site, crawl) IN (SELECT site, crawl FROM _readings WHERE toUnixTimestamp64Micro(whole_at) > 0)
      LIMIT 1 BY site, user_key, friend_key, time, change`,
  ],
};
