import { WeirError } from '../../base/errors.js';
import type { ClusterConnection } from './cluster/connection.js';

/** Values for `{name:Type}` placeholders. Outside text reaches SQL only this way. */
export type Parameters = Record<string, string | number | readonly string[] | readonly number[]>;

export interface Statement {
  sql: string;
  params?: Parameters;
  /** All of its joins and subqueries are on the shard key, so on a cluster each shard can do them by itself. */
  colocated?: boolean;
}

export interface Query extends Statement {
  /** A ClickHouse output format. */
  format: string;
  /** Cancels the query. */
  signal?: AbortSignal;
  /** A person's query. These share a few slots, so that they never hold up a pipeline. */
  interactive?: boolean;
  /** SQL that a user wrote: it may be any statement, give any amount, and not be safe to repeat. */
  free?: boolean;
  /** Runs it with these settings and, in the embedded store, a guest's role. Only `Guest` may set it. */
  guest?: Record<string, string>;
}

export type InsertFormat = 'JSONCompactEachRow' | 'RowBinary' | 'Native';

/**
 * For an INSERT, after its columns. Rows that come as columns come by the million and seldom twice, so folding their
 * duplicates is left to the merges. Readers must expect duplicates in any case.
 */
export const insertSettings = (format: InsertFormat): string =>
  format === 'Native' ? 'SETTINGS optimize_on_insert = 0' : '';

/** All that Weir needs from ClickHouse, embedded, a server or a cluster. Table names are unqualified. */
export interface Connection {
  /** For the jobs that concern each of a cluster's servers. See `cluster/servers.ts`. */
  readonly cluster?: ClusterConnection | undefined;
  query(query: Query): AsyncIterable<Uint8Array>;
  /** Runs a statement that gives no rows. It must be safe to repeat. */
  execute(statement: Statement): Promise<void>;
  /** Inserts rows, by default JSONCompactEachRow. Repeating it must do no harm. */
  insert(table: string, columns: readonly string[], rows: Buffer, format?: InsertFormat): Promise<void>;
  close(): Promise<void>;
}

export type Reader = Pick<Connection, 'query'>;

/** ClickHouse refused a statement. */
export class QueryError extends Error {
  override readonly name = 'QueryError';

  constructor(
    message: string,
    /** ClickHouse's error code. */
    readonly code?: number,
  ) {
    super(message.replace(/^Code: \d+\. DB::\w*Exception: /, '').trim());
  }
}

/** A proxy in front of a server refused a request for its size. */
export class TooLargeError extends WeirError {
  override readonly name = 'TooLargeError';
}

export const UNKNOWN_TABLE = 60;

/** Every connection runs with these. */
export const SETTINGS = {
  // With it, `hasAllTokens … ORDER BY … LIMIT` is many times slower, or loses rows.
  use_top_k_dynamic_filtering: 0,
  // A capture may span any number of days.
  max_partitions_per_insert_block: 0,
  // A write must be stored when it returns, since a source commits on that.
  async_insert: 0,
  join_use_nulls: 0,
  // Parameters travel in the query's text, and a search may name 100,000 hashes.
  max_query_size: 2 ** 24,
  session_timezone: 'UTC',
  date_time_output_format: 'iso',
  output_format_json_quote_64bit_integers: 0,
  output_format_json_escape_forward_slashes: 0,
} as const;

export async function selectRows<Row>(connection: Connection, query: Omit<Query, 'format'>): Promise<Row[]> {
  const chunks: Uint8Array[] = [];
  for await (const chunk of connection.query({ ...query, format: 'JSONEachRow' })) chunks.push(chunk);
  const lines = Buffer.concat(chunks).toString().split('\n');
  return lines.filter(Boolean).map((line) => JSON.parse(line) as Row);
}

/** The first value of a query's first row, or 0 if it has none. */
export async function selectNumber(connection: Connection, query: Omit<Query, 'format'>): Promise<number> {
  const [row = {}] = await selectRows<Record<string, number>>(connection, query);
  return Object.values(row)[0] ?? 0;
}

const HASHES_PER_QUERY = 20_000;

/** Asks about any number of hashes, in as many queries as that takes. */
export async function inQuerySizes<Hash, Row>(
  hashes: readonly Hash[],
  ask: (some: readonly Hash[]) => Promise<Row[]>,
): Promise<Row[]> {
  const rows: Row[][] = [];
  for (let [start, size] = [0, HASHES_PER_QUERY]; start < hashes.length;) {
    const some = hashes.slice(start, start + size);
    try {
      rows.push(await ask(some));
      start += some.length;
    } catch (error) {
      if (!(error instanceof TooLargeError) || some.length === 1) throw error;
      size = Math.ceil(some.length / 2);
    }
  }
  return rows.flat();
}

export async function insertRows(
  connection: Connection,
  table: string,
  columns: readonly string[],
  rows: readonly (readonly unknown[])[],
): Promise<void> {
  if (rows.length > 0) await connection.insert(table, columns, compactRows(rows));
}

/** As JSONCompactEachRow. It allows commas between rows, and one call of `stringify` takes half the time of one for each. */
export const compactRows = (rows: readonly (readonly unknown[])[]): Buffer =>
  Buffer.from(JSON.stringify(rows)).subarray(1, -1);

/** Microseconds as the text that a `DateTime64(6)` column reads exactly. */
export function toDateTime(microseconds: number): string {
  const digits = String(microseconds).padStart(16, '0');
  return `${digits.slice(0, -6)}.${digits.slice(-6)}`;
}

export const PLACEHOLDER = /\{(\w+):([^{}]+)\}/g;

/**
 * A statement's text with its parameters as literals. chdb's own binding runs one query at a time in a process, and
 * a server's goes through the URL, which is too short for a list of hashes.
 */
export function bind({ sql, params }: Statement): string {
  if (!params) return sql;
  return sql.replace(PLACEHOLDER, (placeholder, name: string, type: string) => {
    const value = params[name];
    if (value === undefined) throw new Error(`no value for ${placeholder}`);
    // A list as one text with commas, for values that hold none.
    if (type === 'Joined') return literal(String(value));
    return type === 'String' || type === 'Array(String)' ? literal(value) : `CAST(${literal(value)} AS ${type})`;
  });
}

/** A table's or column's name, whatever characters it holds. */
export function quoteName(name: string): string {
  return `\`${name.replace(/[\\`]/g, '\\$&')}\``;
}

function literal(value: Parameters[string]): string {
  if (typeof value === 'number') return String(value);
  if (typeof value === 'object') return `[${value.map(literal).join(',')}]`;
  return `'${value.replace(/[\\']/g, '\\$&').replaceAll('\0', '\\0')}'`;
}
