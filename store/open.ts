import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { stderrLog, type Log } from '../base/log.js';
import { QueryError, type Connection } from './connection/connection.js';
import { brokenParts, describeParts } from './upkeep/damage.js';
import { connectEmbedded } from './connection/embedded/shared-connection.js';
import { migrate } from './schema/migrate.js';
import { isDataFolder, NoStoreError, RESTORE_MARKER, unfinishedRestore } from './connection/presence.js';
import { parseServerUrl } from './connection/server/address.js';
import { connectServer } from './connection/server/connect.js';

export interface StoreLocation {
  data: string;
  clickhouse?: string | undefined;
}

export interface OpenOptions {
  /** Hears of damage, of a long migration and of a holder that doesn't answer. */
  log?: Log;
  /** Refuses to create a store. */
  mustExist?: boolean;
}

/** Names the store in messages. A server's user and password are left out. */
export function placeOf({ data, clickhouse }: StoreLocation): string {
  if (!clickhouse) return data;
  const { origin, database } = parseServerUrl(clickhouse);
  return `${origin}/${database}`;
}

/** Connects to the store, brings its tables up to date, and reports any damage. */
export async function openStore(location: StoreLocation, options: OpenOptions = {}): Promise<Connection> {
  const { log = stderrLog } = options;
  const connection = await connectStore(location, options);
  try {
    await migrate(connection, placeOf(location), log);
    await reportDamage(connection, placeOf(location), log);
    return connection;
  } catch (error) {
    await connection.close();
    throw error;
  }
}

/** Connects, and leaves the tables as they are. */
export async function connectStore(location: StoreLocation, options: OpenOptions): Promise<Connection> {
  const { data, clickhouse } = location;
  const { log = stderrLog, mustExist = false } = options;
  if (clickhouse) return connectServer(parseServerUrl(clickhouse), { log, mustExist });
  if (mustExist && !isDataFolder(data)) throw new NoStoreError(data, '--data');
  if (existsSync(join(data, RESTORE_MARKER))) throw unfinishedRestore(data);
  return connectEmbedded(data, log);
}

async function reportDamage(connection: Connection, place: string, log: Log): Promise<void> {
  const parts = await brokenParts(connection).catch((error: unknown) => {
    // A server's user may lack the right to look.
    if (error instanceof QueryError) return [];
    throw error;
  });
  const unmended = parts.filter(({ isMended }) => !isMended);
  if (unmended.length === 0) return;
  log.warn(`the store in ${place} has ${describeParts(unmended)}, so rows may be missing. Run "weir doctor".`);
}
