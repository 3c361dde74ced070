import Denque from 'denque';
import { Observable, type OperatorFunction } from 'rxjs';
import { z } from 'zod';
import { causeOf, RejectedError } from '../base/errors.js';
import { Batch, type Pack } from './batches.js';
import type { WeirEvent } from './event.js';
import { byteSize, duration } from '../base/quantities.js';
import { Inlet, lostTicket } from './flow/inlet.js';
import { scopeIn } from './flow/scope.js';
import { Restarts } from './restarts.js';
import type { Run } from './run.js';
import type { Stage } from './stage.js';
import { currentTicket, sourceWaits } from './ticket.js';

/** Events of a batch that a writer left out on purpose. */
export interface Skipped {
  reason: string;
  count: number;
}

/** The particular part of a sink. The engine batches, retries and reopens around it. */
export interface Writer<Event extends WeirEvent> {
  /**
   * Resolves once the events are safe. It may be given the same events again after it threw. See `RejectedError`,
   * `UnavailableError` and `WeirError`; any other error counts as a crash.
   */
  write(events: readonly Event[], pack?: Pack<Event>): Promise<Skipped | Skipped[] | void>;
  /**
   * An empty pack for a new batch. `write` is then given that, and as events only those which it didn't take. `spent`
   * is one that has been written, and may be used again.
   */
  packForBatch?(spent: Pack<Event> | undefined): Pack<Event> | undefined;
  /**
   * For a writer whose writes cost little: this many events are written as soon as it is free, before their batch is
   * full. Events that wait long outlive quick garbage collections, which makes them dear.
   */
  earlyRows?: number;
  close?(): void | Promise<void>;
}

const USUAL_BATCH_ROWS = 20_000;

/** The options that every sink has. */
export const batchOptions = {
  batch_rows: z.int().min(1).max(1_000_000).default(USUAL_BATCH_ROWS).describe('Write once this many events wait'),
  batch_bytes: byteSize.prefault('8MiB').describe('Write once this much waits'),
  batch_time: duration.prefault('1s').describe('Write once an event has waited this long'),
  queue_bytes: byteSize
    .prefault('64MiB')
    .describe("Room for live events while a write is slow; past it they're shed and counted"),
};
export type BatchOptions = z.output<z.ZodObject<typeof batchOptions>>;

/** Up to this much waits in a sink without taking its sources' room. Or a sparse branch would be flushed at every stall. */
const FEW_BYTES = 4 * 2 ** 20;

/** Writes its input in batches, and completes when the last is written. */
export function sinkOperator<Event extends WeirEvent>(
  stage: Stage<Run>,
  options: BatchOptions,
  open: () => Writer<Event> | Promise<Writer<Event>>,
): OperatorFunction<Event, never> {
  return (input) =>
    new Observable((subscriber) => {
      const { run } = stage;
      const sink = new BatchingSink(stage, options, open);
      const events = Inlet.open(scopeIn(run), stage.id, input, {
        next: (event) => sink.accept(event),
        error(error: unknown) {
          run.fail(error);
          sink.end();
        },
        complete: () => sink.end(),
      });
      const leave = (): void => {
        events.unsubscribe();
        sink.end();
      };
      if (run.abandoned.aborted) leave();
      run.abandoned.addEventListener('abort', leave);
      subscriber.add(run.flushRequests.subscribe((wanted) => (wanted === 'all' || sink.takesRoom) && sink.flush()));
      run.track(sink.work().then(() => subscriber.complete()));
      return leave;
    });
}

class BatchingSink<Event extends WeirEvent> {
  private readonly batches = new Denque<Batch<Event>>();
  private readonly restarts: Restarts;
  private writer: Writer<Event> | undefined;
  private writing: Batch<Event> | undefined;
  private spentPack: Pack<Event> | undefined;
  private queuedBytes = 0;
  /** The part of that which is in no pack. */
  private looseBytes = 0;
  private ended = false;
  private wake: (() => void) | undefined;
  private cancelTimer: (() => void) | undefined;

  constructor(
    private readonly stage: Stage<Run>,
    private readonly options: BatchOptions,
    private readonly open: () => Writer<Event> | Promise<Writer<Event>>,
  ) {
    this.restarts = new Restarts(stage);
  }

  /** Whether a source that is short of room may be waiting for the batch that is still open. */
  get takesRoom(): boolean {
    return this.batches.peekBack()?.takesRoom ?? false;
  }

  accept(event: Event): void {
    const { stage, options } = this;
    const ticket = currentTicket();
    stage.in++;
    if (!ticket && stage.run.usesTickets) return stage.run.fail(lostTicket(stage.id));
    if (this.queuedBytes >= options.queue_bytes && !sourceWaits()) return stage.drop('queue full');
    const batch = this.openBatch();
    const bytesBefore = batch.bytes;
    const isPacked = batch.add(event);
    this.queuedBytes += batch.bytes - bytesBefore;
    if (!isPacked) this.looseBytes += batch.bytes - bytesBefore;
    // The source reads on while one pack is written and the next is filled.
    const isLight = isPacked ? this.batches.length <= 2 || this.queuedBytes < FEW_BYTES : this.looseBytes < FEW_BYTES;
    if (ticket) batch.hold(ticket, isLight ? 'batch' : 'queue');
    stage.queued++;
    if (this.isFull(batch) || this.isWorthWritingEarly(batch)) this.flush();
  }

  /** Has what waits written as soon as the writer is free. Until then, the last batch can still grow. */
  flush(): void {
    const last = this.batches.peekBack();
    if (last) last.isDue = true;
    this.cancelTimer?.();
    this.wake?.();
  }

  end(): void {
    this.ended = true;
    this.flush();
  }

  /** Writes batches until the input has ended. After a failure or a stop's deadline, the rest is set aside. */
  async work(): Promise<void> {
    const { run } = this.stage;
    const gaveUp = new Promise<string>((resolve) =>
      run.gaveUp.addEventListener('abort', () => resolve('the run stopped before the sink could write it')),
    );
    const failed = (error: unknown): string => {
      if (!run.gaveUp.aborted) run.fail(error);
      return causeOf(error);
    };
    const reason = await Promise.race([this.writeAll().then(() => undefined, failed), gaveUp]);
    if (reason === undefined) return;
    // A failure stops the run, which ends the input. Events that arrive until then are set aside too.
    while (!this.ended) await new Promise<void>((resolve) => (this.wake = resolve));
    this.setAside(reason);
    run.track(this.closeWriter().catch(() => undefined));
  }

  private async writeAll(): Promise<void> {
    const opened = this.retrying(() => Promise.resolve());
    this.stage.run.prepare(opened);
    await opened;
    while (!this.ended || !this.batches.isEmpty()) {
      const batch = this.batches.peekFront();
      if (!batch?.isDue) {
        await new Promise<void>((resolve) => (this.wake = resolve));
        continue;
      }
      this.writing = batch;
      // It is empty if sizing its first event threw.
      if (batch.count > 0) await this.write(batch.events, batch);
      if (this.stage.run.gaveUp.aborted) return;
      this.batches.shift();
      this.writing = undefined;
      this.queuedBytes -= batch.bytes;
      this.looseBytes -= batch.looseBytes;
      this.stage.queued -= batch.count;
      this.spentPack = batch.pack;
      batch.release();
    }
    // Closing may have work of its own, such as a last recount, which waits for a server as a write does.
    await this.retrying(() => this.closeWriter());
  }

  /** Without `batch`, the events are a part of one. */
  private async write(loose: readonly Event[], batch?: Batch<Event>): Promise<void> {
    try {
      const skipped = await this.retrying((writer) =>
        batch?.pack ? writer.write(loose, batch.pack) : writer.write(loose),
      );
      const drops = [skipped ?? []].flat().filter(({ count }) => count > 0);
      for (const { reason, count } of drops) this.stage.drop(reason, count);
      this.stage.out += drops.reduce((written, { count }) => written - count, batch?.count ?? loose.length);
    } catch (error) {
      if (!(error instanceof RejectedError)) throw error;
      const events = batch?.allEvents() ?? loose;
      if (events.length === 1 && events[0]) return this.stage.fail(events[0], error);
      await this.write(events.slice(0, events.length >> 1));
      await this.write(events.slice(events.length >> 1));
    }
  }

  private async retrying<Result>(use: (writer: Writer<Event>) => Promise<Result>): Promise<Result> {
    const { gaveUp } = this.stage.run;
    for (;;) {
      try {
        this.writer ??= await this.open();
        const result = await use(this.writer);
        this.restarts.noteSuccess();
        return result;
      } catch (error) {
        if (error instanceof RejectedError) throw error;
        // The first error is the one to report.
        await this.closeWriter().catch(() => undefined);
        await this.restarts.pause(error, gaveUp);
        if (gaveUp.aborted) throw error;
      }
    }
  }

  private async closeWriter(): Promise<void> {
    const { writer } = this;
    this.writer = undefined;
    await writer?.close?.();
  }

  /** Live events exist nowhere else. Tickets stay held, so a source that keeps a position delivers its events again. */
  private setAside(reason: string): void {
    const events = this.batches.toArray().flatMap((batch) => batch.allEvents());
    this.batches.clear();
    this.stage.queued = 0;
    if (events.length === 0) return;
    this.stage.failed += events.length;
    this.stage.warn(`${events.length} events were not written`);
    for (const event of events) this.stage.deadLetter(event, reason);
  }

  private openBatch(): Batch<Event> {
    const last = this.batches.peekBack();
    if (last && last !== this.writing && !this.isFull(last)) return last;
    const batch = new Batch(this.writer?.packForBatch?.(this.spentPack));
    this.spentPack = undefined;
    this.batches.push(batch);
    this.cancelTimer = this.stage.run.clock.after(this.options.batch_time, () => this.flush());
    return batch;
  }

  /** Whoever has chosen a size for the batches gets that size. */
  private isWorthWritingEarly({ count }: Batch<Event>): boolean {
    return count === this.writer?.earlyRows && this.options.batch_rows === USUAL_BATCH_ROWS;
  }

  private isFull(batch: Batch<Event>): boolean {
    return batch.count >= this.options.batch_rows || batch.bytes >= this.options.batch_bytes;
  }
}
