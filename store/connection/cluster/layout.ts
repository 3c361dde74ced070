import { UsageError } from '../../../base/errors.js';
import type { Greeter } from '../server/greeter.js';

/** A cluster as one of its servers has it in `remote_servers`, and that server's place in it. Both count from 1. */
export interface Layout {
  shard: number;
  replica: number;
  /** How many each shard has. */
  replicas: number[];
  /** Whether the tables copy rows to their replicas, by Keeper. Otherwise `Distributed` writes to each. */
  usesKeeper: boolean;
  /** All that decides which rows belong on this server, in words. */
  place: string;
}

type Host = [shard: number, replica: number, weight: number, isLocal: number, replicatesItself: number];

export async function readLayout(greeter: Greeter, cluster: string): Promise<Layout> {
  const { origin } = greeter.address;
  const { hosts, known } = await greeter.askRow<{ hosts: Host[]; known: string[] }>({
    sql: `SELECT arraySort(groupUniqArray(cluster)) AS known, arraySort(groupArrayIf(
            (shard_num, replica_num, shard_weight, is_local, internal_replication), cluster = {cluster:String})) AS hosts
          FROM system.clusters`,
    params: { cluster },
  });
  if (hosts.length === 0)
    throw new UsageError(`--cluster: ${origin} has no cluster "${cluster}". It has: ${known.join(', ') || 'none'}`);
  const own = hosts.filter(([, , , isLocal]) => isLocal);
  const [[shard, replica] = [0, 0]] = own;
  if (own.length !== 1) {
    throw new UsageError(
      `--cluster: ${origin} must find itself once among the servers of "${cluster}", and does so ${own.length} times. ` +
        'Check the hosts and ports in its remote_servers, and leave out default_database',
    );
  }
  const weights = hosts.filter(([, replica]) => replica === 1).map(([, , weight]) => weight);
  const weighted = weights.some((weight) => weight !== 1) ? `, weighted ${weights.join(':')}` : '';
  return {
    shard,
    replica,
    replicas: weights.map((_, index) => hosts.filter(([shard]) => shard === index + 1).length),
    usesKeeper: hosts.some(([, replica, , , replicatesItself]) => replica > 1 && replicatesItself),
    place: `shard ${shard} of ${weights.length} of the cluster ${cluster}${weighted}`,
  };
}

/** Throws unless the URLs can be all of the cluster's servers, each once. `layouts` are of those that answered. */
export function checkCoverage(layouts: ReadonlyMap<string, Layout>, urls: number, cluster: string): void {
  const refuse = (cause: string): never => {
    throw new UsageError(`--clickhouse: ${cause}`);
  };
  const places = new Map<string, string>();
  const [[firstOrigin, first] = []] = layouts;
  if (!first) return;
  for (const [origin, { shard, replica, replicas, usesKeeper }] of layouts) {
    if (replicas.join() !== first.replicas.join() || usesKeeper !== first.usesKeeper)
      refuse(`${firstOrigin} and ${origin} describe the cluster "${cluster}" differently in their remote_servers`);
    const other = places.get(`${shard} ${replica}`);
    if (other && !usesKeeper) refuse(`${other} and ${origin} are both replica ${replica} of shard ${shard}`);
    places.set(`${shard} ${replica}`, origin);
  }
  const servers = first.replicas.reduce((sum, count) => sum + count);
  if (!first.usesKeeper && urls !== servers)
    refuse(`the cluster "${cluster}" has ${servers} servers, so it takes as many URLs, and not ${urls}`);
  const shards = new Set([...layouts.values()].map(({ shard }) => shard));
  if (shards.size + urls - layouts.size < first.replicas.length)
    refuse(`the cluster "${cluster}" has ${first.replicas.length} shards, and each needs a URL that leads only to it`);
}
