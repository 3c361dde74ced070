import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { UnavailableError, WeirError } from '../../../base/errors.js';
import { stderrLog, type Log } from '../../../base/log.js';
import { bind, QueryError, type Connection, type InsertFormat, type Query, type Statement } from '../connection.js';
import { runFreeSql } from './free-sql.js';
import { tryToHold, type Holder } from './holder.js';
import { HolderGoneError, type Request } from './request.js';
import { NOT_ENOUGH_SPACE } from './disk-space.js';
import { silentHolder, unlessSilent } from './silence.js';
import { socketClient } from './socket.js';
import { spool } from './spool.js';

const RETRY_MS = 50;
/** Opening a large store takes a holder seconds. */
const PATIENCE_MS = 120_000;
const WARNING_MS = 10_000;
/** A pipeline waits for these to pass. The others are MEMORY_LIMIT_EXCEEDED and TOO_MANY_PARTS. */
const PASSING_CODES = new Set([NOT_ENOUGH_SPACE, 241, 252]);

export function connectEmbedded(data: string, log: Log = stderrLog): Connection {
  return new SharedConnection(resolve(data), log);
}

/** Only one process can open the embedded store. The others reach it by its socket, and take over when it is gone. */
class SharedConnection implements Connection {
  private holding: Promise<Holder | undefined> | undefined;
  private readonly closing = new AbortController();

  constructor(
    private readonly data: string,
    private readonly log: Log,
  ) {}

  async *query(query: Query): AsyncIterable<Uint8Array> {
    const { format, signal, guest: settings } = query;
    if (settings) {
      yield* spool(this.data, (into) =>
        this.perform({ kind: 'guest', sql: `${query.sql} ${into} FORMAT ${format}`, format, settings }, signal),
      );
      return;
    }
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
      if (waited === WARNING_MS) this.log.warn(`${silentHolder(this.data)}. Waiting.`);
      try {
        return await this.send(request, signal);
      } catch (error) {
        if (!(error instanceof HolderGoneError))
          throw mayPass(error, request) ? new UnavailableError(error.message) : error;
        if (error.wasSent && !mayRepeat) throw new WeirError(error.message);
      }
      await sleep(RETRY_MS, undefined, { signal });
    }
    throw new UnavailableError(silentHolder(this.data));
  }

  private async send(request: Request, signal: AbortSignal | undefined): Promise<Uint8Array> {
    const holder = await this.holder();
    if (holder) return holder.engine.perform(request, signal);
    return unlessSilent(this.data, this.log, signal, (watched) => socketClient(this.data).perform(request, watched));
  }

  private async holder(): Promise<Holder | undefined> {
    let holder: Holder | undefined;
    const attempt = (this.holding ??= this.hold());
    try {
      return (holder = await attempt);
    } finally {
      if (!holder && this.holding === attempt) this.holding = undefined;
    }
  }

  private async hold(): Promise<Holder | undefined> {
    const holder = await tryToHold(this.data);
    if (!holder) return undefined;
    holder.engine.onDamage = () => {
      holder.engine.onDamage = undefined;
      if (this.closing.signal.aborted) return;
      this.log.warn(`the disk of ${this.data} filled up during a write; opening the store again to undo that write`);
      this.holding = holder.release().then(() => undefined);
    };
    return holder;
  }
}

function mayPass(error: unknown, { kind }: Request): error is QueryError {
  return (
    (kind === 'insert' || kind === 'pipeline') && error instanceof QueryError && PASSING_CODES.has(error.code ?? 0)
  );
}
