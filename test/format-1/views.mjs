/** Each view of format 1 with the columns that it had. Later builds may add columns and views. */
export const VIEWS = {
  sightings: 'time, infohash, kind, client, peer, address, port',
  torrents:
    'infohash, name, size, file_count, category, season, episode, announces, first_seen, last_seen, added, ' +
    'seeders, leechers, magnet, infohash_v2, comment, raw_name',
  torrent_metadata: 'infohash, infohash_v2, name, size, file_count, category, season, episode, added',
  daily_announces: 'day, infohash, announces',
  files: 'infohash, path, size',
  dht_traffic: 'minute, method, direction, family, client, messages',
  users: 'site, name, level, path, status',
  friendships: 'site, user, friend, position',
};

/** Format 1 missed the numbers in these names. The upgrade reads them. */
const CORRECTIONS = {
  '山水之间 纪录片 第一集.mkv': { episode: 1 },
  'Rocket Garden 🚀🌱 Season 1': { season: 1 },
  '星降る町の図書館 第01-12話': { episode: 1 },
};

/** The views that format 1 gave, as they must read today. */
export function corrected(views) {
  const correct = (rows) => rows.map((row) => ({ ...row, ...CORRECTIONS[row.name] }));
  return { ...views, torrents: correct(views.torrents), torrent_metadata: correct(views.torrent_metadata) };
}
