-- Most announced
-- The hashes that peers announced most often. One that has not been resolved has no name.
-- Bars: announces
SELECT if(name = '', infohash, name) AS torrent, announces, infohash
FROM torrent_metadata
RIGHT JOIN (
    SELECT infohash, sum(announces) AS announces
    FROM daily_announces
    GROUP BY infohash
    ORDER BY announces DESC, infohash
    LIMIT 15
) AS leaders USING infohash
ORDER BY announces DESC, infohash
