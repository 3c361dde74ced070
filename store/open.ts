import type { Connection } from './connection.js';
import { connectEmbedded } from './embedded/shared-connection.js';
import { migrate } from './migrate.js';
import { parseServerUrl } from './server/address.js';
import { connectServer } from './server/connect.js';

export interface StoreLocation {
  data: string;
  clickhouse?: string | undefined;
}

/** Names the store in messages. A server's user and password are left out. */
export function placeOf({ data, clickhouse }: StoreLocation): string {
  if (!clickhouse) return data;
  const { origin, database } = parseServerUrl(clickhouse);
  return `${origin}/${database}`;
}

/** Connects to the store and brings its tables up to date. */
export async function openStore(location: StoreLocation): Promise<Connection> {
  const { data, clickhouse } = location;
  const connection = clickhouse ? await connectServer(parseServerUrl(clickhouse)) : connectEmbedded(data);
  try {
    await migrate(connection, placeOf(location));
    return connection;
  } catch (error) {
    await connection.close();
    throw error;
  }
}
