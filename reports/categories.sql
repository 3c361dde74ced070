-- Categories
-- Torrents by the kind of file that takes up most of them.
-- Bars: torrents
SELECT category, count() AS torrents, sum(ifNull(size, 0)) AS bytes
FROM torrent_metadata
GROUP BY category
ORDER BY torrents DESC, category
