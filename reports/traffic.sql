-- Traffic over time
-- DHT messages a second.
-- Columns: per_second
-- Method: Messages are counted as they pass. A period is a minute, ten minutes, an hour or whole days: the shortest that
-- covers the data in 120 columns. Its count is spread over its whole length, so the first and last may read low.
WITH
    (SELECT dateDiff('minute', min(minute), max(minute)) FROM dht_traffic) AS span,
    assumeNotNull(multiIf(span < 120, 60, span < 1200, 600, span < 7200, 3600, 86400 * (1 + intDiv(span, 119 * 1440)))) AS seconds
SELECT toDateTime(period * seconds, 'UTC') AS time, total / seconds AS per_second, queries, answers, total AS messages
FROM (
    SELECT toInt64(intDiv(toUInt32(minute), seconds)) AS period, sum(dht_traffic.messages) AS total,
        sumIf(dht_traffic.messages, method IN ('reply', 'error')) AS answers, toUInt64(total - answers) AS queries
    FROM dht_traffic
    GROUP BY period
    ORDER BY period WITH FILL
)
ORDER BY time
