import { AsyncLocalStorage } from 'node:async_hooks';
import { once, setMaxListeners } from 'node:events';
import { join } from 'node:path';
import { Subject, type Observable, type Subscription } from 'rxjs';
import { sleep, systemClock, type Clock } from '../base/clock.js';
import { DeadLetterFile, type DeadLetter, type DeadLetters } from './dead-letters.js';
import { causeOf, UsageError, WeirError } from '../base/errors.js';
import { isDiskFull } from '../base/files.js';
import { stderrLog, type Log } from '../base/log.js';
import type { WeirEvent } from './event.js';
import type { RunContext, RunSettings, Service } from './context.js';
import type { Output } from './output.js';
import { Stage, type Role } from './stage.js';
import type { Origin, Ticket } from './ticket.js';

export type { RunContext, RunSettings, Service };

export interface RunOptions extends Partial<RunSettings> {
  log?: Log;
  clock?: Clock;
  deadLetters?: DeadLetters;
}

/** Components can be subscribed to again and again, as under `mergeMap`, and each time is a stage. */
const MAX_STAGES = 100_000;
export const DEFAULT_DATA = './weir-data';
export const DEFAULT_RESTARTS_PER_HOUR = 10;
/** After a stop, sinks get this long to write what they have. With `CLOSE_MS` it stays under the promised 10 s. */
const DRAIN_MS = 6000;
const CLOSE_MS = 2500;

/** One execution of a pipeline: what its stages share, and how they start and end together. */
export class Run implements RunContext {
  readonly settings: RunSettings;
  readonly log: Log;
  readonly clock: Clock;
  readonly deadLetters: DeadLetters;
  readonly withheldLetters = new Set<(letter: DeadLetter) => boolean>();
  readonly stages: Stage[] = [];
  /** The end of each stream of a pipeline file, by name. */
  readonly streams = new Map<string, Output<WeirEvent>>();
  /** A source that is about to wait asks the sinks to write what they have: all of it, or only what blocks it. */
  readonly flushRequests = new Subject<'all' | 'blocking'>();
  /** The sources that can wait, from their first delivery on. */
  readonly origins = new Set<Origin>();
  /** Some stage was left before it had completed, so RxJS operators may have lost the events that they kept. */
  isCutShort = false;
  /** The first error that ends the run. */
  failure: { error: unknown } | undefined;

  private readonly stopping = new AbortController();
  private readonly abandoning = new AbortController();
  private readonly givingUp = new AbortController();
  private readonly draining = new AbortController();
  private readonly preparations: Promise<unknown>[] = [];
  /** Each with whether it saves state. */
  private readonly tasks = new Map<Promise<unknown>, boolean>();
  private readonly outlasting: Promise<unknown>[] = [];
  private readonly services = new Map<Service<unknown>, Promise<unknown>>();
  private readonly stagesByName = new Map<string, number>();
  /** The source whose events last entered RxJS operators, and whether live events have too. */
  private readonly inRxjs: { origin?: Origin; hasLiveEvents?: boolean } = {};
  private lateFailure: Error | undefined;
  private readiness: Promise<void> | undefined;
  private cancelGivingUp: (() => void) | undefined;

  constructor(options: RunOptions = {}) {
    const { name = 'pipeline', data = DEFAULT_DATA, keepAddresses = false, clickhouse, record, fingerprint } = options;
    const { offline = false, dry = false, restartsPerHour = DEFAULT_RESTARTS_PER_HOUR, cluster } = options;
    this.settings = {
      name,
      data,
      clickhouse,
      cluster,
      record,
      fingerprint,
      offline,
      dry,
      keepAddresses,
      restartsPerHour,
    };
    this.log = options.log ?? stderrLog;
    this.clock = options.clock ?? systemClock;
    this.deadLetters =
      options.deadLetters ?? new DeadLetterFile(join(data, 'dead-letters', `${name}.jsonl`), keepAddresses);
    setMaxListeners(0, this.stopped, this.abandoned, this.gaveUp, this.drained);
  }

  /** Under a bare `subscribe`, the outermost component starts a run with the default settings. */
  static lasting(subscription: Subscription): Run {
    const run = new Run();
    subscription.add(() => {
      run.stop();
      void run.close();
    });
    return run;
  }

  /** Resolves once every sink is open. Sources start after it, so every branch has subscribed by then. */
  get ready(): Promise<void> {
    // It is first asked for while subscribing, which is synchronous: a microtask later all preparations are known.
    return (this.readiness ??= Promise.resolve().then(async () => void (await Promise.all(this.preparations))));
  }

  get stopped(): AbortSignal {
    return this.stopping.signal;
  }

  get abandoned(): AbortSignal {
    return this.abandoning.signal;
  }

  /** The sinks' time to drain after a stop is over. */
  get gaveUp(): AbortSignal {
    return this.givingUp.signal;
  }

  /** Every sink has ended, so no further ticket will settle. */
  get drained(): AbortSignal {
    return this.draining.signal;
  }

  get hasFailed(): boolean {
    return this.failure !== undefined;
  }

  addStage(name: string, role: Role, inputs: readonly string[] = []): Stage<Run> {
    if (this.stages.length >= MAX_STAGES) {
      throw new WeirError(`a run has up to ${MAX_STAGES} stages, and each subscription to "${name}" adds one`);
    }
    const copy = (this.stagesByName.get(name) ?? 0) + 1;
    this.stagesByName.set(name, copy);
    const id = copy === 1 ? name : `${name}-${copy}`;
    const stage = new Stage<Run>(this, id, role, inputs);
    this.stages.push(stage);
    return stage;
  }

  use<Value>(service: Service<Value>): Promise<Value> {
    const { network, savedState } = service.needs ?? {};
    if (network && this.settings.offline) return Promise.reject(new UsageError(`an offline run can't use ${network}`));
    if (savedState && this.settings.dry)
      return Promise.reject(new UsageError(`a dry run or a test can't use ${savedState}`));
    let opened = this.services.get(service) as Promise<Value> | undefined;
    if (!opened) {
      opened = (async () => service.open(this))();
      this.services.set(service, opened);
      // Forgetting a failure lets a restarted stage try again.
      opened.catch(() => this.services.delete(service));
    }
    return opened;
  }

  setAside(letter: DeadLetter): boolean {
    const isLive = (): boolean =>
      this.origins.size === 0 && this.stages.some(({ role, out }) => role === 'source' && out > 0);
    try {
      if (this.deadLetters.write(letter)) return true;
      if (isLive()) return false;
      throw new WeirError(
        `the dead letters in ${this.deadLetters.path} are full; deal with them or move the file away`,
      );
    } catch (error) {
      if (error instanceof Error && error.cause && isDiskFull(error.cause) && isLive()) return false;
      this.fail(error);
      return true;
    }
  }

  prepare(work: Promise<unknown>): void {
    const stopped = new Promise((resolve) => this.stopped.addEventListener('abort', resolve));
    const failed = (error: unknown): void => (this.gaveUp.aborted ? undefined : this.fail(error));
    this.preparations.push(Promise.race([work.catch(failed), stopped]));
  }

  track(work: Promise<unknown>, { savesState } = { savesState: false }): void {
    const task = work.catch((error: unknown) => this.fail(error)).finally(() => this.tasks.delete(task));
    this.tasks.set(task, savesState);
  }

  /** Lets `work` go on to its own end after the sinks have ended. */
  outlast(work: Promise<unknown>): void {
    this.outlasting.push(work);
  }

  stop(): void {
    if (this.stopped.aborted) return;
    this.cancelGivingUp = this.clock.after(DRAIN_MS, () => this.givingUp.abort());
    this.stopping.abort();
    this.abandoning.abort();
  }

  fail(error: unknown): void {
    this.failure ??= { error };
    // Not from inside a delivery: the other branches have yet to get the current event.
    queueMicrotask(() => this.stop());
  }

  /** Like `fail`, but the rest of the input is handled first. */
  failAtEnd(error: Error): void {
    this.lateFailure ??= error;
  }

  /** Notes that the events of `ticket` enter RxJS operators that Weir did not make, perhaps inside `host`. */
  deferCommits(ticket: Ticket | undefined, host: Stage | undefined): void {
    if (!ticket?.isAwaited) this.inRxjs.hasLiveEvents = true;
    for (const origin of ticket?.options.origins ?? []) {
      origin.commits.defer(host ? `in ${host.id}` : 'on their way to a sink');
      this.inRxjs.origin = origin;
    }
  }

  /** Delivers an event that such operators give without a ticket. Unless it may be live, no queue must shed it. */
  adopt(deliver: () => void): void {
    const { origin, hasLiveEvents } = this.inRxjs;
    if (!origin || (hasLiveEvents && origin.isFull)) deliver();
    else origin.adopt(deliver);
  }

  /** Subscribes to the pipeline's sinks, and resolves when they have ended and everything is closed. */
  async execute(sinks: Observable<unknown>): Promise<void> {
    executing.add(this);
    await new Promise<void>((ended) => {
      const error = (cause: unknown): void => {
        this.fail(cause);
        ended();
      };
      withinRun(this, () => sinks.subscribe({ complete: ended, error }));
    });
    executing.delete(this);
    // What RxJS operators emit in a live event's delivery can be shed, though it may stem from a source that waits.
    const hasShed = this.stages.some(({ drops }) => drops.has('queue full'));
    const isComplete = !(this.isCutShort || this.stopped.aborted || hasShed);
    await Promise.all([...this.origins].map(({ commits }) => commits.finish(isComplete)));
    this.draining.abort();
    if (!this.gaveUp.aborted) await Promise.race([Promise.all(this.outlasting), once(this.gaveUp, 'abort')]);
    await this.close();
    if (this.failure) throw this.failure.error;
    if (this.lateFailure) throw this.lateFailure;
  }

  async close(): Promise<void> {
    this.draining.abort();
    const closed = new AbortController();
    const finish = async (): Promise<void> => {
      // A source still running has nobody left to emit to.
      this.stopping.abort();
      this.abandoning.abort();
      // A task may start another, as a last commit does a save.
      while (this.tasks.size > 0) await Promise.all(this.tasks.keys());
      await this.closeServices();
      this.deadLetters.sync?.();
    };
    const hurried = this.cancelGivingUp !== undefined;
    await Promise.race([finish(), ...(hurried ? [sleep(this.clock, CLOSE_MS, closed.signal)] : [])]);
    for (const [task, savesState] of this.tasks) if (savesState) await task;
    closed.abort();
    this.cancelGivingUp?.();
  }

  private async closeServices(): Promise<void> {
    for (const [service, opened] of [...this.services].reverse()) {
      try {
        const value = await opened.catch(() => undefined);
        if (value !== undefined) await service.close?.(value);
      } catch (error) {
        this.log.warn(causeOf(error));
        this.failure ??= { error };
      }
    }
  }
}

/** What a component is being subscribed to for: a whole run, or the inside of one of its operators. */
export interface Scope {
  run: Run;
  /** The operator that answers for errors in here. */
  host?: Stage | undefined;
  /** The subscription replaces one that an event's error has ended. */
  isRecovery?: boolean;
}

let subscribing: Scope | undefined;
const executing = new Set<Run>();
/** Tells the runs of one process apart. Following a call through its promises slows each of them down. */
export const runOfCaller = new AsyncLocalStorage<Run>();

/** Subscribing is synchronous, so a variable carries its scope. */
export function within<Result>(scope: Scope, subscribe: () => Result): Result {
  const outer = subscribing;
  subscribing = scope;
  try {
    return subscribe();
  } finally {
    subscribing = outer;
  }
}

/** Components that are subscribed to during this call join `run`. */
export const withinRun = <Result>(run: Run, subscribe: () => Result): Result => within({ run }, subscribe);

/** Under `concat` or `mergeMap`, a component is subscribed to long after its pipeline was. */
export function currentScope(): Scope | undefined {
  if (subscribing) return subscribing;
  const run = runOfCaller.getStore() ?? (executing.size === 1 ? [...executing][0] : undefined);
  return run && executing.has(run) ? { run } : undefined;
}
