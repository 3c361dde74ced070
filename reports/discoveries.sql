-- Discoveries per hour
-- Torrents added in each hour (UTC), over the last two days of data.
-- Columns: torrents
WITH (SELECT toStartOfHour(max(added)) FROM torrent_metadata) AS last_hour
SELECT toStartOfHour(added) AS hour, count() AS torrents
FROM torrent_metadata
WHERE hour > last_hour - INTERVAL 48 HOUR
GROUP BY hour
ORDER BY hour WITH FILL STEP INTERVAL 1 HOUR
