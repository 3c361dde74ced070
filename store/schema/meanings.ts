// What each public view and column means, in a few words, for people who write queries.

/** What has to be done for a view to get rows. */
export type Filling = 'torrents' | 'traffic' | 'messages' | 'friends' | 'changes' | 'swarms' | 'purge';

export interface Meaning {
  /** What one row is. */
  row: string;
  /** The view is empty when this table is. */
  table: string;
  filling: Filling;
  columns: Record<string, string>;
}

const infohash = "The torrent's hash, in lower-case hex";
const origin = 'The crawl or capture that first brought the row';
const client = 'The two letters by which the sender names its software, such as LT; may be empty';
const version = 'The two bytes behind client, in hex';
const peer = "A keyed hash of the sender's address, for uniq(peer)";
const subnet = "A keyed hash of the sender's /24 or /64";
const direction = "in or out, or unknown where a capture doesn't say";
const family = 'ipv4 or ipv6';
const site = 'The site that was crawled';
const SENDER = {
  address: "The sender's address. Empty unless the sink has keep_addresses",
  port: "The sender's port. 0 unless the sink has keep_addresses",
};

const METADATA = {
  infohash,
  infohash_v2: 'The whole SHA-256 of a v2 or hybrid torrent, else empty',
  name: 'As its maker wrote it',
  size: 'Bytes, without padding files. NULL if not known',
  file_count: 'Without padding files. NULL if not known',
  added: 'When it was imported, or the time of the sighting that led to it',
  category: 'The kind of file with the most bytes: video, audio, book, image, software, archive or other',
  content:
    'movie, tv, anime, music, audiobook, ebook, comic, software, adult, fake (a program that poses as a video) or other',
  title: 'The title in its name',
  year: 'The year in its name, or NULL',
  resolution: 'Such as 1080p, or empty',
  codec: 'Such as x264, or empty',
  seasons: 'The seasons that it holds',
  episodes: 'The episodes that it holds',
  season: 'The first of seasons, or NULL',
  episode: 'The first of episodes, or NULL',
  aired: 'The day of a daily show, or NULL',
};

/** In the order in which they are shown. */
export const MEANINGS: Record<string, Meaning> = {
  torrents: {
    row: 'A torrent, with its totals',
    table: '_torrents',
    filling: 'torrents',
    columns: {
      ...METADATA,
      announces: 'Announces seen. It may lag a running pipeline by a minute',
      first_seen: 'Its first sighting, or added if that is earlier',
      last_seen: 'Its last sighting, or added if it has none',
      seeders: 'The latest estimate, or NULL',
      leechers: 'The latest estimate, or NULL',
      magnet: 'A magnet link',
      comment: "The comment of a .torrent file. Peers don't send it",
      raw_name: "The name's bytes in hex, where they aren't UTF-8",
      private: 'The flag of BEP 27',
      verified: 'Whether its metadata was checked against the hash',
      fields: "What pipelines have added, and imported ids, as text: fields['imdb']",
    },
  },
  torrent_metadata: {
    row: 'A torrent, without its totals',
    table: '_torrents',
    filling: 'torrents',
    columns: METADATA,
  },
  files: {
    row: 'A file of a torrent',
    table: '_torrents',
    filling: 'torrents',
    columns: { infohash, path: "Within the torrent. A single file's path is the torrent's name", size: 'Bytes' },
  },
  hybrids: {
    row: 'A torrent that the DHT knows by two hashes',
    table: '_second_hashes',
    filling: 'torrents',
    columns: { infohash: 'Its v1 hash', second_hash: 'The first 20 bytes of its v2 hash' },
  },
  sightings: {
    row: 'A hash in a DHT message',
    table: '_sightings',
    filling: 'traffic',
    columns: {
      time: 'When the packet arrived or was captured',
      infohash: 'The hash. Most get_peers hashes are no torrents',
      kind: 'get_peers, announce or sample',
      ...{ client, peer, ...SENDER, origin },
      fields: 'The fields that map or lookup added',
    },
  },
  daily_announces: {
    row: 'A hash on a day. It outlives retention',
    table: '_announces',
    filling: 'traffic',
    columns: { day: 'In UTC', infohash: "A hybrid's two hashes count as its v1 hash", announces: 'Announces seen' },
  },
  origin_announces: {
    row: 'A hash on a day, for each origin. It outlives retention',
    table: '_announces',
    filling: 'traffic',
    columns: { day: 'In UTC', infohash: 'The hash as it was announced', announces: 'Announces seen', origin },
  },
  origins: {
    row: 'A crawl, capture or import',
    table: '_origin_days',
    filling: 'traffic',
    columns: {
      name: "A pipeline's or a file's name. It is the origin of other views",
      kind: 'crawl, capture or import',
      first_seen: 'The time of its first row',
      last_seen: 'The time of its last row',
      sightings: 'How many of its sightings are stored',
    },
  },
  dht_traffic: {
    row: 'A minute and a sort of DHT message',
    table: '_traffic',
    filling: 'traffic',
    columns: {
      minute: "The minute's start",
      method: "A query's method, or reply or error",
      messages: 'How many there were',
      ...{ direction, family, client, origin },
    },
  },
  dht_messages: {
    row: 'A DHT message',
    table: '_messages',
    filling: 'messages',
    columns: {
      time: 'When the packet was sent, arrived or was captured',
      type: 'query, reply or error',
      method: "A query's method. An answer has its query's, or none if that was not seen",
      target: "A query's target or info_hash. An answer has its query's",
      node_id: "The sender's ID in hex, or empty",
      to_peer: "A keyed hash of the receiver's address",
      round_trip_ms: 'For an answer, the time since its query, else NULL',
      nodes: 'The first 8 hex digits of each IPv4 node that a reply names. Join them to left(node_id, 8)',
      nodes6: 'The same for IPv6',
      peers: 'How many peers a reply gives',
      samples: 'How many sampled hashes a reply gives',
      sample_bits: 'The median number of leading bits that those hashes share with node_id',
      error_code: "An error's code, else 0",
      ...{ peer, subnet, client, version, direction, family, ...SENDER, origin },
    },
  },
  dht_nodes: {
    row: 'A node ID on an address',
    table: '_messages',
    filling: 'messages',
    columns: {
      node_id: 'In hex',
      first_seen: 'Its first message',
      last_seen: 'Its last message',
      suspect: 'Why it seems to lie or to crowd the DHT, or empty',
      queries: 'How many it sent',
      replies: 'How many it sent',
      is_own: '1 if the run, or the capturing host, is known to have sent them',
      ...{ peer, subnet, family, client, version },
    },
  },
  users: {
    row: 'A user found on a site',
    table: '_users',
    filling: 'friends',
    columns: {
      site,
      name: 'Their id on the site, which is often a name',
      level: 'The number of friendships between them and the nearest root',
      path: 'A shortest chain of names from that root',
      status: 'Of their friend list: fetched, partial, queued, missing, forbidden or failed',
      fields: 'What else was read from their page',
      url: 'Their profile',
      root: 'The nearest of the users that the site was crawled from',
    },
  },
  user_levels: {
    row: "A user in one root's crawl",
    table: '_users',
    filling: 'friends',
    columns: {
      site,
      root: 'The user that the crawl started from',
      name: 'As in users',
      level: 'The number of friendships between them and this root',
      path: 'A shortest chain of names from this root',
    },
  },
  friendships: {
    row: "A name on a user's friend list",
    table: '_friendships',
    filling: 'friends',
    columns: { site, user: 'Whose list it is', friend: 'The name on it', position: 'Its place on the list, from 0' },
  },
  friendship_changes: {
    row: 'A difference between two whole readings of a list',
    table: '_friendship_changes',
    filling: 'changes',
    columns: {
      site,
      user: 'Whose list it is',
      friend: 'The name that came or went',
      change: 'added or removed',
      time: 'Of the reading that showed it',
      user_handle: "The user's handle at that time, where the site has handles beside ids",
      friend_handle: "The friend's",
    },
  },
  swarms: {
    row: 'An estimate of a swarm, with a torrent or without',
    table: '_swarms',
    filling: 'swarms',
    columns: { time: 'When it was made', infohash, seeders: 'Peers with all of it', leechers: 'The other peers' },
  },
  purged: {
    row: 'A hash that is kept out of the store',
    table: '_purged',
    filling: 'purge',
    columns: { infohash, time: 'When it was purged' },
  },
};
