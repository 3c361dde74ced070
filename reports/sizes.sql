-- Sizes
-- Torrents by total size.
-- Bars: torrents
SELECT
    multiIf(
        size IS NULL, 'unknown',
        size < exp2(20), 'under 1 MiB',
        size < 10 * exp2(20), '1 to 10 MiB',
        size < 100 * exp2(20), '10 to 100 MiB',
        size < exp2(30), '100 MiB to 1 GiB',
        size < 10 * exp2(30), '1 to 10 GiB',
        size < 100 * exp2(30), '10 to 100 GiB',
        '100 GiB or more'
    ) AS range,
    count() AS torrents,
    sum(ifNull(size, 0)) AS bytes
FROM torrent_metadata
GROUP BY range
ORDER BY min(size)
