import type { Connection } from './connection.js';
import { connectEmbedded } from './embedded/shared-connection.js';
import { migrate } from './migrate.js';

export interface StoreLocation {
  data: string;
  clickhouse?: string | undefined;
}

/** Connects to the store and brings its tables up to date. */
export async function openStore({ data }: StoreLocation): Promise<Connection> {
  const connection = connectEmbedded(data);
  try {
    await migrate(connection, data);
    return connection;
  } catch (error) {
    await connection.close();
    throw error;
  }
}
