import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { UnavailableError, UsageError } from '../base/errors.js';
import { stderrLog, type Log } from '../base/log.js';
import { QueryError, type Connection } from './connection/connection.js';
import { brokenParts, describeParts } from './upkeep/damage.js';
import { connectEmbedded } from './connection/embedded/shared-connection.js';
import { migrate } from './schema/migrate.js';
import { isDataFolder, NoStoreError, RESTORE_MARKER, unfinishedRestore } from './connection/presence.js';
import { connectCluster } from './connection/cluster/connection.js';
import { answeringServers } from './connection/cluster/servers.js';
import { clusterSchema } from './schema/sharding.js';
import { parseServerUrls } from './connection/server/address.js';
import { connectServer } from './connection/server/connect.js';

export interface StoreLocation {
  data: string;
  clickhouse?: string | undefined;
  cluster?: string | undefined;
}

export interface OpenOptions {
  /** Hears of damage, of a long migration and of a holder that doesn't answer. */
  log?: Log;
  /** Refuses to create a store. */
  mustExist?: boolean;
}

/** Names the store in messages. A server's user and password are left out. */
export function placeOf({ data, clickhouse, cluster }: StoreLocation): string {
  if (!clickhouse) return data;
  const [{ origin, database }] = parseServerUrls(clickhouse);
  return cluster ? `the database ${database} of the cluster ${cluster}` : `${origin}/${database}`;
}

/** Connects to the store, brings its tables up to date, and reports any damage. */
export async function openStore(location: StoreLocation, options: OpenOptions = {}): Promise<Connection> {
  const { log = stderrLog } = options;
  const connection = await connectStore(location, options);
  try {
    await migrate(connection, placeOf(location), log);
    for (const { server, name = placeOf(location) } of answeringServers(connection))
      await reportDamage(server, name, log, server !== connection);
    return connection;
  } catch (error) {
    await connection.close();
    throw error;
  }
}

/** Connects, and leaves the tables as they are. Only a cluster's servers are upgraded, each when it is first reached. */
export async function connectStore(location: StoreLocation, options: OpenOptions): Promise<Connection> {
  const { data, clickhouse, cluster } = location;
  const { log = stderrLog, mustExist = false } = options;
  if (clickhouse) {
    const addresses = parseServerUrls(clickhouse);
    if (cluster) {
      if (!/^[\w.-]+$/.test(cluster))
        throw new UsageError("--cluster: a cluster's name takes letters, digits, _ . and -");
      const schema = clusterSchema(log);
      return connectCluster(addresses, { name: cluster, schema, log, mustExist, place: placeOf(location) });
    }
    if (addresses.length > 1)
      throw new UsageError("--clickhouse names several servers; give their cluster's name with --cluster");
    return connectServer(addresses[0], { log, mustExist });
  }
  if (cluster) throw new UsageError(`list the servers of the cluster "${cluster}" with --clickhouse URL,URL`);
  if (mustExist && !isDataFolder(data)) throw new NoStoreError(data, '--data');
  if (existsSync(join(data, RESTORE_MARKER))) throw unfinishedRestore(data);
  return connectEmbedded(data, log);
}

async function reportDamage(connection: Connection, place: string, log: Log, isOneOfMany: boolean): Promise<void> {
  const parts = await brokenParts(connection).catch((error: unknown) => {
    // A server's user may lack the right to look, and a cluster can do without a server that has just gone.
    if (error instanceof QueryError || (isOneOfMany && error instanceof UnavailableError)) return [];
    throw error;
  });
  const unmended = parts.filter(({ isMended }) => !isMended);
  if (unmended.length === 0) return;
  log.warn(`the store in ${place} has ${describeParts(unmended)}, so rows may be missing. Run "weir doctor".`);
}
