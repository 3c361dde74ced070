-- Clients
-- DHT messages by the program that sent them, leaving out Weir's own.
-- Bars: messages
SELECT if(client = '', 'unknown', client) AS program, sum(messages) AS messages
FROM dht_traffic
WHERE direction != 'out'
GROUP BY program
ORDER BY messages DESC, program
LIMIT 15
