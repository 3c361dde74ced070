-- Top torrents
-- The stored torrents that peers announced most often.
-- Bars: announces
SELECT name AS torrent, announces, infohash
FROM torrent_metadata
JOIN (
    SELECT infohash, sum(announces) AS announces
    FROM daily_announces
    -- A set of numbers takes far less memory than one of hashes in hex.
    WHERE cityHash64(infohash) IN (SELECT cityHash64(infohash) FROM torrent_metadata)
    GROUP BY infohash
    ORDER BY announces DESC, infohash
    LIMIT 15
) AS leaders USING infohash
ORDER BY announces DESC, infohash
