import type { Observable } from 'rxjs';
import { sleep } from '../base/clock.js';
import { WeirError } from '../base/errors.js';
import { sizeOf, type WeirEvent } from './event.js';
import { emitting, type Outflow } from './flow/outflow.js';
import type { Lane } from './lanes.js';
import { Restarts } from './restarts.js';
import type { Run } from './run.js';
import type { Stage } from './stage.js';
import { Ticket, under } from './ticket.js';
import { TicketWindow } from './window.js';

/** How a source hands its events to the pipeline. */
export interface Outlet<Event extends WeirEvent> {
  /** Aborts when the source should end. */
  readonly signal: AbortSignal;
  /** For input that can't wait, such as UDP. A full queue or sink further on sheds the event and counts it. */
  emit(event: Event): void;
  /**
   * For input that can wait. Emits the events at once under one ticket, and resolves when there is room for more.
   * `commit` is called when they and all before them in their lane are stored, dropped on purpose or in the dead letters.
   */
  deliver(events: readonly Event[], commit?: () => void, lane?: Lane): Promise<void>;
  /**
   * Resolves when all that was delivered is committed or, after a stop, when nothing more will be. Call it last: an
   * operator that keeps events until its input ends is told that it has.
   */
  settled(): Promise<void>;
}

const FIRST_FLUSH_REQUEST_MS = 20;
const LAST_FLUSH_REQUEST_MS = 1000;
/** A wait for room that has lasted this long may be for a few events after all. */
const FLUSH_ALL_AFTER_MS = 500;

/** Runs `produce` as an Observable, and again after a crash. */
export function sourceObservable<Event extends WeirEvent>(
  stage: Stage<Run>,
  produce: (outlet: Outlet<Event>) => Promise<void>,
): Observable<Event> {
  return emitting((outflow) => {
    const { run } = stage;
    const outlet = new SourceOutlet(stage, outflow);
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
    const ended = (): void => outflow.complete();
    const failed = (error: unknown): void => {
      run.fail(error);
      outflow.error(error);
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
  private readonly window: TicketWindow;
  private readonly live: Ticket;
  private isAtWidest = false;

  constructor(
    private readonly stage: Stage<Run>,
    private readonly outflow: Outflow<Event>,
  ) {
    this.window = new TicketWindow(stage, () => this.waiters.forEach((check) => check()));
    this.live = new Ticket(undefined, { source: stage });
    if (stage.run.stopped.aborted) this.end();
    stage.run.stopped.addEventListener('abort', () => this.end());
  }

  end(): void {
    this.ending.abort();
  }

  emit(event: Event): void {
    this.stage.in++;
    this.stage.out++;
    under(this.live, () => this.outflow.next(event));
  }

  async deliver(events: readonly Event[], commit?: () => void, lane?: Lane): Promise<void> {
    const { stage, outflow } = this;
    if (this.hasCompleted && events.length > 0) throw deliveredLate(stage);
    // With nobody to hold the ticket it would settle at once, and commit what was never stored.
    if (outflow.closed || stage.run.abandoned.aborted) return;
    stage.run.usesTickets = true;
    stage.in += events.length;
    stage.out += events.length;
    const bytes = events.reduce((sum, event) => sum + sizeOf(event), 0);
    const emitAll = (): boolean => {
      for (const event of events) outflow.next(event);
      // After a stop or a `take` in mid-delivery, the later events reached no sink.
      return !outflow.closed && !stage.run.abandoned.aborted;
    };
    // A closure would keep `events` in memory until the commit.
    this.window.cover(bytes, emitAll, commit && this.commit.bind(this, commit), lane);
    if (!this.window.isFull) return;
    stage.isWaiting = true;
    await this.waitUntil(
      () => !this.window.isFull,
      this.signal,
      () => this.makeRoom(),
    );
    stage.isWaiting = false;
  }

  async settled(): Promise<void> {
    const { window, stage } = this;
    await this.waitUntil(
      () => window.isEmpty || window.awaitsInput || this.hasCompleted,
      stage.run.drained,
      () => {
        if (window.isKept) this.complete();
      },
    );
    if (!window.isEmpty) this.complete();
    await this.waitUntil(() => window.isEmpty, stage.run.drained);
  }

  private complete(): void {
    if (this.signal.aborted) return;
    this.hasCompleted = true;
    this.outflow.complete();
  }

  /** An operator that keeps events until later ones come would wait for a source that waits for it. */
  private makeRoom(): void {
    if (!this.window.isKept || this.isAtWidest) return;
    const room = this.window.widen();
    this.isAtWidest = room === undefined;
    const advice = 'An operator that keeps only figures can use holdPosition() in place of hold()';
    if (room === undefined) this.stage.warn(`waits for an operator that holds the most that it may. ${advice}`);
    else this.stage.warn(`an operator holds all that was delivered; up to ${room / 2 ** 20} MiB may now wait`);
    this.waiters.forEach((check) => check());
  }

  private commit(commit: () => void): void {
    const { run } = this.stage;
    try {
      // After a failure, a settled ticket no longer proves that its events are safe.
      if (run.hasFailed) return;
      run.deadLetters.sync?.();
      commit();
    } catch (error) {
      run.fail(error);
    }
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
      flushRequests.next(this.stage.isWaiting && ms < FLUSH_ALL_AFTER_MS ? 'room' : 'all');
      const { releases } = this.window;
      await sleep(clock, ms, done.signal);
      if (ms === LAST_FLUSH_REQUEST_MS && !done.signal.aborted && releases === this.window.releases) onStall?.();
    }
    this.waiters.delete(check);
    signal.removeEventListener('abort', check);
  }
}

function deliveredLate({ id }: Stage): WeirError {
  return new WeirError(
    `${id} delivered events after settled(), which had ended the stream so that an operator would give up what it kept`,
  );
}
