-- Trending
-- The largest gains in announces: the last 24 hours of data against the 24 before.
-- Bars: gain
WITH
    (SELECT max(day) FROM daily_announces) AS last_day,
    (SELECT max(time) FROM sightings WHERE kind = 'announce' AND time >= last_day) AS latest
SELECT torrent, gain, recent, before, hash AS infohash
FROM (SELECT infohash AS hash, name AS torrent FROM torrent_metadata) AS named
RIGHT JOIN (
    SELECT
        -- A hybrid torrent is announced under both of its hashes.
        if(v1 = '', infohash, v1) AS hash,
        countIf(time > latest - INTERVAL 1 DAY) AS recent,
        count() - recent AS before,
        recent - before AS gain
    FROM sightings
    LEFT JOIN (
        SELECT infohash AS v1, left(infohash_v2, 40) AS v2 FROM torrent_metadata WHERE infohash_v2 != ''
    ) AS hybrids ON infohash = v2
    WHERE kind = 'announce' AND time > latest - INTERVAL 2 DAY
    GROUP BY hash
    HAVING gain > 0
    ORDER BY gain DESC, hash
    LIMIT 15
) AS leaders USING hash
ORDER BY gain DESC, hash
