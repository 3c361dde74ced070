import { causeOf, RejectedError } from '../../base/errors.js';
import type { Connection } from '../connection/connection.js';
import { encodedColumn, nativeBlock, type Column } from '../connection/native/columns.js';
import { decodedColumn } from '../connection/native/decode.js';
import type { Table } from './table.js';

/** For each column to fill, how a row gives its value. Times are in microseconds. */
export type Cells<Row> = Record<string, (row: Row) => unknown>;

/** Rows of one of the tables that take millions, already in the form in which they are inserted. */
export class Block {
  private constructor(
    readonly table: Table,
    readonly rows: number,
    private readonly columns: ReadonlyMap<string, Buffer>,
  ) {}

  /** A value of the wrong type or size rejects them all. */
  static of<Row>(table: Table, rows: readonly Row[], cells: Cells<Row>): Block {
    const columns = Object.entries(cells).map(([name, cellOf]): [string, Buffer] => {
      try {
        return [name, encodedColumn(columnOf(table, name), rows.map(cellOf))];
      } catch (error) {
        throw new RejectedError(`its "${name}" can't be stored: ${causeOf(error)}`);
      }
    });
    return new Block(table, rows.length, new Map(columns));
  }

  /** Inserts blocks that have the same table and columns. `shared` has the values that all their rows have. */
  static async insert(
    connection: Connection,
    blocks: readonly Block[],
    shared: Record<string, unknown> = {},
  ): Promise<void> {
    const filled = blocks.filter(({ rows }) => rows > 0);
    if (!filled[0]) return;
    const { table, columns } = filled[0];
    const parts = filled.flatMap(({ rows, columns }) => {
      const more = Object.entries(shared).map(([name, value]) =>
        encodedColumn(columnOf(table, name), Array(rows).fill(value)),
      );
      return nativeBlock(rows, [...columns.values(), ...more]);
    });
    await connection.insert(table.name, [...columns.keys(), ...Object.keys(shared)], Buffer.concat(parts), 'Native');
  }

  values<Value>(name: string): Value[] {
    return decodedColumn(columnOf(this.table, name), this.columns.get(name) as Buffer, this.rows) as Value[];
  }

  filter(keeps: (row: number) => boolean): Block {
    const kept = Array.from({ length: this.rows }, (_, row) => row).filter(keeps);
    if (kept.length === this.rows) return this;
    const cells = [...this.columns.keys()].map((name) => {
      const values = this.values(name);
      return [name, (row: number) => values[row]];
    });
    return Block.of(this.table, kept, Object.fromEntries(cells) as Cells<number>);
  }
}

export async function insertColumns<Row>(
  connection: Connection,
  table: Table,
  rows: readonly Row[],
  cells: Cells<Row>,
): Promise<void> {
  await Block.insert(connection, [Block.of(table, rows, cells)]);
}

function columnOf({ columns, hexColumns = [] }: Table, name: string): Column {
  return { name, type: (columns[name] ?? '').replace(/ (CODEC|DEFAULT).*/s, ''), isHex: hexColumns.includes(name) };
}
