import type { Log } from '../../base/log.js';
import type { ClusterSchema } from '../connection/cluster/member.js';
import { GRAPH_VIEWS } from '../graph/shown.js';
import { writerId } from '../sightings/origins.js';
import { migrate } from './migrate.js';
import { TABLES } from './tables.js';

/**
 * Views whose every row comes from rows with one shard key. Each shard filters, sums and sorts its part of these.
 * Any other view is right too, but has its rows sent to one server first.
 */
const COLOCATED_VIEWS = new Set([
  ...['sightings', 'torrents', 'torrent_metadata', 'files', 'swarms', 'origin_announces', 'purged', 'dht_messages'],
  ...Object.keys(GRAPH_VIEWS),
  // It reads an index, which only the shards have.
  '_search_words',
]);

export function clusterSchema(log: Log): ClusterSchema {
  return {
    shardKeyOf: (table) => TABLES.find(({ name }) => name === table)?.shardKey,
    isColocated: (view) => COLOCATED_VIEWS.has(view),
    migrate: (server, place) => migrate(server, place, log, { isShard: true }),
    found: (cluster) => writerId(cluster, ''),
  };
}
