-- Most announced
-- The hashes that peers announced most often, with their names where those are known.
-- Bars: announces
WITH leaders AS (
    SELECT infohash, sum(announces) AS announces
    FROM daily_announces
    GROUP BY infohash
    ORDER BY announces DESC, infohash
    LIMIT 15
)
SELECT name AS torrent, announces, infohash
FROM leaders
LEFT JOIN (SELECT infohash, name FROM torrent_metadata WHERE infohash IN (SELECT infohash FROM leaders)) AS named USING infohash
ORDER BY announces DESC, infohash
