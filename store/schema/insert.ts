import { causeOf, RejectedError } from '../../base/errors.js';
import type { Connection } from '../connection/connection.js';
import { nativeBlock } from '../connection/native/columns.js';
import type { Table } from './table.js';

/** For each column to fill, how a row gives its value. Times are in microseconds. */
export type Cells<Row> = Record<string, (row: Row) => unknown>;

/** For the tables that take millions of rows. A value of the wrong type or size rejects them all. */
export async function insertColumns<Row>(
  connection: Connection,
  { name: table, columns, hexColumns = [] }: Table,
  rows: readonly Row[],
  cells: Cells<Row>,
): Promise<void> {
  if (rows.length === 0) return;
  let [current, block]: [string, Buffer?] = [''];
  try {
    const columnsInTurn = Object.entries(cells).map(([name, cellOf]) => () => {
      const type = (columns[(current = name)] ?? '').replace(/ (CODEC|DEFAULT).*/s, '');
      return { name, type, isHex: hexColumns.includes(name), values: rows.map(cellOf) };
    });
    block = nativeBlock(rows.length, columnsInTurn);
  } catch (error) {
    throw new RejectedError(`its "${current}" can't be stored: ${causeOf(error)}`);
  }
  await connection.insert(table, Object.keys(cells), block, 'Native');
}
