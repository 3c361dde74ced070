import Denque from 'denque';
import type { Observer, OperatorFunction } from 'rxjs';
import { z } from 'zod';
import { causeOf, RejectedError, WeirError } from '../base/errors.js';
import { sizeOf, type WeirEvent } from './event.js';
import { byteSize, duration } from '../base/quantities.js';
import { flow, link } from './flow.js';
import { eventsIn, type Pack, type Packer } from './pack.js';
import { RejectedEvents } from './rejected-events.js';
import { Restarts } from './restarts.js';
import type { Run } from './run.js';
import { Batch } from './sink-batch.js';
import type { Stage } from './stage.js';
import { currentTicket, sourceWaits, type HoldKind } from './ticket.js';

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
  write(events: readonly Event[]): Promise<Skipped | Skipped[] | void>;
  /** @internal For a writer that takes most events as packs. Those are written in one call, before the rest. */
  packing?: { pack: Packer; write(packs: readonly Pack[]): Promise<Skipped | Skipped[] | void> };
  close?(): void | Promise<void>;
}

/** The options that every sink has. */
export const batchOptions = {
  batch_rows: z.int().min(1).max(1_000_000).default(20_000).describe('Write once this many events wait'),
  batch_bytes: byteSize.prefault('8MiB').describe('Write once this much waits'),
  batch_time: duration.prefault('1s').describe('Write once an event has waited this long'),
  queue_bytes: byteSize
    .prefault('64MiB')
    .describe('How much may wait while a write is slow; past it live events are shed and counted'),
};
export type BatchOptions = z.output<z.ZodObject<typeof batchOptions>>;

/** This much in a sink doesn't count towards back-pressure. Otherwise each stall would flush a sparse branch. */
const FEW_BYTES = 4 * 2 ** 20;
/** Packs are cheap to keep, so the source may fill the next batch while one is written. */
const FEW_BYTES_IN_PACKS = 48 * 2 ** 20;

/** Writes its input in batches, and completes when the last is written. */
export function sinkOperator<Event extends WeirEvent>(
  stage: Stage<Run>,
  options: BatchOptions,
  open: () => Writer<Event> | Promise<Writer<Event>>,
): OperatorFunction<Event, never> {
  return (input) =>
    flow((output, scope) => {
      const { run } = stage;
      const sink = new BatchingSink(stage, options, open);
      stage.acceptPack = (pack, bytes) => sink.acceptPack(pack, bytes);
      const receiver: Observer<Event> = {
        next: (event) => sink.accept(event),
        error(error: unknown) {
          run.fail(error);
          sink.end();
        },
        complete: () => sink.end(),
      };
      const events = link(input, receiver, scope);
      const leave = (): void => {
        events.unsubscribe();
        sink.end();
      };
      if (run.abandoned.aborted) leave();
      run.abandoned.addEventListener('abort', leave);
      events.add(run.flushRequests.subscribe((wanted) => (wanted === 'all' || sink.isBlocking) && sink.flush()));
      run.track(sink.work().then(() => output.complete()));
      return leave;
    });
}

class BatchingSink<Event extends WeirEvent> {
  private readonly batches = new Denque<Batch<Event>>();
  private readonly restarts: Restarts;
  private writer: Writer<Event> | undefined;
  private writing: Batch<Event> | undefined;
  private queuedBytes = 0;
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

  /** Whether a source may be waiting for the batch that is still open. */
  get isBlocking(): boolean {
    return this.batches.peekBack()?.isBlocking ?? false;
  }

  accept(event: Event): void {
    const { stage, options } = this;
    stage.in++;
    stage.missingFields?.see(event);
    if (this.queuedBytes >= options.queue_bytes && !sourceWaits()) return stage.drop('queue full');
    let bytes: number;
    try {
      bytes = sizeOf(event);
    } catch (error) {
      return stage.fail(event, error);
    }
    const batch = this.openBatch();
    batch.add(event, bytes, currentTicket(), this.enqueue(1, bytes));
    if (this.writer?.packing) batch.pack(this.writer.packing.pack);
    if (this.isFull(batch)) this.flush();
  }

  acceptPack(pack: Pack, bytes: number): void {
    this.stage.in += pack.count;
    let batch = this.openBatch();
    // It must not overtake events.
    if (batch.events.length > 0) {
      this.flush();
      batch = this.newBatch();
    }
    batch.addPack(pack, bytes, currentTicket(), this.enqueue(pack.count, bytes));
    if (this.isFull(batch)) this.flush();
  }

  private enqueue(count: number, bytes: number): HoldKind {
    this.stage.queued += count;
    const few = this.batches.peekFront()?.packs.length ? FEW_BYTES_IN_PACKS : FEW_BYTES;
    return (this.queuedBytes += bytes) < few ? 'batch' : 'queue';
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
    this.stage.missingFields?.end();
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
      if (batch.packs.length > 0 && this.writer?.packing) batch.pack(this.writer.packing.pack, 1);
      const { packs, events } = batch;
      if (packs.length > 0) await this.writePacks(packs);
      if (events.length > 0) await this.write(events);
      if (this.stage.run.gaveUp.aborted) return;
      this.batches.shift();
      this.writing = undefined;
      this.queuedBytes -= batch.bytes;
      this.stage.queued -= batch.count;
      batch.release();
    }
    // Closing may have work of its own, such as a last recount, which waits for a server as a write does.
    await this.retrying(() => this.closeWriter());
  }

  private async writePacks(packs: readonly Pack[]): Promise<void> {
    try {
      const skipped = await this.retrying(async ({ packing }) => packing?.write(packs));
      this.countWritten(skipped, eventsIn(packs));
    } catch (error) {
      if (!(error instanceof RejectedError)) throw error;
      // Each value was checked as it was packed, so only their size can be at fault.
      if (packs.length === 1) throw new WeirError(`${this.stage.id}: ${error.message}`);
      await this.writePacks(packs.slice(0, packs.length >> 1));
      await this.writePacks(packs.slice(packs.length >> 1));
    }
  }

  private countWritten(skipped: Skipped | Skipped[] | void, given: number): void {
    const drops = [skipped ?? []].flat().filter(({ count }) => count > 0);
    for (const { reason, count } of drops) this.stage.drop(reason, count);
    this.stage.out += drops.reduce((written, { count }) => written - count, given);
  }

  private async write(events: readonly Event[]): Promise<void> {
    try {
      this.countWritten(await this.retrying((writer) => writer.write(events)), events.length);
    } catch (error) {
      if (!(error instanceof RejectedError)) throw error;
      const causes = error instanceof RejectedEvents ? error.causes : undefined;
      if (causes && events.some((event) => causes.has(event))) {
        for (const event of events) if (causes.has(event)) this.stage.fail(event, causes.get(event));
        const others = events.filter((event) => !causes.has(event));
        return others.length > 0 ? this.write(others) : undefined;
      }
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

  /** Tickets stay held, so a later run reads those events again. Only what it could not becomes a dead letter. */
  private setAside(reason: string): void {
    const { stage } = this;
    const lost = this.batches.toArray().flatMap((batch) => batch.irreplaceable);
    const left = stage.queued - lost.length;
    this.batches.clear();
    stage.queued = 0;
    stage.failed += lost.length;
    if (left > 0)
      stage.warn(`${left} events were not written; they stay uncommitted, so the next run reads them again`);
    if (lost.length > 0) stage.warn(`${lost.length} events were not written`);
    for (const event of lost) stage.deadLetter(event, reason);
  }

  private openBatch(): Batch<Event> {
    const last = this.batches.peekBack();
    return last && last !== this.writing && !this.isFull(last) ? last : this.newBatch();
  }

  private newBatch(): Batch<Event> {
    const batch = new Batch<Event>();
    this.batches.push(batch);
    this.cancelTimer = this.stage.run.clock.after(this.options.batch_time, () => this.flush());
    return batch;
  }

  private isFull(batch: Batch<Event>): boolean {
    return batch.count >= this.options.batch_rows || batch.bytes >= this.options.batch_bytes;
  }
}
