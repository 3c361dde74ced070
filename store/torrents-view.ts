/**
 * The query behind the `torrents` view; a change to it needs a migration that replaces the view. `chosen` names an
 * array of info-hashes. With it every table is read by its key, which a filter on the view can't achieve.
 */
export function torrentsSelect(chosen?: string): string {
  const isChosen = chosen ? `infohash IN ${chosen}` : '1';
  // For a few rows, FINAL takes four times as long.
  const stored = chosen
    ? `SELECT * FROM _torrents PREWHERE ${isChosen} ORDER BY preference DESC LIMIT 1 BY infohash`
    : 'SELECT * FROM _torrents FINAL';
  const hashes = chosen
    ? `arrayConcat(${chosen}, hybrids.1)`
    : '(SELECT infohash FROM _torrents UNION ALL SELECT hash FROM _second_hashes)';
  const hybrids = chosen
    ? `SELECT left(infohash_v2, 40) AS hash, infohash FROM _torrents PREWHERE ${isChosen} WHERE infohash_v2 != ''`
    : 'SELECT hash, infohash FROM _second_hashes';
  return `
    WITH assumeNotNull((SELECT (groupArray(hash), groupArray(infohash)) FROM (${hybrids}))) AS hybrids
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
    FROM (${stored}) AS t
    LEFT JOIN (${activityOf(hashes)}) AS activity ON activity.torrent = t.infohash`;
}

/** What the DHT has shown of each of `hashes`. A hybrid's second hash counts toward its first. */
function activityOf(hashes: string): string {
  return `
    SELECT transform(hash, hybrids.1, hybrids.2) AS torrent, sum(counted) AS announces,
      min(first) AS earliest, max(last) AS latest,
      argMax(scrape.2, scrape.1) AS seeders, argMax(scrape.3, scrape.1) AS leechers
    FROM (
      SELECT infohash AS hash, toUInt64(0) AS counted, toNullable(toDateTime64(first_seen, 6, 'UTC')) AS first,
        toNullable(toDateTime64(last_seen, 6, 'UTC')) AS last, (NULL, NULL, NULL) AS scrape
      FROM _seen WHERE infohash IN ${hashes}
      UNION ALL
      SELECT infohash, toUInt64(max(announces)), NULL, NULL, (NULL, NULL, NULL)
      FROM _announces WHERE infohash IN ${hashes} GROUP BY infohash, day
      UNION ALL
      SELECT infohash, 0, NULL, NULL, (time, seeders, leechers) FROM _swarms WHERE infohash IN ${hashes}
    ) GROUP BY torrent`;
}
