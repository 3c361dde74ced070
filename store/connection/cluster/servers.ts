// For the few jobs that concern a server's own tables, and not the rows of the store. Each takes any connection, and
// treats the embedded store or one server as a cluster of one.

import { selectRows, type Connection, type Query } from '../connection.js';
import { ClusterConnection } from './connection.js';
import { isReady } from './members.js';

type Work<Result> = (server: Connection) => Promise<Result>;

export const isCluster = (connection: Connection): connection is ClusterConnection =>
  connection instanceof ClusterConnection;

/** For changes to tables that depend on what a server has. Gives the first server's result. */
export async function onEveryServer<Result>(connection: Connection, work: Work<Result>): Promise<Result> {
  return isCluster(connection) ? ((await connection.onEveryServer(work))[0] as Result) : work(connection);
}

/** For what all servers have alike, such as the definitions of tables. */
export function selectFromAnyServer<Row>(connection: Connection, query: Omit<Query, 'format'>): Promise<Row[]> {
  return isCluster(connection) ? connection.askOne(({ local }) => selectRows(local, query)) : selectRows(connection, query);
}

/** The rows of one replica of each shard. */
export async function selectFromEachShard<Row>(connection: Connection, query: Omit<Query, 'format'>): Promise<Row[]> {
  if (!isCluster(connection)) return selectRows(connection, query);
  const { members } = connection;
  const answers = members.shards.map((_, index) =>
    connection.askOne(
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
  if (!isCluster(connection)) return [{ server: connection, hasReplica: false }];
  return connection.members.shards.flatMap((shard) =>
    shard
      .filter(isReady)
      .map(({ local, address }, _, { length }) => ({ server: local, name: address.origin, hasReplica: length > 1 })),
  );
}

/** Each shard's replicas, where a write that failed may have reached only some. All of them must answer. */
export async function independentReplicas(connection: Connection): Promise<Connection[][]> {
  if (!isCluster(connection) || connection.members.layout?.usesKeeper) return [];
  await connection.members.forWriting();
  return connection.members.shards.filter(({ length }) => length > 1).map((shard) => shard.map(({ local }) => local));
}
