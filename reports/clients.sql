-- Clients
-- DHT messages by the program that sent them, leaving out Weir's own.
-- Bars: messages
SELECT
    transform(
        client,
        ['', 'A2', 'LT', 'lt', 'TR', 'UT'],
        ['unnamed', 'aria2', 'libtorrent', 'rTorrent', 'Transmission', 'µTorrent'],
        toString(client)
    ) AS program,
    sum(messages) AS messages
FROM dht_traffic
WHERE direction != 'out'
GROUP BY program
ORDER BY messages DESC, program
LIMIT 15
