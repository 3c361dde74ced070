-- Discoveries per hour
-- Torrents added in each hour (UTC), by default over the last two days of data.
-- Columns: torrents
WITH ifNull({since}, (SELECT toStartOfHour(max(added)) FROM torrent_metadata) - INTERVAL 47 HOUR) AS start
SELECT toStartOfHour(added) AS hour, count() AS torrents
FROM torrent_metadata
WHERE added >= start AND ifNull(added < {until}, true)
GROUP BY hour
ORDER BY hour WITH FILL STEP INTERVAL 1 HOUR
