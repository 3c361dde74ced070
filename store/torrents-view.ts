/**
 * The query behind the `torrents` view; a change to it needs a migration that replaces the view. `chosen` is an SQL
 * list of info-hashes. With it every table is read by its key, which a filter on the view can't achieve.
 */
export function torrentsSelect(chosen?: string): string {
  const among = (column: string): string => (chosen ? `${column} IN ${chosen}` : '1');
  const secondHashes = chosen
    ? `SELECT left(infohash_v2, 40) FROM _torrents WHERE ${among('infohash')} AND infohash_v2 != ''`
    : 'SELECT hash FROM _second_hashes';
  return `
    SELECT
      t.infohash AS infohash,
      t.name AS name,
      t.size AS size,
      t.file_count AS file_count,
      t.category AS category,
      t.season AS season,
      t.episode AS episode,
      v1.announces + v2.announces AS announces,
      assumeNotNull(least(t.added, v1.earliest, v2.earliest)) AS first_seen,
      ifNull(greatest(v1.latest, v2.latest), t.added) AS last_seen,
      t.added AS added,
      if(v1.scraped IS NULL, v2.seeders, v1.seeders) AS seeders,
      if(v1.scraped IS NULL, v2.leechers, v1.leechers) AS leechers,
      concat(
        'magnet:?',
        if(startsWith(t.infohash_v2, t.infohash), '', concat('xt=urn:btih:', t.infohash, '&')),
        if(t.infohash_v2 = '', '', concat('xt=urn:btmh:1220', t.infohash_v2, '&')),
        'dn=', encodeURLComponent(t.name)
      ) AS magnet,
      t.infohash_v2 AS infohash_v2,
      t.comment AS comment,
      t.raw_name AS raw_name
    FROM (
      SELECT *, if(startsWith(infohash_v2, infohash), '', left(infohash_v2, 40)) AS second_hash
      FROM _torrents FINAL WHERE ${among('infohash')}
    ) AS t
    LEFT JOIN (${activityOf(chosen ?? '(SELECT infohash FROM _torrents)')}) AS v1 ON v1.hash = t.infohash
    LEFT JOIN (${activityOf(`(${secondHashes})`)}) AS v2 ON v2.hash = t.second_hash`;
}

/** What the DHT has shown of each of `hashes`. */
function activityOf(hashes: string): string {
  return `
    SELECT hash, sum(counted) AS announces, min(first) AS earliest, max(last) AS latest,
      max(scrape.1) AS scraped, max(scrape.2) AS seeders, max(scrape.3) AS leechers
    FROM (
      SELECT infohash AS hash, toUInt64(0) AS counted, toNullable(toDateTime64(first_seen, 6, 'UTC')) AS first,
        toNullable(toDateTime64(last_seen, 6, 'UTC')) AS last, (NULL, NULL, NULL) AS scrape
      FROM _seen WHERE infohash IN ${hashes}
      UNION ALL
      SELECT infohash, toUInt64(max(announces)), NULL, NULL, (NULL, NULL, NULL)
      FROM _announces WHERE infohash IN ${hashes} GROUP BY infohash, day
      UNION ALL
      SELECT infohash, 0, NULL, NULL, (time, seeders, leechers) FROM _swarms FINAL WHERE infohash IN ${hashes}
    ) GROUP BY hash`;
}
