-- Churn
-- The nodes heard in each hour (UTC), and how many came and went. Needs --set messages=true.
-- Columns: nodes
-- Method: A node is one ID on one address. It has arrived if it was not heard in the hour before, and has left if it is
-- not heard in the hour after, so the first hour's nodes all arrive and the last hour's all leave. A crawler asks most
-- nodes once, which looks like churn; a node that only answers gives truer figures. By default, the last two
-- days of data.
WITH ifNull({since}, (SELECT toStartOfHour(max(time)) FROM dht_messages) - INTERVAL 47 HOUR) AS start
SELECT hour, count() AS nodes, countIf(NOT has(hours, hour - 3600)) AS arrived, countIf(NOT has(hours, hour + 3600)) AS left
FROM (
    SELECT groupUniqArray(toStartOfHour(time)) AS hours
    FROM dht_messages
    WHERE direction != 'out' AND node_id != '' AND time >= start - INTERVAL 1 HOUR
    GROUP BY cityHash64(peer, node_id)
)
ARRAY JOIN hours AS hour
WHERE hour > start - INTERVAL 1 HOUR
GROUP BY hour
ORDER BY hour WITH FILL STEP INTERVAL 1 HOUR
