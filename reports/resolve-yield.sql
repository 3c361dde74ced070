-- Resolve yield
-- Of the hashes seen, by default on the last two days of data, how many have a stored torrent. Large counts are estimates.
-- Bars: percent
WITH ifNull({since}, (SELECT max(day) FROM daily_announces) - INTERVAL 1 DAY) AS start
SELECT kind, 100 * resolved / hashes AS percent, uniq(infohash) AS hashes, uniqIf(infohash, is_stored) AS resolved
FROM (
    SELECT kind, infohash,
        -- Sets of numbers take far less memory than sets of hashes in hex.
        cityHash64(infohash) IN (
            SELECT cityHash64(arrayJoin([infohash, left(infohash_v2, 40)])) FROM torrent_metadata
        ) AS is_stored
    FROM sightings
    WHERE time >= start
)
GROUP BY kind
ORDER BY kind
