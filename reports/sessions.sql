-- Session lengths
-- How long nodes stay. Needs --set messages=true.
-- Bars: sessions
-- Method: A session is the messages of one ID on one address, up to a silence of 30 minutes. Its length runs from its
-- first message to its last, so it is a lower bound: a node may be up before, after, and without writing to us. An
-- unfinished session lies within 30 minutes of either end of the data.
WITH (SELECT (toUInt32(min(time)), toUInt32(max(time))) FROM dht_messages) AS span
SELECT
    multiIf(
        seconds < 60, 'under 1 minute',
        seconds < 600, '1 to 10 minutes',
        seconds < 3600, '10 to 60 minutes',
        seconds < 6 * 3600, '1 to 6 hours',
        seconds < 24 * 3600, '6 to 24 hours',
        'a day or more'
    ) AS length,
    count() AS sessions,
    countIf(session[1] < span.1 + 1800 OR session[-1] > span.2 - 1800) AS unfinished
FROM (
    SELECT arraySort(groupUniqArray(toUInt32(time))) AS times,
        arrayJoin(arraySplit((at, silence) -> silence > 1800, times, arrayDifference(times))) AS session,
        session[-1] - session[1] AS seconds
    FROM dht_messages
    WHERE direction != 'out' AND node_id != ''
    GROUP BY cityHash64(peer, node_id)
)
GROUP BY length
ORDER BY min(seconds)
