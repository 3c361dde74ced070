import { randomUUID } from 'node:crypto';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import type { ClickHouseClient, ClickHouseSettings } from '@clickhouse/client';
import pLimit from 'p-limit';
import type { Log } from '../../../base/log.js';
import {
  bind,
  SETTINGS,
  type Connection,
  insertSettings,
  type InsertFormat,
  type Query,
  type Statement,
} from '../connection.js';
import type { ServerAddress } from './address.js';
import { DurableTables } from './durable-tables.js';
import { failureOf } from './failures.js';
import type { ServerIdentity } from './identity.js';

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

interface Request extends Omit<Query, 'params'> {
  rows?: Buffer;
}

/** ClickHouse over HTTP. People's queries have sockets of their own, so they never hold up a pipeline. */
export class ServerConnection implements Connection {
  private readonly interactiveSlots = pLimit(INTERACTIVE_SLOTS);
  private readonly running = new Set<AbortController>();
  private readonly kills = new Set<Promise<unknown>>();
  private readonly durableTables: DurableTables;
  private isClosed = false;

  constructor(
    private readonly address: ServerAddress,
    private readonly clients: { pipeline: ClickHouseClient; person: ClickHouseClient },
    private readonly identity: ServerIdentity,
    log: Log,
  ) {
    this.durableTables = new DurableTables(this, log);
  }

  async *query(query: Query): AsyncIterable<Uint8Array> {
    const request = { ...query, sql: bind(query) };
    if (query.interactive && !query.free) yield await this.interactiveSlots(() => buffer(this.perform(request)));
    else yield* this.perform(request);
  }

  async execute(statement: Statement): Promise<void> {
    await buffer(this.perform({ sql: bind(statement), format: 'Null' }));
    await this.durableTables.afterStatement(statement.sql);
  }

  async insert(
    table: string,
    columns: readonly string[],
    rows: Buffer,
    format: InsertFormat = 'JSONCompactEachRow',
  ): Promise<void> {
    await this.identity.checkIfDue();
    await this.durableTables.beforeInsert(table);
    const sql = `INSERT INTO ${table} (${columns.join(', ')}) ${insertSettings(format)} FORMAT ${format}`;
    await buffer(this.perform({ sql, format: 'Null', rows }));
  }

  async close(): Promise<void> {
    this.isClosed = true;
    for (const cancel of this.running) cancel.abort(new Error('the store is closed'));
    await Promise.all(this.kills);
    await Promise.all([this.clients.pipeline.close(), this.clients.person.close()]);
  }

  private async *perform({ sql, format, rows, signal, interactive, free, guest }: Request): AsyncIterable<Uint8Array> {
    signal?.throwIfAborted();
    if (this.isClosed) throw new Error('the store is closed');
    const isPipeline = !interactive && !free && !guest;
    const settings: object = {
      ...SERVER_SETTINGS,
      ...(isPipeline ? {} : PERSON_LIMITS),
      ...guest,
      default_format: format,
    };
    const id = randomUUID();
    const cancel = new AbortController();
    const follow = (): void => cancel.abort(signal?.reason);
    cancel.signal.addEventListener('abort', () => this.kill(id));
    signal?.addEventListener('abort', follow);
    this.running.add(cancel);
    try {
      const { stream } = await this.clients[isPipeline ? 'pipeline' : 'person'].exec({
        query: sql,
        query_id: id,
        clickhouse_settings: settings as ClickHouseSettings,
        abort_signal: cancel.signal,
        ...(rows && { values: Readable.from([rows], { objectMode: false }) }),
      });
      cancel.signal.addEventListener('abort', () => stream.destroy());
      yield* stream as AsyncIterable<Uint8Array>;
    } catch (error) {
      cancel.signal.throwIfAborted();
      throw failureOf(error, this.address, isPipeline);
    } finally {
      signal?.removeEventListener('abort', follow);
      this.running.delete(cancel);
    }
  }

  /** The server goes on with a query whose client has hung up. */
  private kill(id: string): void {
    const query = `KILL QUERY WHERE query_id = '${id}' ASYNC`;
    const killed: Promise<unknown> = this.clients.pipeline
      .command({ query, abort_signal: AbortSignal.timeout(KILL_TIMEOUT_MS) })
      .catch(() => undefined)
      .then(() => this.kills.delete(killed));
    this.kills.add(killed);
  }
}
