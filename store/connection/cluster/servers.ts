// For the few jobs that concern a server's own tables, and not the rows of the store. Each takes any connection, and
// treats the embedded store or one server as a cluster of one.

import { selectRows, type Connection, type Query } from '../connection.js';
import { isReady } from './members.js';

type Work<Result> = (server: Connection) => Promise<Result>;

/** For changes to tables that depend on what a server has. Gives the first server's result. */
export async function onEveryServer<Result>(connection: Connection, work: Work<Result>): Promise<Result> {
  const { cluster } = connection;
  return cluster ? ((await cluster.onEveryServer(work))[0] as Result) : work(connection);
}

/** For what all servers have alike, such as the definitions of tables. */
export function selectFromAnyServer<Row>(connection: Connection, query: Omit<Query, 'format'>): Promise<Row[]> {
  return connection.cluster?.askOne(({ local }) => selectRows<Row>(local, query)) ?? selectRows(connection, query);
}

/** The rows of one replica of each shard. */
export async function selectFromEachShard<Row>(connection: Connection, query: Omit<Query, 'format'>): Promise<Row[]> {
  const { cluster } = connection;
  if (!cluster) return selectRows(connection, query);
  const { members } = cluster;
  const answers = members.shards.map((_, index) =>
    cluster.askOne(
      ({ local }) => selectRows<Row>(local, query),
      () => members.shards[index] ?? [],
    ),
  );
  return (await Promise.all(answers)).flat();
}

export interface Server {
  server: Connection;
  /** Only those of a cluster have one. */
  name?: string;
  /** Whether another server that answers has the same rows. */
  hasReplica: boolean;
}

export function answeringServers(connection: Connection): Server[] {
  if (!connection.cluster) return [{ server: connection, hasReplica: false }];
  return connection.cluster.members.shards.flatMap((shard) =>
    shard
      .filter(isReady)
      .map(({ local, address }, _, { length }) => ({ server: local, name: address.origin, hasReplica: length > 1 })),
  );
}

/** Each shard's replicas, where a write that failed may have reached only some. All of them must answer. */
export async function independentReplicas({ cluster }: Connection): Promise<Connection[][]> {
  if (!cluster || cluster.members.layout?.usesKeeper) return [];
  await cluster.members.forWriting();
  return cluster.members.shards.filter(({ length }) => length > 1).map((shard) => shard.map(({ local }) => local));
}
