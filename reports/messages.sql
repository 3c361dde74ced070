-- Message mix
-- DHT messages by method. A capture from another program does not say which way they went.
-- Bars: total
SELECT
    method,
    sum(messages) AS total,
    sumIf(messages, direction = 'in') AS received,
    sumIf(messages, direction = 'out') AS sent
FROM dht_traffic
GROUP BY method
ORDER BY total DESC, method
