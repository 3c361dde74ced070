// Goes through a table of any size in bounded memory, for copies between stores and between replicas.

import { buffer } from 'node:stream/consumers';
import { selectFromAnyServer } from '../connection/cluster/servers.js';
import { quoteName, selectNumber, selectRows, TooLargeError, type Connection } from '../connection/connection.js';

/** A table as the store has it, be it Weir's or not. */
export interface StoredShape {
  name: string;
  /** With its arguments. */
  engine: string;
  /** The sorting key, as SQL. */
  key: string;
  columns: { name: string; type: string; isInserted: boolean }[];
}

/** Where a piece ends: at a key, in hex, or without one at the end of its partition. */
export interface Bound {
  partition: string;
  key?: string[] | undefined;
}

export interface Piece {
  /** Its rows, as SQL. Rows that agree on the sorting key are in one piece. */
  condition: string;
  end: Bound;
}

export const PIECE_BYTES = 16 * 2 ** 20;
const MOST_ROWS = 200_000;
const SAMPLED_ROWS = 1000;
/** Their values are ordered, and come back from text as they were. */
const PLAIN_TYPE = /^(U?Int\d+|String|FixedString.*|Date(32)?|Bool|UUID|DateTime(64)?(\(\d\)|\(.*'UTC'\))?)$/;
/** A piece that is still too large after this many halvings is one row. */
const MOST_HALVINGS = 40;

export function storedShapes(connection: Connection): Promise<StoredShape[]> {
  return selectFromAnyServer(connection, {
    sql: String.raw`SELECT name, engine, key, columns FROM (
            SELECT name, extract(engine_full, '^\\w+(?:\\(.*?\\))?') AS engine, sorting_key AS key FROM system.tables AS t
            WHERE database = currentDatabase() AND endsWith(t.engine, 'MergeTree')
          ) AS tables JOIN (
            SELECT table AS name, CAST(arraySort(groupArray((c.name, type, default_kind IN ('', 'DEFAULT'))))
              AS Array(Tuple(name String, type String, isInserted Bool))) AS columns
            FROM system.columns AS c WHERE database = currentDatabase() GROUP BY table
          ) AS described USING name ORDER BY name`,
  });
}

export const insertedNames = ({ columns }: StoredShape): string[] =>
  columns.filter(({ isInserted }) => isInserted).map(({ name }) => name);

/** For a FROM clause: the current row of each key. */
export const currentRows = ({ name, engine }: StoredShape): string =>
  quoteName(name) + (/^(Replicated|Shared)?MergeTree/.test(engine) ? '' : ' FINAL');

export async function partitionsOf(connection: Connection, table: string): Promise<string[]> {
  const sql = `SELECT DISTINCT _partition_id AS id FROM ${quoteName(table)} ORDER BY id`;
  return (await selectRows<{ id: string }>(connection, { sql })).map(({ id }) => id);
}

/** A partition's ID has only letters, digits and hyphens. */
export const inPartition = (partition: string): string => `_partition_id = '${partition}'`;

/** Stretches of the sorting key, so that each is read without the rest of its partition. `start` is left out. */
export async function* piecesOf(
  connection: Connection,
  shape: StoredShape,
  { partition, key: start }: Bound,
  bytes = PIECE_BYTES,
): AsyncIterable<Piece> {
  const order = orderOf(shape);
  const rows = `${quoteName(shape.name)} WHERE ${inPartition(partition)}`;
  const rowBytes = await selectNumber(connection, {
    sql: `SELECT sum(bytes) / greatest(1, count())
          FROM (SELECT byteSize(${insertedNames(shape).map(quoteName).join(', ')}) AS bytes FROM ${rows} LIMIT ${SAMPLED_ROWS})`,
  });
  const length = Math.ceil(Math.min(MOST_ROWS, bytes / Math.max(1, rowBytes)));
  const isAfter = (key: readonly string[]): string =>
    order.reduceRight((rest, { sql, type }, index) => {
      const value = `CAST(unhex('${key[index]}') AS ${type})`;
      return `(${sql} > ${value} OR ${sql} = ${value} AND ${rest})`;
    }, '0');
  const [parts, names] = [order.map(({ sql }, index) => `${sql} AS part${index}`), order.map((_, i) => `part${i}`)];
  for (let last = start; ;) {
    const after = last ? isAfter(last) : '1';
    const [{ key } = { key: undefined }] = await selectRows<{ key: string[] }>(connection, {
      sql: `SELECT [${names.map((name) => `hex(toString(${name}))`).join(', ')}] AS key
            FROM (SELECT ${parts.join(', ')} FROM ${rows} AND ${after} ORDER BY ${names.join(', ')} LIMIT 1 OFFSET ${length})
            SETTINGS date_time_output_format = 'simple'`,
    });
    const condition = `${inPartition(partition)} AND ${after}${key ? ` AND NOT ${isAfter(key)}` : ''}`;
    yield { condition, end: { partition, key } };
    if (!(last = key)) return;
  }
}

/** The sorting key as far as it is plain columns. Any rest counts as text, which has no NULL or NaN to fall between. */
function orderOf(shape: StoredShape): { sql: string; type: string }[] {
  const order: { sql: string; type: string }[] = [];
  for (const sql of shape.key.split(', ')) {
    const column = shape.columns.find(({ name }) => sql === name || sql === quoteName(name));
    const type = column?.type.replace(/^LowCardinality\((.*)\)$/, '$1') ?? '';
    if (!PLAIN_TYPE.test(type)) return [...order, { sql: keyText(shape), type: 'String' }];
    order.push({ sql, type });
  }
  return order;
}

/** A table without a key has its whole row for one. */
export const keyText = (shape: StoredShape): string =>
  `toString(tuple(${shape.key || insertedNames(shape).map(quoteName).join(', ')}))`;

export interface Transfer {
  from: Connection;
  to: Connection;
  shape: StoredShape;
  /** The table in `to`, if it has another name. */
  target?: string | undefined;
  /** SQL to take the place of some columns' values. */
  replaced?: Record<string, string>;
  signal?: AbortSignal | undefined;
}

/** Copies the current rows that meet `condition`, which must fit in memory, in ClickHouse's own format. */
export async function transferRows(transfer: Transfer, condition: string, halvings = 0): Promise<void> {
  const { from, to, shape, target = shape.name, replaced = {}, signal } = transfer;
  const columns = insertedNames(shape);
  const values = columns.map(
    (name) => (Object.hasOwn(replaced, name) ? `${replaced[name]} AS ` : '') + quoteName(name),
  );
  const sql = `SELECT ${values.join(', ')} FROM ${currentRows(shape)} WHERE ${condition}`;
  const rows = await buffer(from.query({ sql, format: 'Native', ...(signal && { signal }) }));
  try {
    if (rows.length > 0)
      await to.insert(/^\w+$/.test(target) ? target : quoteName(target), columns.map(quoteName), rows, 'Native');
  } catch (error) {
    if (!(error instanceof TooLargeError) || halvings >= MOST_HALVINGS) throw error;
    for (const bit of [0, 1]) {
      const half = `${condition} AND bitTest(sipHash64(${keyText(shape)}), ${halvings}) = ${bit}`;
      await transferRows(transfer, half, halvings + 1);
    }
  }
}
