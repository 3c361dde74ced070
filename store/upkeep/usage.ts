import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { selectFromEachShard } from '../connection/cluster/servers.js';
import { QueryError, type Connection } from '../connection/connection.js';

export interface TableUsage {
  table: string;
  bytes: number;
  rows: number;
}

/** What pipelines keep in a data folder, besides the tables. */
const STATE = ['dead-letters', 'friends', 'dht', 'positions', 'blocked-hashes'];

/**
 * Every table that has rows, largest first. Parts that a merge has replaced go within minutes, and are left out. So are
 * further replicas. Unlike `system.parts`, this needs no right beyond the database.
 */
export async function tableUsage(connection: Connection): Promise<TableUsage[]> {
  const shares = await selectFromEachShard<TableUsage>(connection, {
    sql: `SELECT name AS table, total_bytes AS bytes, total_rows AS rows FROM system.tables
          WHERE database = currentDatabase() AND endsWith(engine, 'MergeTree') AND total_rows > 0`,
  });
  const tables = new Map<string, TableUsage>();
  for (const { table, bytes, rows } of shares) {
    const sum = tables.get(table);
    tables.set(table, { table, bytes: bytes + (sum?.bytes ?? 0), rows: rows + (sum?.rows ?? 0) });
  }
  return [...tables.values()].sort((a, b) => b.bytes - a.bytes);
}

/** What grows outside the tables: detached parts and, if the store is embedded in `data`, the saved state. */
export async function otherBytes(connection: Connection, data: string | undefined): Promise<number> {
  const detached = await selectFromEachShard<{ bytes: number }>(connection, {
    sql: 'SELECT sum(bytes_on_disk) AS bytes FROM system.detached_parts WHERE database = currentDatabase()',
  }).catch((error: unknown) => {
    // A server's user may lack the right to look.
    if (error instanceof QueryError) return [];
    throw error;
  });
  let bytes = detached.reduce((sum, shard) => sum + shard.bytes, 0);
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
