-- Top torrents
-- The stored torrents that peers announced most often.
-- Bars: announces
SELECT name AS torrent, announces, infohash
FROM torrents
WHERE announces > 0
ORDER BY announces DESC, infohash
LIMIT 15
