-- Client versions
-- Addresses by the program and version that their messages name. Needs --set messages=true.
-- Bars: addresses
-- Method: A message may name its sender in four bytes: two letters, and two that each program fills in its own way.
-- Those are shown in hex, so LT 0208 is libtorrent 2.0.8. Anyone can claim anything. Large counts are estimates.
SELECT if(client = '', 'unnamed', trimRight(concat(client, ' ', version))) AS program, uniq(peer) AS addresses,
    count() AS messages
FROM dht_messages
WHERE direction != 'out'
GROUP BY program
ORDER BY addresses DESC, program
LIMIT 20
