import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { QueryError, selectRows, type Connection } from '../connection/connection.js';

export interface TableUsage {
  table: string;
  bytes: number;
  rows: number;
}

/** What pipelines keep in a data folder, besides the tables. */
const STATE = ['dead-letters', 'friends', 'dht', 'positions', 'blocked-hashes'];

/** Every table of the database, largest first. Parts that a merge has replaced go within minutes, and are left out. */
export function tableUsage(connection: Connection): Promise<TableUsage[]> {
  return selectRows<TableUsage>(connection, {
    sql: `SELECT table, sum(bytes_on_disk) AS bytes, sum(rows) AS rows FROM system.parts
          WHERE database = currentDatabase() AND active GROUP BY table ORDER BY bytes DESC`,
  });
}

/** What grows outside the tables: detached parts and, if the store is embedded in `data`, the saved state. */
export async function otherBytes(connection: Connection, data: string | undefined): Promise<number> {
  const [detached] = await selectRows<{ bytes: number }>(connection, {
    sql: 'SELECT sum(bytes_on_disk) AS bytes FROM system.detached_parts WHERE database = currentDatabase()',
  }).catch((error: unknown) => {
    // A server's user may lack the right to look.
    if (error instanceof QueryError) return [];
    throw error;
  });
  let bytes = detached?.bytes ?? 0;
  for (const name of data === undefined ? [] : STATE) bytes += await bytesUnder(join(data ?? '', name));
  return bytes;
}

/** All that counts against `max_size`. `data` is the folder of an embedded store. */
export async function storeUsage(
  connection: Connection,
  data: string | undefined,
): Promise<{ bytes: number; tables: TableUsage[] }> {
  const tables = await tableUsage(connection);
  return { bytes: bytesOf(tables) + (await otherBytes(connection, data)), tables };
}

export function bytesOf(tables: readonly TableUsage[], names?: readonly string[]): number {
  return tables.reduce((sum, { table, bytes }) => sum + (names?.includes(table) === false ? 0 : bytes), 0);
}

async function bytesUnder(path: string): Promise<number> {
  // Most folders have only some of the state, and a draft may be renamed meanwhile.
  const status = await stat(path).catch(() => undefined);
  if (!status?.isDirectory()) return status?.size ?? 0;
  let bytes = 0;
  for (const name of await readdir(path)) bytes += await bytesUnder(join(path, name));
  return bytes;
}
