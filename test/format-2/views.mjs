import { VIEWS as EARLIER } from '../format-1/views.mjs';

const UNDERSTOOD = 'content, title, year, resolution, codec, seasons, episodes, aired';

/** Each view of format 2 with the columns that it had. */
export const VIEWS = {
  ...EARLIER,
  sightings: `${EARLIER.sightings}, fields`,
  torrents: `${EARLIER.torrents}, ${UNDERSTOOD}`,
  torrent_metadata: `${EARLIER.torrent_metadata}, ${UNDERSTOOD}`,
  users: `${EARLIER.users}, fields, url`,
  friendship_changes: 'site, user, friend, change, time',
  dht_messages:
    'time, type, method, node_id, peer, target, client, version, subnet, to_peer, direction, family, round_trip_ms, ' +
    'nodes, nodes6, peers, samples, sample_bits, error_code, address, port',
  dht_nodes: 'peer, node_id, first_seen, last_seen, suspect, subnet, family, client, version, queries, replies, is_own',
  purged: 'infohash, time',
};

export const PURGED = { infohash: 'f'.repeat(40), name: 'Codec pack' };

export const WATCH = { search: 'harbour', existing: true, stop_at_end: true, url: 'http://127.0.0.1:8301/hook' };
