import { Observable, type Subscriber } from 'rxjs';
import { sleep } from '../base/clock.js';
import { WeirError } from '../base/errors.js';
import { sizeOf, type WeirEvent } from './event.js';
import { Restarts } from './restarts.js';
import type { Stage } from './stage.js';
import { LIVE, under } from './ticket.js';
import { TicketWindow } from './window.js';

/** How a source hands its events to the pipeline. */
export interface Outlet<Event extends WeirEvent> {
  /** Aborts when the source should end. */
  readonly signal: AbortSignal;
  /** For input that can't wait, such as UDP. A full queue or sink further on sheds the event and counts it. */
  emit(event: Event): void;
  /**
   * For input that can wait. Emits the events at once under one ticket, and resolves when there is room for more.
   * `commit` is called when they and all before them are stored, dropped on purpose or in the dead letters.
   */
  deliver(events: readonly Event[], commit?: () => void): Promise<void>;
  /** Resolves when all that was delivered is committed or, after a stop, when nothing more will be. */
  settled(): Promise<void>;
}

const FIRST_FLUSH_REQUEST_MS = 20;
const LAST_FLUSH_REQUEST_MS = 1000;

/** Runs `produce` as an Observable, and again after a crash. */
export function sourceObservable<Event extends WeirEvent>(
  stage: Stage,
  produce: (outlet: Outlet<Event>) => Promise<void>,
): Observable<Event> {
  return new Observable((subscriber) => {
    const { run } = stage;
    const outlet = new SourceOutlet(stage, subscriber);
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
    const ended = (): void => subscriber.complete();
    const failed = (error: unknown): void => {
      run.fail(error);
      subscriber.error(error);
    };
    run.track(keepProducing().then(ended, failed));
    return () => outlet.end();
  });
}

class SourceOutlet<Event extends WeirEvent> implements Outlet<Event> {
  private readonly ending = new AbortController();
  readonly signal = this.ending.signal;
  private readonly waiters = new Set<() => void>();
  private readonly window: TicketWindow;

  constructor(
    private readonly stage: Stage,
    private readonly subscriber: Subscriber<Event>,
  ) {
    this.window = new TicketWindow(() => this.waiters.forEach((check) => check()), stage.run.abandoned);
    if (stage.run.stopped.aborted) this.end();
    stage.run.stopped.addEventListener('abort', () => this.end());
  }

  end(): void {
    this.ending.abort();
  }

  emit(event: Event): void {
    this.stage.in++;
    this.stage.out++;
    under(LIVE, () => this.subscriber.next(event));
  }

  async deliver(events: readonly Event[], commit?: () => void): Promise<void> {
    const { stage, subscriber } = this;
    // With nobody to hold the ticket it would settle at once, and commit what was never stored.
    if (subscriber.closed || stage.run.abandoned.aborted) return;
    stage.run.usesTickets = true;
    stage.in += events.length;
    stage.out += events.length;
    const bytes = events.reduce((sum, event) => sum + sizeOf(event), 0);
    const emitAll = (): void => events.forEach((event) => subscriber.next(event));
    this.window.cover(bytes, emitAll, commit && (() => this.commit(commit)));
    await this.waitUntil(() => !this.window.isFull, this.signal);
  }

  settled(): Promise<void> {
    return this.waitUntil(() => this.window.isEmpty, this.stage.run.drained);
  }

  private commit(commit: () => void): void {
    const { run } = this.stage;
    try {
      // After a failure, a settled ticket no longer proves that its events are safe.
      if (!run.hasFailed) commit();
    } catch (error) {
      run.fail(error);
    }
  }

  /** Keeps asking the sinks to flush, ever more rarely, since events from slow stages reach them late. */
  private async waitUntil(isDone: () => boolean, signal: AbortSignal): Promise<void> {
    if (isDone() || signal.aborted) return;
    const { clock, flushRequests } = this.stage.run;
    const done = new AbortController();
    const check = (): void => {
      if (isDone() || signal.aborted) done.abort();
    };
    this.waiters.add(check);
    signal.addEventListener('abort', check);
    for (let ms = FIRST_FLUSH_REQUEST_MS; !done.signal.aborted; ms = Math.min(ms * 2, LAST_FLUSH_REQUEST_MS)) {
      flushRequests.next();
      await sleep(clock, ms, done.signal);
    }
    this.waiters.delete(check);
    signal.removeEventListener('abort', check);
  }
}
