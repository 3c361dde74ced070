-- Suspect nodes
-- Nodes that lie or crowd the DHT, by reason. Needs --set messages=true.
-- Bars: nodes
-- Method: Invented nodes: most of its replies name only IDs that share 32 bits with the target. Invented samples: its
-- hashes share less than half as many bits with its ID as is usual. ID follows the target: its ID shares 48 bits with a
-- hash that it was asked for, or its address answered with three IDs that each share 32 with their target. Many IDs: 10
-- new ones in a day on one address, or 100 in one /24 or /64. A node gets the first reason that fits. The view
-- dht_nodes lists them.
SELECT suspect AS reason, count() AS nodes, uniqExact(peer) AS addresses, uniqExact(subnet) AS subnets
FROM dht_nodes
WHERE suspect != ''
GROUP BY suspect
ORDER BY nodes DESC, reason
