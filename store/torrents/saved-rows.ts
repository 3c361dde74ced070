// A copy of all that a purge would remove of one torrent, so that it can be put back.

import { quoteName, type Connection } from '../connection/connection.js';
import { insertedColumns, type Table } from '../schema/table.js';
import { TABLES } from '../schema/tables.js';

/** Each table's rows as RowBinary, in the order in which they must be written. */
export type SavedRows = Map<Table, Buffer>;

const columnsOf = (table: Table): string[] => insertedColumns(table).map(quoteName);

/** The rows about these hashes, or undefined if they take more than `mostBytes`. */
export async function saveRows(
  connection: Connection,
  hashes: readonly string[],
  mostBytes: number,
): Promise<SavedRows | undefined> {
  const saved: SavedRows = new Map();
  let bytes = 0;
  for (const table of TABLES.filter(({ hash }) => hash)) {
    const sql = `SELECT ${columnsOf(table).join()} FROM ${table.name} WHERE ${table.hash} IN {hashes:Array(String)}`;
    const chunks: Uint8Array[] = [];
    for await (const chunk of connection.query({ sql, params: { hashes }, format: 'RowBinary', free: true })) {
      if ((bytes += chunk.length) > mostBytes) return undefined;
      chunks.push(chunk);
    }
    saved.set(table, Buffer.concat(chunks));
  }
  return saved;
}

/** Every table takes a row twice without harm, so this is safe to repeat. */
export async function restoreRows(connection: Connection, saved: SavedRows): Promise<void> {
  for (const [table, rows] of saved)
    if (rows.length > 0) await connection.insert(table.name, columnsOf(table), rows, 'RowBinary');
}
