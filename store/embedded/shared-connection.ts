import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { WeirError } from '../../base/errors.js';
import { bind, type Connection, type InsertFormat, type Query, type Statement } from '../connection.js';
import { runFreeSql } from './free-sql.js';
import { tryToHold, type Holder } from './holder.js';
import { HolderGoneError, type Request } from './request.js';
import { socketClient } from './socket.js';

const RETRY_MS = 50;
/** Opening a large store takes a holder seconds. */
const PATIENCE_MS = 120_000;

export function connectEmbedded(data: string): Connection {
  return new SharedConnection(resolve(data));
}

/** Only one process can open the embedded store. The others reach it by its socket, and take over when it is gone. */
class SharedConnection implements Connection {
  private holding: Promise<Holder | undefined> | undefined;
  private readonly closing = new AbortController();

  constructor(private readonly data: string) {}

  async *query(query: Query): AsyncIterable<Uint8Array> {
    const { format, signal } = query;
    if (!query.free) {
      yield await this.perform(
        { kind: query.interactive ? 'interactive' : 'pipeline', sql: bind(query), format },
        signal,
      );
      return;
    }
    yield* runFreeSql(bind(query), format, this.data, (request, mayRepeat) => this.perform(request, signal, mayRepeat));
  }

  async execute(statement: Statement): Promise<void> {
    await this.perform({ kind: 'pipeline', sql: bind(statement), format: 'Null' });
  }

  async insert(
    table: string,
    columns: readonly string[],
    body: Buffer,
    format: InsertFormat = 'JSONCompactEachRow',
  ): Promise<void> {
    await this.perform({ kind: 'insert', table, columns, format, body });
  }

  async close(): Promise<void> {
    this.closing.abort(new Error('the store is closed'));
    const holder = await this.holding?.catch(() => undefined);
    await holder?.release();
  }

  private async perform(request: Request, signal?: AbortSignal, mayRepeat = true): Promise<Uint8Array> {
    for (let waited = 0; waited < PATIENCE_MS; waited += RETRY_MS) {
      this.closing.signal.throwIfAborted();
      const performer = (await this.holder())?.engine ?? socketClient(this.data);
      try {
        return await performer.perform(request, signal);
      } catch (error) {
        if (!(error instanceof HolderGoneError)) throw error;
        if (error.wasSent && !mayRepeat) throw new WeirError(error.message);
      }
      await sleep(RETRY_MS, undefined, { signal });
    }
    throw new WeirError(`another process holds the store in ${this.data}, but doesn't answer on its socket`);
  }

  private async holder(): Promise<Holder | undefined> {
    let holder: Holder | undefined;
    const attempt = (this.holding ??= tryToHold(this.data));
    try {
      return (holder = await attempt);
    } finally {
      if (!holder && this.holding === attempt) this.holding = undefined;
    }
  }
}
