import { randomUUID } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import pLimit from 'p-limit';
import type { Log } from '../../../base/log.js';
import {
  bind,
  SETTINGS,
  TooLargeError,
  type Connection,
  insertSettings,
  type InsertFormat,
  type Query,
  type Statement,
} from '../connection.js';
import type { ServerAddress } from './address.js';
import { DurableTables } from './durable-tables.js';
import { failureOf } from './failures.js';
import { HttpClient, type Settings } from './http.js';
import type { ServerIdentity } from './identity.js';
import { halveRows } from './json-rows.js';
import { withoutPinned } from './pinned-settings.js';
import { forReplicas, replicationSettings } from './replication.js';

const SERVER_SETTINGS = {
  ...SETTINGS,
  // The server holds a result back until it is whole, so that a late error can't pass for the end of the rows.
  wait_end_of_query: 1,
  http_write_exception_in_output_format: 0,
};
/** Memory is left to the server's own profile. A query's SETTINGS clause can raise this. */
const PERSON_LIMITS = { max_result_bytes: 2 ** 36 };
const INTERACTIVE_SLOTS = 4;
const KILL_TIMEOUT_MS = 1000;
/** A pipeline's statement that is silent for this long has lost its connection. A user's may take any time. */
const PIPELINE_TIMEOUT_MS = 600_000;

interface Request extends Omit<Query, 'params'> {
  rows?: Buffer;
}

/** ClickHouse over HTTP. People's queries have sockets of their own, so they never hold up a pipeline. */
export class ServerConnection implements Connection {
  private readonly interactiveSlots = pLimit(INTERACTIVE_SLOTS);
  private readonly running = new Set<AbortController>();
  private readonly kills = new Set<Promise<unknown>>();
  private readonly clients: { pipeline: HttpClient; person: HttpClient };
  private readonly durableTables: DurableTables;
  /** The smallest request that a proxy has refused. A larger one is not even sent. */
  private refused: { bytes: number; error: TooLargeError } | undefined;
  private isClosed = false;

  constructor(
    private readonly address: ServerAddress,
    private readonly identity: ServerIdentity,
    log: Log,
    private readonly moreSettings: (statement: Statement) => Settings = () => ({}),
  ) {
    this.clients = { pipeline: new HttpClient(address), person: new HttpClient(address) };
    this.durableTables = new DurableTables(this, log);
  }

  async *query(query: Query): AsyncIterable<Uint8Array> {
    const request = { ...query, sql: bind(query) };
    if (query.interactive && !query.free) yield await this.interactiveSlots(() => buffer(this.perform(request)));
    else yield* this.perform(request);
  }

  async execute(statement: Statement): Promise<void> {
    const given = this.identity.replication ? forReplicas(statement.sql) : statement.sql;
    await withoutPinned(given, (sql) =>
      buffer(this.perform({ ...statement, sql: bind({ ...statement, sql }), format: 'Null' })),
    );
    if (this.isOwnDisk) await this.durableTables.afterStatement(statement.sql);
  }

  async insert(
    table: string,
    columns: readonly string[],
    rows: Buffer,
    format: InsertFormat = 'JSONCompactEachRow',
  ): Promise<void> {
    await this.identity.checkIfDue();
    if (this.isOwnDisk) await this.durableTables.beforeInsert(table);
    const sql = `INSERT INTO ${table} (${columns.join(', ')}) ${insertSettings(format)} FORMAT ${format}`;
    try {
      await buffer(this.perform({ sql, format: 'Null', rows }));
    } catch (error) {
      const halves = error instanceof TooLargeError && format === 'JSONCompactEachRow' && halveRows(rows);
      if (!halves) throw error;
      for (const half of halves) await this.insert(table, columns, half);
    }
  }

  async close(): Promise<void> {
    this.isClosed = true;
    for (const cancel of this.running) cancel.abort(new Error('the store is closed'));
    await Promise.all(this.kills);
    for (const client of Object.values(this.clients)) client.close();
  }

  private get isOwnDisk(): boolean {
    return this.identity.replication?.replicas !== 'shared';
  }

  private async *perform(request: Request): AsyncIterable<Uint8Array> {
    const { sql, format, rows, signal, interactive, free, guest } = request;
    signal?.throwIfAborted();
    if (this.isClosed) throw new Error('the store is closed');
    const body = rows ?? Buffer.from(sql);
    if (this.refused && body.length >= this.refused.bytes) throw this.refused.error;
    const isPipeline = !interactive && !free && !guest;
    const { replication } = this.identity;
    const id = randomUUID();
    const search = {
      ...(rows && { query: sql }),
      ...SERVER_SETTINGS,
      ...(replication && replicationSettings(replication)),
      ...this.moreSettings(request),
      ...(isPipeline ? {} : PERSON_LIMITS),
      ...guest,
      database: this.address.database,
      default_format: format,
      query_id: id,
    };
    const cancel = new AbortController();
    const follow = (): void => cancel.abort(signal?.reason);
    cancel.signal.addEventListener('abort', () => this.kill(id));
    signal?.addEventListener('abort', follow);
    this.running.add(cancel);
    try {
      const timeoutMs = isPipeline ? PIPELINE_TIMEOUT_MS : undefined;
      const client = this.clients[isPipeline ? 'pipeline' : 'person'];
      yield* (await client.post({ search, body, timeoutMs, signal: cancel.signal })) as AsyncIterable<Uint8Array>;
    } catch (error) {
      cancel.signal.throwIfAborted();
      const failure = failureOf(error, this.address, isPipeline);
      if (failure instanceof TooLargeError) this.refused = { bytes: body.length, error: failure };
      throw failure;
    } finally {
      signal?.removeEventListener('abort', follow);
      this.running.delete(cancel);
    }
  }

  /** The server goes on with a query whose client has hung up. */
  private kill(id: string): void {
    const body = `KILL QUERY WHERE query_id = '${id}' ASYNC`;
    const killed: Promise<unknown> = this.clients.pipeline
      .post({ search: {}, body, signal: AbortSignal.timeout(KILL_TIMEOUT_MS) })
      .then(buffer)
      .catch(() => undefined)
      .then(() => this.kills.delete(killed));
    this.kills.add(killed);
  }
}
