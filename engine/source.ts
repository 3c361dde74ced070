import type { Observable } from 'rxjs';
import { sleep } from '../base/clock.js';
import { UsageError, WeirError } from '../base/errors.js';
import { sizeOf, type WeirEvent } from './event.js';
import { flow } from './flow.js';
import type { Lane } from './lanes.js';
import { Ledger } from './ledger.js';
import type { Output } from './output.js';
import type { Passed } from './pure.js';
import { Restarts } from './restarts.js';
import type { Run } from './run.js';
import { lanesOf, type Stage } from './stage.js';
import { Ticket, under, type InputKind } from './ticket.js';

/** How a source hands its events to the pipeline. */
export interface Outlet<Event extends WeirEvent> {
  /** Aborts when the source should end. */
  readonly signal: AbortSignal;
  /** For input that can't wait, such as UDP. A full queue or sink further on sheds the event and counts it. */
  emit(event: Event): void;
  /**
   * For input that can wait. Emits the events at once under one ticket, and resolves when more may follow.
   * `commit` is called when they and all before them in their lane are stored, dropped on purpose or in the dead letters.
   */
  deliver(events: readonly Event[], commit?: () => void, lane?: Lane): Promise<void>;
  /** @internal The same for events that have passed the source's stretch. */
  deliverPassed(passed: Passed, commit?: () => void, lane?: Lane): Promise<void>;
  /** For a sender who waits for an answer. Has the sinks write at once, and tells whether the events were committed. */
  deliverAndWait(events: readonly Event[]): Promise<boolean>;
  /** Refuses a pipeline in which this source could commit only at the end of the run. */
  needPromptCommits(): void;
  /**
   * Resolves when all that was delivered is committed or, after a stop, when nothing more will be. Call it last: an
   * operator that keeps events until its input ends is told that it has.
   */
  settled(): Promise<void>;
}

const FIRST_FLUSH_REQUEST_MS = 20;
const LAST_FLUSH_REQUEST_MS = 1000;
/** After waiting this long, a source has every batch written, and not only those that count towards back-pressure. */
const FLUSH_ALL_AFTER_MS = 500;

/** Runs `produce` as an Observable, and again after a crash. */
export function sourceObservable<Event extends WeirEvent>(
  stage: Stage<Run>,
  produce: (outlet: Outlet<Event>) => Promise<void>,
): Observable<Event> {
  return flow((output) => {
    const { run } = stage;
    const outlet = new SourceOutlet(stage, output);
    const restarts = new Restarts(stage);
    const keepProducing = async (): Promise<void> => {
      await run.ready;
      while (!outlet.signal.aborted && !run.hasFailed) {
        try {
          return await produce(outlet);
        } catch (error) {
          if (outlet.signal.aborted && !(error instanceof WeirError)) return;
          await restarts.pause(error, outlet.signal);
        }
      }
    };
    const ended = (): void => output.complete();
    const failed = (error: unknown): void => {
      run.fail(error);
      output.error(error);
    };
    const work = keepProducing().then(ended, failed);
    run.track(work);
    // A source that has ended its own stream must still come to its end, or it might quit with input unread.
    return () => (outlet.hasCompleted ? run.outlast(work) : outlet.end());
  });
}

class SourceOutlet<Event extends WeirEvent> implements Outlet<Event> {
  private readonly ending = new AbortController();
  readonly signal = this.ending.signal;
  hasCompleted = false;
  private readonly waiters = new Set<() => void>();
  private readonly ledger: Ledger;
  private live: Ticket | undefined;
  private hasCommitted = false;
  private isAtHighestLimit = false;
  private needsPromptCommits = false;

  constructor(
    private readonly stage: Stage<Run>,
    private readonly output: Output<Event>,
  ) {
    this.ledger = new Ledger(stage, () => this.waiters.forEach((check) => check()));
    if (stage.run.stopped.aborted) this.end();
    stage.run.stopped.addEventListener('abort', () => {
      this.end();
      this.waiters.forEach((check) => check());
    });
  }

  end(): void {
    this.ending.abort();
  }

  emit(event: Event): void {
    this.stage.in++;
    this.stage.out++;
    this.live ??= new Ticket(undefined, { input: 'live', lane: lanesOf(this.stage).current[0] });
    under(this.live, () => this.output.next(event));
  }

  async deliver(events: readonly Event[], commit?: () => void, lane?: Lane): Promise<void> {
    const bytes = events.reduce((sum, event) => sum + sizeOf(event), 0);
    const emit = (): void => {
      for (const event of events) this.output.next(event);
    };
    return this.underTicket({ count: events.length, bytes, emit }, commit, lane);
  }

  deliverPassed(passed: Passed, commit?: () => void, lane?: Lane): Promise<void> {
    const { counts, bytes } = passed;
    const emit = (): void => this.stage.stretch?.arrive(passed);
    return this.underTicket({ count: counts[0] ?? 0, bytes, emit }, commit, lane);
  }

  private async underTicket(
    { count, bytes, emit }: { count: number; bytes: number; emit: () => void },
    commit?: () => void,
    lane = lanesOf(this.stage).current[0],
  ): Promise<void> {
    const { stage, output, ledger } = this;
    if (this.hasCompleted && count > 0) throw deliveredLate(stage);
    // With nobody to hold the ticket it would settle at once, and commit what was never stored.
    if (output.closed || stage.run.abandoned.aborted) return;
    stage.run.origins.add(ledger);
    this.hasCommitted ||= commit !== undefined;
    stage.in += count;
    stage.out += count;
    const emitAll = (): boolean => {
      emit();
      // After a stop or a `take` in mid-delivery, the later events reached no sink.
      return !output.closed && !stage.run.abandoned.aborted;
    };
    ledger.deliver({ bytes, commit, lane, input: this.inputKind, isRepeat: lane?.isRepeating?.() }, emitAll);
    if (!this.ledger.isFull) return;
    stage.isWaiting = true;
    await this.waitUntil(
      () => !this.ledger.isFull,
      this.signal,
      () => this.raiseLimit(),
    );
    stage.isWaiting = false;
  }

  async deliverAndWait(events: readonly Event[]): Promise<boolean> {
    const { commits } = this.ledger;
    let isCommitted = false;
    await this.deliver(events, () => (isCommitted = true));
    await this.waitUntil(() => isCommitted || commits.isDeferred, this.stage.run.drained);
    if (commits.isDeferred && this.needsPromptCommits) throw cannotWait(this.stage, 'on their way to a sink');
    return isCommitted;
  }

  needPromptCommits(): void {
    this.needsPromptCommits = true;
    // Only a pipeline file tells which stages follow which. In a program, the first delivery shows it.
    const reached = new Set([this.stage.id]);
    for (const { id, inputs, hasRxjs } of this.stage.run.stages) {
      if (!inputs.some((input) => reached.has(input))) continue;
      if (hasRxjs) throw cannotWait(this.stage, `in ${id}`);
      reached.add(id);
    }
  }

  async settled(): Promise<void> {
    const { ledger, stage } = this;
    await this.waitUntil(
      () => ledger.isIdle || this.hasCompleted,
      stage.run.drained,
      () => {
        if (ledger.isKept) this.complete();
      },
    );
    if (!ledger.isAllCommitted) this.complete();
    await this.waitUntil(() => ledger.isAllCommitted, stage.run.drained);
  }

  private get inputKind(): InputKind {
    const { hasSavedPosition, progress } = this.stage;
    if (progress) return progress.isPipe ? 'pipe' : 'file';
    return hasSavedPosition || this.hasCommitted ? 'position' : 'pipe';
  }

  private complete(): void {
    if (this.signal.aborted) return;
    this.hasCompleted = true;
    this.output.complete();
  }

  /** An operator that keeps events until later ones come would wait for a source that waits for it. */
  private raiseLimit(): void {
    if (!this.ledger.isKept || this.isAtHighestLimit) return;
    const limit = this.ledger.doubleLimit();
    this.isAtHighestLimit = limit === undefined;
    const advice = 'An operator that keeps only figures can use holdPosition() in place of hold()';
    if (limit === undefined) this.stage.warn(`waits for an operator that holds the most that it may. ${advice}`);
    else this.stage.warn(`an operator holds all that was delivered; up to ${limit / 2 ** 20} MiB may now wait`);
    this.waiters.forEach((check) => check());
  }

  /**
   * Keeps asking the sinks to flush, ever more rarely, since events from slow stages reach them late. Calls `onStall`
   * for each of the longest pauses in which no stage let go of anything.
   */
  private async waitUntil(isDone: () => boolean, signal: AbortSignal, onStall?: () => void): Promise<void> {
    if (isDone() || signal.aborted) return;
    const { clock, flushRequests } = this.stage.run;
    const done = new AbortController();
    const check = (): void => {
      // Any reason will do: the default one builds a stack trace.
      if (isDone() || signal.aborted) done.abort(true);
    };
    this.waiters.add(check);
    signal.addEventListener('abort', check);
    for (let ms = FIRST_FLUSH_REQUEST_MS; !done.signal.aborted; ms = Math.min(ms * 2, LAST_FLUSH_REQUEST_MS)) {
      flushRequests.next(this.stage.isWaiting && ms < FLUSH_ALL_AFTER_MS ? 'blocking' : 'all');
      const { releases } = this.ledger;
      await sleep(clock, ms, done.signal);
      if (ms === LAST_FLUSH_REQUEST_MS && !done.signal.aborted && releases === this.ledger.releases) onStall?.();
    }
    this.waiters.delete(check);
    signal.removeEventListener('abort', check);
  }
}

function cannotWait({ id }: Stage, place: string): WeirError {
  return new UsageError(
    `${id} answers once its events are stored, which it can't know behind the RxJS operators ${place}. In their ` +
      'place, use transform(), keepIf(), mapAsync() and batch()',
  );
}

function deliveredLate({ id }: Stage): WeirError {
  return new WeirError(
    `${id} delivered events after settled(), which had ended the stream so that an operator would give up what it kept`,
  );
}
