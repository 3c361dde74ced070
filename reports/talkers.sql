-- Top talkers
-- The addresses that sent the most DHT messages. Needs --set messages=true.
-- Bars: messages
-- Method: An address is shown as its keyed hash. What a run of Weir, or the capturing host, is known to have sent is
-- left out. Counts of IDs and targets above some thousands are estimates.
SELECT peer, count() AS messages, countIf(type = 'query') AS queries, uniqIf(node_id, node_id != '') AS ids,
    uniqIf(target, type = 'query' AND target != '') AS targets, argMax(client, time) AS last_client
FROM dht_messages
WHERE direction != 'out'
    AND peer IN (SELECT peer FROM dht_messages WHERE direction != 'out' GROUP BY peer ORDER BY count() DESC, peer LIMIT 15)
GROUP BY peer
ORDER BY messages DESC, peer
