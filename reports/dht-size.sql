-- Size of the DHT
-- An estimate of the IPv4 nodes that answer, for each hour (UTC). Needs --set messages=true.
-- Columns: nodes
-- Method: IDs are spread evenly, so if the k nodes nearest a target lie within a share d of all IDs, there are about k
-- / d nodes. A reply counts only if its sender is itself among the nearest, since a node knows its own neighbourhood
-- well. The column listed is the median over the neighbourhoods seen. Routing tables also list nodes that are gone or
-- shut in, so the column nodes is that times the share of the asked addresses that answered. Lookups that met invented
-- nodes are left out of that share. With n neighbourhoods, chance alone moves the estimate by about 45% / sqrt(n). By
-- default, the last two days of data.
WITH
    ifNull({since}, (SELECT toStartOfHour(max(time)) FROM dht_messages) - INTERVAL 47 HOUR) AS start,
    -- Distances go by the first 32 bits of an ID.
    id -> toUInt64(bitXor(reinterpretAsUInt32(reverse(unhex(left(id, 8)))), reinterpretAsUInt32(reverse(unhex(left(target, 8)))))) AS distance,
    recent AS (SELECT *, toStartOfHour(time) AS hour FROM dht_messages WHERE family = 'ipv4' AND time >= start),
    namings AS (
        SELECT hour, target, distance(node_id) AS own, arrayDistinct(arrayPushBack(arrayMap(id -> distance(id), nodes), own)) AS distances
        FROM recent WHERE target != '' AND node_id != '' AND length(nodes) >= 4
    )
SELECT hour, toUInt64(round(listed * answering)) AS nodes, listed, round(100 * answering, 1) AS percent_answering, neighbourhoods
FROM (
    SELECT hour, toUInt64(round(medianExact(estimate))) AS listed, count() AS neighbourhoods
    FROM (
        -- A node at the target itself was not found by chance. The median of the k-th distance is that of k - 1/3 nodes.
        SELECT hour, medianExact((arrayCount(d -> d > 0, distances) - 1 / 3) * exp2(32) / arrayMax(distances)) AS estimate
        FROM namings WHERE own < arrayMax(distances) AND length(distances) >= 4
        GROUP BY hour, target
    )
    GROUP BY hour
) AS density
JOIN (
    SELECT hour, least(1, uniqIf(peer, round_trip_ms IS NOT NULL) / uniqIf(to_peer, type = 'query')) AS answering
    FROM recent
    WHERE target != '' AND target NOT IN (SELECT target FROM namings WHERE length(distances) <= 2)
    GROUP BY hour
    HAVING countIf(type = 'query') > 0
) AS share USING hour
ORDER BY hour
