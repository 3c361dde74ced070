import type { Migration } from '../migrate.js';

const TOKEN_INDEX = `TYPE text(tokenizer = array, posting_list_codec = 'bitpacking')`;

export const torrentsMigration: Migration = {
  version: 2,
  statements: [
    // Of two copies the earlier stays, unless the later has what only a .torrent file carries: encoding or comment.
    `CREATE TABLE IF NOT EXISTS _torrents (
      infohash String CODEC(ZSTD(1)),
      infohash_v2 String CODEC(ZSTD(1)),
      added DateTime64(6, 'UTC') CODEC(ZSTD(1)),
      name String CODEC(ZSTD(1)),
      raw_name String CODEC(ZSTD(1)),
      comment String CODEC(ZSTD(1)),
      size UInt64 CODEC(ZSTD(1)),
      file_count UInt32 CODEC(ZSTD(1)),
      category LowCardinality(String),
      season Nullable(UInt16) CODEC(ZSTD(1)),
      episode Nullable(UInt16) CODEC(ZSTD(1)),
      paths Array(String) CODEC(ZSTD(3)),
      sizes Array(UInt64) CODEC(T64, ZSTD(1)),
      preference Int64 MATERIALIZED
        bitShiftLeft(toInt64(2 * (position(name, '\\xEF\\xBF\\xBD') = 0) + (comment != '')), 56) - toUnixTimestamp64Micro(added)
        CODEC(ZSTD(1))
    ) ENGINE = ReplacingMergeTree(preference) ORDER BY infohash
      SETTINGS index_granularity = 256, min_compress_block_size = 4096`,

    // The DHT also knows a hybrid torrent by the first 20 bytes of its v2 hash.
    `CREATE TABLE IF NOT EXISTS _second_hashes (hash String CODEC(ZSTD(1)), infohash String CODEC(ZSTD(1)))
      ENGINE = ReplacingMergeTree ORDER BY hash SETTINGS index_granularity = 1024`,

    // Sorted by arrival, so that "newest" reads only the end. A row counts only if `_torrents` has the same `added`.
    // A search spends most of its time unpacking `name_text`, hence the faster codec. Counts read `short_hash`.
    `CREATE TABLE IF NOT EXISTS _search (
      added DateTime64(6, 'UTC') CODEC(Delta, ZSTD(1)),
      infohash String CODEC(ZSTD(1)),
      size UInt64 CODEC(ZSTD(1)),
      category LowCardinality(String),
      season Nullable(UInt16) CODEC(ZSTD(1)),
      episode Nullable(UInt16) CODEC(ZSTD(1)),
      short_hash UInt64 MATERIALIZED cityHash64(infohash) CODEC(NONE),
      name_text String CODEC(LZ4),
      name_tokens Array(String) CODEC(ZSTD(1)),
      all_text String CODEC(ZSTD(3)),
      all_tokens Array(String) CODEC(ZSTD(3)),
      INDEX name_index name_tokens ${TOKEN_INDEX},
      INDEX all_index all_tokens ${TOKEN_INDEX}
    ) ENGINE = ReplacingMergeTree ORDER BY (added, infohash)
      SETTINGS index_granularity = 1024, min_compress_block_size = 4096`,

    `CREATE TABLE IF NOT EXISTS _swarms (
      infohash String CODEC(ZSTD(1)), time DateTime64(6, 'UTC'), seeders UInt32, leechers UInt32
    ) ENGINE = ReplacingMergeTree(time) ORDER BY infohash SETTINGS index_granularity = 1024`,

    `CREATE OR REPLACE VIEW torrents AS 
    WITH assumeNotNull((SELECT (groupArray(hash), groupArray(infohash)) FROM (SELECT hash, infohash FROM _second_hashes))) AS hybrids
    SELECT
      t.infohash AS infohash,
      t.name AS name,
      t.size AS size,
      t.file_count AS file_count,
      t.category AS category,
      t.season AS season,
      t.episode AS episode,
      activity.announces AS announces,
      assumeNotNull(least(t.added, activity.earliest)) AS first_seen,
      ifNull(activity.latest, t.added) AS last_seen,
      t.added AS added,
      activity.seeders AS seeders,
      activity.leechers AS leechers,
      concat(
        'magnet:?',
        if(startsWith(t.infohash_v2, t.infohash), '', concat('xt=urn:btih:', t.infohash, '&')),
        if(t.infohash_v2 = '', '', concat('xt=urn:btmh:1220', t.infohash_v2, '&')),
        'dn=', encodeURLComponent(t.name)
      ) AS magnet,
      t.infohash_v2 AS infohash_v2,
      t.comment AS comment,
      t.raw_name AS raw_name
    FROM (SELECT * FROM _torrents FINAL) AS t
    LEFT JOIN (
    SELECT transform(hash, hybrids.1, hybrids.2) AS torrent, sum(counted) AS announces,
      min(first) AS earliest, max(last) AS latest,
      argMax(scrape.2, scrape.1) AS seeders, argMax(scrape.3, scrape.1) AS leechers
    FROM (
      SELECT infohash AS hash, toUInt64(0) AS counted, toNullable(toDateTime64(first_seen, 6, 'UTC')) AS first,
        toNullable(toDateTime64(last_seen, 6, 'UTC')) AS last, (NULL, NULL, NULL) AS scrape
      FROM _seen WHERE infohash IN (SELECT infohash FROM _torrents UNION ALL SELECT hash FROM _second_hashes)
      UNION ALL
      SELECT infohash, toUInt64(max(announces)), NULL, NULL, (NULL, NULL, NULL)
      FROM _announces WHERE infohash IN (SELECT infohash FROM _torrents UNION ALL SELECT hash FROM _second_hashes) GROUP BY infohash, day
      UNION ALL
      SELECT infohash, 0, NULL, NULL, (time, seeders, leechers) FROM _swarms WHERE infohash IN (SELECT infohash FROM _torrents UNION ALL SELECT hash FROM _second_hashes)
    ) GROUP BY torrent) AS activity ON activity.torrent = t.infohash`,

    // The two halves of `torrents`. Reports over millions of rows use them, since they need no join.
    `CREATE OR REPLACE VIEW torrent_metadata AS
      SELECT infohash, infohash_v2, name, size, file_count, category, season, episode, added FROM _torrents FINAL`,

    `CREATE OR REPLACE VIEW daily_announces AS
      SELECT day, infohash, toUInt64(announces) AS announces FROM _announces FINAL
      WHERE infohash NOT IN (SELECT arrayJoin([hash, infohash]) FROM _second_hashes)
      UNION ALL
      SELECT day, hybrid AS infohash, sum(announces) AS announces
      FROM (
        SELECT day, infohash AS either, announces FROM _announces FINAL
        WHERE infohash IN (SELECT arrayJoin([hash, infohash]) FROM _second_hashes)
      ) AS counts
      JOIN (SELECT DISTINCT arrayJoin([hash, infohash]) AS either, infohash AS hybrid FROM _second_hashes) AS hybrids
      USING either GROUP BY day, hybrid`,

    `CREATE OR REPLACE VIEW files AS
      SELECT infohash, file.1 AS path, file.2 AS size
      FROM (SELECT infohash, paths, sizes FROM _torrents FINAL) ARRAY JOIN arrayZip(paths, sizes) AS file`,
  ],
};
