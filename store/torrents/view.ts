/** What is read from a torrent's name and files, besides its category, season and episode. */
export const UNDERSTOOD_COLUMNS = [
  'content',
  'title',
  'year',
  'resolution',
  'codec',
  'seasons',
  'episodes',
  'aired',
] as const;

export type ActivityTable = '_seen' | '_announces' | '_swarms';

const ALL_HYBRIDS = 'SELECT hash, infohash FROM _second_hashes';
const withHybrids = (pairs: string): string =>
  `WITH assumeNotNull((SELECT (groupArray(hash), groupArray(infohash)) FROM (${pairs}))) AS hybrids`;

/** The magnet link of a row `t` of `_torrents`. */
export const MAGNET = `concat(
        'magnet:?',
        if(startsWith(t.infohash_v2, t.infohash), '', concat('xt=urn:btih:', t.infohash, '&')),
        if(t.infohash_v2 = '', '', concat('xt=urn:btmh:1220', t.infohash_v2, '&')),
        'dn=', encodeURLComponent(t.name))`;

/**
 * The query behind the `torrents` view; a change to it needs a migration that replaces the view. `chosen` names an
 * array of info-hashes. With it every table is read by its key, which a filter on the view can't achieve.
 */
export function torrentsSelect(chosen?: string): string {
  const isChosen = chosen ? `infohash IN ${chosen}` : '1';
  // For a few rows, FINAL takes four times as long.
  const stored = chosen
    ? `SELECT * FROM _torrents PREWHERE ${isChosen} ORDER BY preference DESC, revision DESC LIMIT 1 BY infohash`
    : 'SELECT * FROM _torrents FINAL';
  const hashes = chosen
    ? `arrayConcat(${chosen}, hybrids.1)`
    : '(SELECT infohash FROM _torrents UNION ALL SELECT hash FROM _second_hashes)';
  const hybrids = chosen
    ? `SELECT left(infohash_v2, 40) AS hash, infohash FROM _torrents PREWHERE ${isChosen} WHERE infohash_v2 != ''`
    : ALL_HYBRIDS;
  return `
    ${withHybrids(hybrids)}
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
      ${MAGNET} AS magnet,
      t.infohash_v2 AS infohash_v2,
      t.comment AS comment,
      t.raw_name AS raw_name,
      ${UNDERSTOOD_COLUMNS.map((column) => `t.${column} AS ${column}`).join(', ')},
      t.private AS private
    FROM (${stored}) AS t
    LEFT JOIN (${activityOf(['_seen', '_announces', '_swarms'], `infohash IN ${hashes}`)}) AS activity ON activity.torrent = t.infohash`;
}

/**
 * What `tables` hold of each hash, or of the torrents that the query `hashes` gives. The columns are `torrent`,
 * `announces`, `earliest`, `latest`, `seeders` and `leechers`.
 */
export function activitySelect(tables: readonly ActivityTable[], hashes?: string): string {
  const isWanted = hashes ? `infohash IN (${hashes} UNION ALL SELECT hash FROM _second_hashes)` : '1';
  return `${withHybrids(ALL_HYBRIDS)} ${activityOf(tables, isWanted)}`;
}

/** A hybrid's second hash counts toward its first. */
function activityOf(tables: readonly ActivityTable[], isWanted: string): string {
  const [noTime, noCount] = ["CAST(NULL AS Nullable(DateTime64(6, 'UTC')))", 'CAST(NULL AS Nullable(UInt32))'];
  const noScrape = `(${noTime}, ${noCount}, ${noCount})`;
  const select = (counted: string, first: string, last: string, scrape: string): string =>
    `SELECT infohash AS hash, toUInt64(${counted}) AS counted, ${first} AS first, ${last} AS last, ${scrape} AS scrape`;
  const time = (column: string): string => `toNullable(toDateTime64(${column}, 6, 'UTC'))`;
  const parts: Record<ActivityTable, string> = {
    _seen: `${select('0', time('first_seen'), time('last_seen'), noScrape)} FROM _seen WHERE ${isWanted}`,
    _announces: `${select('max(announces)', noTime, noTime, noScrape)} FROM _announces WHERE ${isWanted} GROUP BY infohash, day`,
    _swarms: `${select('0', noTime, noTime, '(time, toNullable(seeders), toNullable(leechers))')} FROM _swarms WHERE ${isWanted}`,
  };
  return `
    SELECT transform(hash, hybrids.1, hybrids.2) AS torrent, sum(counted) AS announces,
      min(first) AS earliest, max(last) AS latest,
      argMax(scrape.2, scrape.1) AS seeders, argMax(scrape.3, scrape.1) AS leechers
    FROM (${tables.map((table) => parts[table]).join(' UNION ALL ')}) GROUP BY torrent`;
}
