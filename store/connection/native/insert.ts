import type { Connection } from '../connection.js';
import { Bytes } from './bytes.js';
import type { Column } from './columns.js';

/** For the tables that take millions of rows: ClickHouse takes columns at half the cost of rows in any format. */
export async function insertColumns(
  connection: Connection,
  table: string,
  columns: Record<string, Column>,
  rows: number,
): Promise<void> {
  if (rows === 0) return;
  const names = Object.keys(columns);
  const parts = Object.entries(columns).flatMap(([name, column]) => [
    new Bytes().string(name).string(column.type).toBuffer(),
    ...column.bytesOf(rows),
  ]);
  const head = new Bytes().count(names.length).count(rows).toBuffer();
  await connection.insert(table, names, Buffer.concat([head, ...parts]), 'Native');
}
