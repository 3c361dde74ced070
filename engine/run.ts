import { once, setMaxListeners } from 'node:events';
import { join } from 'node:path';
import { Subject, type Observable } from 'rxjs';
import { sleep, systemClock, type Clock } from '../base/clock.js';
import { DeadLetterFile, type DeadLetter, type DeadLetters } from './dead-letters.js';
import { causeOf, UsageError, WeirError } from '../base/errors.js';
import { isDiskFull } from '../base/files.js';
import { stderrLog, type Log } from '../base/log.js';
import type { WeirEvent } from './event.js';
import { Inlet } from './flow/inlet.js';
import type { Outflow } from './flow/outflow.js';
import { Scope } from './flow/scope.js';
import { Stage, type Role } from './stage.js';

export interface RunSettings {
  /** Names the run's lock, dead letters and saved state. */
  name: string;
  /** The folder of the embedded store and saved state. */
  data: string;
  /** A ClickHouse server's URL, in place of the embedded store. */
  clickhouse?: string | undefined;
  /** The file that sources record their traffic to. */
  record?: string | undefined;
  /** Nothing but sinks may open a network connection. */
  offline: boolean;
  /** The run leaves nothing behind: it neither reads nor writes the store or saved state. */
  dry: boolean;
  /** Whether dead letters keep peers' addresses. */
  keepAddresses: boolean;
  /** How often one source or sink may crash within an hour before the run ends. */
  restartsPerHour: number;
}

export interface RunOptions extends Partial<RunSettings> {
  log?: Log;
  clock?: Clock;
  deadLetters?: DeadLetters;
}

/** Something that several components share. It is opened on first use and closed when the run ends. */
export interface Service<Value> {
  /** What an offline run or a dry one must do without. `use` refuses the service there, under this name. */
  needs?: { network?: string; savedState?: string };
  open(run: RunContext): Value | Promise<Value>;
  close?(value: Value): void | Promise<void>;
}

/** What components and services may do with their run. */
export type RunContext = Pick<
  Run,
  | 'settings'
  | 'log'
  | 'clock'
  | 'use'
  | 'prepare'
  | 'track'
  | 'stop'
  | 'fail'
  | 'hasFailed'
  | 'stopped'
  | 'abandoned'
  | 'setAside'
  | 'withheldLetters'
>;

/** Components can be subscribed to again and again, as under `mergeMap`, and each time is a stage. */
const MAX_STAGES = 100_000;
export const DEFAULT_DATA = './weir-data';
export const DEFAULT_RESTARTS_PER_HOUR = 10;
/** After a stop, sinks get this long to write what they have. With `CLOSE_MS` it stays under the promised 10 s. */
const DRAIN_MS = 6000;
const CLOSE_MS = 2500;

/** One execution of a pipeline: what its stages share, and how they start and end together. */
export class Run {
  readonly settings: RunSettings;
  readonly log: Log;
  readonly clock: Clock;
  readonly deadLetters: DeadLetters;
  /** A failure that one of these picks is only counted: it reaches neither the log nor the dead letters. */
  readonly withheldLetters = new Set<(letter: DeadLetter) => boolean>();
  readonly stages: Stage[] = [];
  /** The end of each stream of a pipeline file, by name. */
  readonly streams = new Map<string, Outflow<WeirEvent>>();
  readonly scope: Scope = new Scope(this);
  /** A source that is about to wait asks the sinks to write what they have: all of it, or only what takes its room. */
  readonly flushRequests = new Subject<'all' | 'room'>();
  /** Set once a source that waits has emitted. From then on, a sink can tell that an event has lost its ticket. */
  usesTickets = false;
  /** The first error that ends the run. */
  failure: { error: unknown } | undefined;

  private readonly stopping = new AbortController();
  private readonly abandoning = new AbortController();
  private readonly givingUp = new AbortController();
  private readonly draining = new AbortController();
  private readonly preparations: Promise<unknown>[] = [];
  private readonly tasks = new Set<Promise<unknown>>();
  private readonly outlasting: Promise<unknown>[] = [];
  private readonly services = new Map<Service<unknown>, Promise<unknown>>();
  private readonly stagesByName = new Map<string, number>();
  private readiness: Promise<void> | undefined;
  private cancelGivingUp: (() => void) | undefined;

  constructor(options: RunOptions = {}) {
    const { name = 'pipeline', data = DEFAULT_DATA, keepAddresses = false, clickhouse, record } = options;
    const { offline = false, dry = false, restartsPerHour = DEFAULT_RESTARTS_PER_HOUR } = options;
    this.settings = { name, data, clickhouse, record, offline, dry, keepAddresses, restartsPerHour };
    this.log = options.log ?? stderrLog;
    this.clock = options.clock ?? systemClock;
    this.deadLetters =
      options.deadLetters ?? new DeadLetterFile(join(data, 'dead-letters', `${name}.jsonl`), keepAddresses);
    setMaxListeners(0, this.stopped, this.abandoned, this.gaveUp, this.drained);
  }

  /** Resolves once every sink is open. Sources start after it, so every branch has subscribed by then. */
  get ready(): Promise<void> {
    // It is first asked for while subscribing, which is synchronous: a microtask later all preparations are known.
    return (this.readiness ??= Promise.resolve().then(async () => void (await Promise.all(this.preparations))));
  }

  /** Sources end on this signal. What they emit from a listener to it still reaches the sinks. */
  get stopped(): AbortSignal {
    return this.stopping.signal;
  }

  /** Follows `stopped` at once: operators are unsubscribed, and their queued work is left uncommitted. */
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

  /** Writes a dead letter. Gives false for a live event that there is no room for; any other fails the run uncommitted. */
  setAside(letter: DeadLetter): boolean {
    const isLive = (): boolean =>
      !this.usesTickets && this.stages.some(({ role, out }) => role === 'source' && out > 0);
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

  /** Holds the sources back until `work` is done. Call it while subscribing. */
  prepare(work: Promise<unknown>): void {
    const stopped = new Promise((resolve) => this.stopped.addEventListener('abort', resolve));
    const failed = (error: unknown): void => (this.gaveUp.aborted ? undefined : this.fail(error));
    this.preparations.push(Promise.race([work.catch(failed), stopped]));
  }

  /** Keeps the services open until `work` is done. */
  track(work: Promise<unknown>): void {
    const task = work.catch((error: unknown) => this.fail(error)).finally(() => this.tasks.delete(task));
    this.tasks.add(task);
  }

  /** Lets `work` go on to its own end after the sinks have ended. */
  outlast(work: Promise<unknown>): void {
    this.outlasting.push(work);
  }

  /** Ends the sources, abandons queued work and lets the sinks drain. */
  stop(): void {
    if (this.stopped.aborted) return;
    this.cancelGivingUp = this.clock.after(DRAIN_MS, () => this.givingUp.abort());
    this.stopping.abort();
    this.abandoning.abort();
  }

  /** Stops the run, which then ends with the first such error. */
  fail(error: unknown): void {
    this.failure ??= { error };
    // Not from inside a delivery: the other branches have yet to get the current event.
    queueMicrotask(() => this.stop());
  }

  /** Subscribes to the pipeline's sinks, and resolves when they have ended and everything is closed. */
  async execute(sinks: Observable<unknown>): Promise<void> {
    await new Promise<void>((ended) => {
      const error = (cause: unknown): void => {
        this.fail(cause);
        ended();
      };
      Inlet.openEnd(this.scope, sinks, { next: () => undefined, complete: ended, error });
    });
    this.draining.abort();
    if (!this.gaveUp.aborted) await Promise.race([Promise.all(this.outlasting), once(this.gaveUp, 'abort')]);
    await this.close();
    if (this.failure) throw this.failure.error;
  }

  async close(): Promise<void> {
    this.draining.abort();
    const closed = new AbortController();
    const finish = async (): Promise<void> => {
      // A source still running has nobody left to emit to.
      this.stopping.abort();
      this.abandoning.abort();
      // A task may start another, as a last commit does a save.
      while (this.tasks.size > 0) await Promise.all(this.tasks);
      await this.closeServices();
      this.deadLetters.sync?.();
    };
    const hurried = this.cancelGivingUp !== undefined;
    await Promise.race([finish(), ...(hurried ? [sleep(this.clock, CLOSE_MS, closed.signal)] : [])]);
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
