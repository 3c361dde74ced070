import type * as Chdb from 'chdb';
import pLimit from 'p-limit';
import { causeOf, WeirError } from '../../../base/errors.js';
import { isDiskFull } from '../../../base/files.js';
import { QueryError, SETTINGS } from '../connection.js';
import { guestPrelude } from '../guest/role.js';
import { engineArguments, LIMITS, READ_SETTINGS } from './config.js';
import { Inserter } from './inserter.js';
import { PartGuard } from './part-guard.js';
import { HolderGoneError, type Performer, type Request } from './request.js';
import { diskFull, diskSpaceIn, bytesNeededBy } from './disk-space.js';

const KILL_INTERVAL_MS = 100;
/** Well within `old_parts_lifetime`, so that a merge is synced and checked while its sources still exist. */
const GUARD_INTERVAL_MS = 10_000;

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
    return new Engine(chdb, folder, await engineArguments(folder));
  } catch (error) {
    throw new WeirError(`can't open the store in ${folder}: ${causeOf(error)}`);
  }
}

/** ClickHouse inside this process. A session runs one statement at a time, so each statement borrows its own. */
export class Engine implements Performer {
  /** Called when a full disk has cut a part short. Opening the store again sets that part aside, and undoes its merge. */
  onDamage: (() => void) | undefined;
  /** Each statement in flight takes a thread of libuv's pool, which `fs` needs too. */
  private readonly slots = {
    insert: pLimit(2),
    pipeline: pLimit(2),
    interactive: pLimit(2),
    free: pLimit(2),
    guest: pLimit(2),
  };
  private readonly idle: Record<Request['kind'], TaggedSession[]> = {
    insert: [],
    pipeline: [],
    interactive: [],
    free: [],
    guest: [],
  };
  private readonly closing = new AbortController();
  private readonly running = new Set<Promise<unknown>>();
  private readonly control: Chdb.Session;
  private readonly inserter: Inserter;
  private readonly guard: PartGuard;
  private readonly guardTimer: NodeJS.Timeout;
  private sessionsOpened = 0;

  constructor(
    private readonly chdb: typeof Chdb,
    private readonly folder: string,
    connectionArgs: string[],
  ) {
    this.control = new chdb.Session(folder, { connectionArgs });
    this.inserter = new Inserter(folder);
    this.control.query('CREATE DATABASE IF NOT EXISTS weir');
    this.guard = new PartGuard(this.openSession('pipeline').session);
    // A pass that fails, as for lack of memory, is made up for by the next.
    this.guardTimer = setInterval(() => void this.guardParts().catch(() => undefined), GUARD_INTERVAL_MS).unref();
  }

  perform(request: Request, signal?: AbortSignal): Promise<Uint8Array> {
    const result = this.slots[request.kind](() => this.run(request, signal));
    const ended: Promise<unknown> = result.catch(() => undefined).then(() => this.running.delete(ended));
    this.running.add(ended);
    return result;
  }

  /** Cancels what still runs: the process can't exit under a statement. Tells whether every part is synced. */
  async close(): Promise<boolean> {
    this.closing.abort();
    clearInterval(this.guardTimer);
    await Promise.all(this.running);
    const isSynced = await this.guard.close();
    for (const { session } of Object.values(this.idle).flat()) session.close();
    this.control.close();
    await this.chdb.drainPending();
    await this.guard.removeReplaced();
    return isSynced;
  }

  private async run(request: Request, signal: AbortSignal | undefined): Promise<Uint8Array> {
    const closing = this.closing.signal;
    signal?.throwIfAborted();
    if (closing.aborted) throw new HolderGoneError(false);
    const needed = bytesNeededBy(request, this.folder);
    const tagged = this.idle[request.kind].pop() ?? this.openSession(request.kind);
    // Repeated, since a kill that comes before the statement has registered finds nothing.
    const watch = setInterval(() => {
      if (closing.aborted || signal?.aborted) this.kill(tagged);
    }, KILL_INTERVAL_MS);
    try {
      if (needed > 0 && diskSpaceIn(this.folder).free < needed) throw diskFull(this.folder);
      const result = await this.send(tagged.session, request);
      // Another program may have filled the disk meanwhile, which ClickHouse would not have told.
      if (needed > 0 && diskSpaceIn(this.folder).free < needed && !(await this.guardParts()))
        throw diskFull(this.folder);
      return result;
    } catch (error) {
      signal?.throwIfAborted();
      if (closing.aborted) throw new HolderGoneError(true);
      if (error instanceof QueryError) throw error;
      if (isDiskFull(error)) throw diskFull(this.folder);
      throw new QueryError(causeOf(error), (error as { clickhouseCode?: number }).clickhouseCode);
    } finally {
      clearInterval(watch);
      // A user's SET or USE must not outlast their statement.
      if (request.kind === 'free' || request.kind === 'guest') tagged.session.close();
      else this.idle[request.kind].push(tagged);
    }
  }

  private async send(session: Chdb.Session, request: Request): Promise<Uint8Array> {
    if (request.kind === 'guest') for (const statement of guestPrelude(request.settings)) session.query(statement);
    if (request.kind !== 'insert') return (await session.queryAsync(request.sql, { format: request.format })).bytes();
    await this.inserter.insert(session, request);
    return new Uint8Array();
  }

  private async guardParts(): Promise<boolean> {
    const areWhole = await this.guard.secure();
    if (!areWhole && !this.closing.signal.aborted) this.onDamage?.();
    return areWhole;
  }

  private openSession(kind: Request['kind']): TaggedSession {
    const tag = `session-${this.sessionsOpened++}`;
    const settings = Object.entries({ ...SETTINGS, ...READ_SETTINGS, ...LIMITS[kind], log_comment: tag });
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
