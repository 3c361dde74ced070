import type { Migration } from '../migrate.js';

// No statement rewrites a row, so a store of any size opens at once. Earlier rows have revision 0 and the defaults
// below, which are as near as their old columns allow, until `upgradeTorrents` has derived them again.
const REVISION = 'revision UInt8 CODEC(ZSTD(1))';
const UNDERSTOOD = [
  `content LowCardinality(String) DEFAULT multiIf(
    category = 'video', if(season IS NULL AND episode IS NULL, 'movie', 'tv'),
    category = 'audio', 'music', category = 'book', 'ebook', category = 'software', 'software', 'other')`,
  'year Nullable(UInt16) CODEC(ZSTD(1))',
  'resolution LowCardinality(String)',
  'codec LowCardinality(String)',
  'seasons Array(UInt16) DEFAULT if(season IS NULL, [], [assumeNotNull(season)]) CODEC(ZSTD(1))',
  'episodes Array(UInt16) DEFAULT if(episode IS NULL, [], [assumeNotNull(episode)]) CODEC(ZSTD(1))',
  'aired Nullable(Date32) CODEC(ZSTD(1))',
];
const WORDS = `concat(' ', trimBoth(replaceRegexpAll(name_text, '[^\\\\pL\\\\pN\\\\pM]+', ' ')), ' ')`;

const addColumns = (table: string, columns: string[]): string =>
  `ALTER TABLE ${table} ${columns.map((column) => `ADD COLUMN IF NOT EXISTS ${column}`).join(', ')}`;

export const releasesMigration: Migration = {
  version: 6,
  statements: [
    addColumns('_torrents', [
      REVISION,
      ...UNDERSTOOD,
      'title String CODEC(ZSTD(1))',
      'stated_content LowCardinality(String)',
    ]),

    // A row without files now loses to any with them. As a default, it can be given: a row derived again keeps its own.
    `ALTER TABLE _torrents MODIFY COLUMN preference DEFAULT
      (2 * (position(name, '\\xEF\\xBF\\xBD') = 0) + (comment != '') - 4 * (file_count = 0)) * bitShiftLeft(toInt64(1), 56)
      - toUnixTimestamp64Micro(added)`,

    // In the key, so that importing a row again can't merge away the search row of the torrent that completed it.
    `${addColumns('_search', [REVISION])}, MODIFY ORDER BY (added, infohash, revision)`,

    // The words are folded as best match needs them. Only the paths that folding changes are kept a second time.
    addColumns('_search', [
      ...UNDERSTOOD,
      `name_words String DEFAULT ${WORDS} CODEC(LZ4)`,
      `title_words String DEFAULT ${WORDS} CODEC(LZ4)`,
      'folded_paths String CODEC(ZSTD(3))',
    ]),

    // The torrents that people have looked at lately, whose swarms a crawl estimates again.
    `CREATE TABLE IF NOT EXISTS _looked_at (infohash String CODEC(ZSTD(1)), time DateTime('UTC'))
      ENGINE = ReplacingMergeTree(time) ORDER BY infohash TTL time + INTERVAL 3 DAY`,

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
      t.raw_name AS raw_name,
      t.content AS content, t.title AS title, t.year AS year, t.resolution AS resolution, t.codec AS codec, t.seasons AS seasons, t.episodes AS episodes, t.aired AS aired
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

    `CREATE OR REPLACE VIEW torrent_metadata AS
      SELECT infohash, infohash_v2, name, size, file_count, category, season, episode, added,
        content, title, year, resolution, codec, seasons, episodes, aired
      FROM _torrents FINAL`,
  ],
};
