-- Round trips
-- How long answers take, and how many queries get none. Needs --set messages=true.
-- Bars: median_ms
-- Method: An answer is a reply or an error between the same two ports with the query's transaction ID, within 30
-- seconds. Queries that Weir, or the capturing host, is known to have received are left out. A capture that sees only
-- one direction makes every query look unanswered. The times are t-digest estimates.
SELECT method, round(ifNull(quantileTDigest(0.5)(round_trip_ms), 0)::Float64, 3) AS median_ms,
    round(ifNull(quantileTDigest(0.95)(round_trip_ms), 0)::Float64, 3) AS p95_ms, countIf(type = 'query') AS queries,
    round(100 * greatest(0, 1 - count(round_trip_ms) / queries), 1) AS percent_unanswered
FROM dht_messages
WHERE method != '' AND direction != if(type = 'query', 'in', 'out')
GROUP BY method
HAVING queries > 0
ORDER BY queries DESC, method
LIMIT 15
