import { totalmem } from 'node:os';
import type * as Chdb from 'chdb';
import pLimit from 'p-limit';
import { causeOf, WeirError } from '../../base/errors.js';
import { QueryError, SETTINGS } from '../connection.js';
import { Inserter } from './inserter.js';
import { HolderGoneError, type Performer, type Request } from './request.js';

/** A query that a person asks shares the process with a crawl. Its own SETTINGS clause can raise these. */
const INTERACTIVE_LIMITS = { max_memory_usage: Math.floor(totalmem() / 2), max_result_bytes: 2 ** 36 };
const KILL_INTERVAL_MS = 100;

interface TaggedSession {
  tag: string;
  session: Chdb.Session;
}

export async function openEngine(folder: string): Promise<Engine> {
  const chdb = await import('chdb').catch((error: unknown) => {
    throw new WeirError(
      `the embedded store can't run here: chdb has builds only for macOS and for Linux with glibc. ` +
        `Use a ClickHouse server with --clickhouse URL. (${causeOf(error).split('\n')[0]})`,
    );
  });
  try {
    return new Engine(chdb, folder);
  } catch (error) {
    throw new WeirError(`can't open the store in ${folder}: ${causeOf(error)}`);
  }
}

/** ClickHouse inside this process. A session runs one statement at a time, so each statement borrows its own. */
export class Engine implements Performer {
  /** Each statement in flight takes a thread of libuv's pool, which `fs` needs too. */
  private readonly slots = { insert: pLimit(2), pipeline: pLimit(2), interactive: pLimit(2), free: pLimit(2) };
  private readonly idle: Record<Request['kind'], TaggedSession[]> = { insert: [], pipeline: [], interactive: [], free: [] };
  private readonly closing = new AbortController();
  private readonly running = new Set<Promise<unknown>>();
  private readonly control: Chdb.Session;
  private readonly inserter: Inserter;
  private sessionsOpened = 0;

  constructor(
    private readonly chdb: typeof Chdb,
    private readonly folder: string,
  ) {
    this.control = new chdb.Session(folder, { connectionArgs: ['--backups.allowed_path=/'] });
    this.inserter = new Inserter(folder);
    this.control.query('CREATE DATABASE IF NOT EXISTS weir');
  }

  perform(request: Request, signal?: AbortSignal): Promise<Uint8Array> {
    const result = this.slots[request.kind](() => this.run(request, signal));
    const ended: Promise<unknown> = result.catch(() => undefined).then(() => this.running.delete(ended));
    this.running.add(ended);
    return result;
  }

  /** Cancels what still runs: the process can't exit under a statement. */
  async close(): Promise<void> {
    this.closing.abort();
    await Promise.all(this.running);
    for (const { session } of Object.values(this.idle).flat()) session.close();
    this.control.close();
    await this.chdb.drainPending();
  }

  private async run(request: Request, signal: AbortSignal | undefined): Promise<Uint8Array> {
    const closing = this.closing.signal;
    signal?.throwIfAborted();
    if (closing.aborted) throw new HolderGoneError(false);
    const tagged = this.idle[request.kind].pop() ?? this.openSession(request.kind);
    // Repeated, since a kill that comes before the statement has registered finds nothing.
    const watch = setInterval(() => {
      if (closing.aborted || signal?.aborted) this.kill(tagged);
    }, KILL_INTERVAL_MS);
    try {
      if (request.kind !== 'insert')
        return (await tagged.session.queryAsync(request.sql, { format: request.format })).bytes();
      await this.inserter.insert(tagged.session, request);
      return new Uint8Array();
    } catch (error) {
      signal?.throwIfAborted();
      if (closing.aborted) throw new HolderGoneError(true);
      throw new QueryError(causeOf(error), (error as { clickhouseCode?: number }).clickhouseCode);
    } finally {
      clearInterval(watch);
      // A user's SET or USE must not outlast their statement.
      if (request.kind === 'free') tagged.session.close();
      else this.idle[request.kind].push(tagged);
    }
  }

  private openSession(kind: Request['kind']): TaggedSession {
    const tag = `session-${this.sessionsOpened++}`;
    const limits = kind === 'interactive' || kind === 'free' ? INTERACTIVE_LIMITS : {};
    const settings = Object.entries({ ...SETTINGS, ...limits, log_comment: tag });
    const session = new this.chdb.Session(this.folder, {
      connectionArgs: settings.map(([name, value]) => `--${name}=${value}`),
    });
    session.query('USE weir');
    return { tag, session };
  }

  private kill({ tag }: TaggedSession): void {
    this.control.query(`KILL QUERY WHERE Settings['log_comment'] = '${tag}' ASYNC`);
  }
}
