import { statfs } from 'node:fs/promises';
import { every } from '../../base/clock.js';
import { causeOf, UnavailableError, WeirError } from '../../base/errors.js';
import type { Stage } from '../../engine/stage.js';
import { writeFailure, type Destination } from './destination.js';
import type { FileNames, Rotation } from './names.js';
import type { Declared } from './parquet/columns.js';
import { withConverter } from './parquet/converter.js';
import { PendingFile } from './parquet/pending-file.js';

/** Each holds a file open. Past it, the series written longest ago is finished early, and may get a further file. */
const MOST_OPEN = 200;
/** Past it, writing waits for the conversions. */
const MOST_FULL = 100;
/** A period waits this long for late events, or its own length if that is less. */
const LONGEST_GRACE_MS = 60_000;
const SPARE_BYTES = 2 ** 20;
const CHECK_MS = 1000;
const RETRY_MS = 15_000;
/** A stop gives the sinks 6 s. */
const STOP_MS = 5000;

/** Parquet files. Rows wait in pending files, which are converted beside the writing. */
export class ParquetFiles implements Destination {
  /** By series, the one written longest ago first. */
  private readonly filling = new Map<string, { pending: PendingFile; due: number }>();
  private readonly full: PendingFile[] = [];
  private readonly leaving = new AbortController();
  private readonly stopChecking: () => void;
  private converting: Promise<void> | undefined;
  private failure: { error: Error; time: number } | undefined;
  private hasRows = false;

  private constructor(
    private readonly names: FileNames,
    private readonly options: Rotation,
    private readonly declared: Declared,
    private readonly stage: Stage,
  ) {
    this.stopChecking = every(stage.run.clock, CHECK_MS, () => this.check());
  }

  static async open(names: FileNames, options: Rotation, declared: Declared, stage: Stage): Promise<ParquetFiles> {
    const files = new ParquetFiles(names, options, declared, stage);
    try {
      for await (const pending of PendingFile.leftovers(names)) await files.queue(pending);
    } catch (error) {
      await files.release();
      throw error;
    }
    return files;
  }

  async append(series: string, pieces: readonly string[], end: number): Promise<void> {
    const { filling, options, stage } = this;
    if (this.failure && this.full.length > MOST_FULL) throw this.failure.error;
    this.hasRows = true;
    // Out of the map during the write, so that it is not taken for idle.
    let pending = filling.get(series)?.pending;
    filling.delete(series);
    let waiting: Buffer[] = [];
    const flush = async (): Promise<PendingFile> => {
      pending ??= await PendingFile.create(this.names, series);
      await pending.append(Buffer.concat(waiting));
      waiting = [];
      return pending;
    };
    try {
      let size = pending?.size ?? 0;
      for (const bytes of pieces.map((piece) => Buffer.from(piece))) {
        if (size > 0 && size + bytes.length > (options.rotate_size || Infinity)) {
          const filled = await flush();
          [pending, size] = [undefined, 0];
          await this.queue(filled);
        }
        waiting.push(bytes);
        size += bytes.length;
      }
      const grace = Math.min(options.rotate_every ?? 0, LONGEST_GRACE_MS);
      filling.set(series, { pending: await flush(), due: Math.max(end, stage.run.clock.now()) + grace });
    } catch (error) {
      if (pending) this.full.push(pending);
      throw error === this.failure?.error ? error : writeFailure(pending?.path ?? options.path, error);
    }
    const [oldest] = filling;
    if (!oldest || filling.size <= MOST_OPEN) return;
    filling.delete(oldest[0]);
    await this.queue(oldest[1].pending);
  }

  async close(): Promise<void> {
    const { stage, full, filling } = this;
    const { stopped, clock } = stage.run;
    this.stopChecking();
    if (!this.hasRows && full.length === 0) stage.info(`no events arrived, so ${this.options.path} is not written`);
    full.push(...[...filling.values()].map(({ pending }) => pending));
    filling.clear();
    let cancel: (() => void) | undefined;
    const hurry = (): void => void (cancel = clock.after(STOP_MS, () => this.leaving.abort()));
    if (stopped.aborted) hurry();
    stopped.addEventListener('abort', hurry);
    await this.converting;
    await this.convert();
    stopped.removeEventListener('abort', hurry);
    cancel?.();
    const [left] = full;
    await this.release();
    if (left && stopped.aborted) stage.warn(`stopped before Parquet was made of ${left.path}; the next run makes it`);
    else if (left && this.failure) throw this.failure.error;
  }

  private async release(): Promise<void> {
    this.stopChecking();
    for (const pending of this.full.splice(0)) await pending.close();
  }

  private async queue(pending: PendingFile): Promise<void> {
    this.full.push(pending);
    const converted = this.failure ? undefined : this.convert();
    if (this.full.length <= MOST_FULL) return;
    await converted;
    if (this.failure) throw this.failure.error;
  }

  private check(): void {
    const now = this.stage.run.clock.now();
    for (const [series, { pending, due }] of this.filling) {
      if (now < due) continue;
      this.filling.delete(series);
      this.full.push(pending);
    }
    if (!this.failure || now - this.failure.time >= RETRY_MS) void this.convert();
  }

  /** Never rejects: a failure is kept, and its file stays first in the queue. */
  private convert(): Promise<void> | undefined {
    const { full, stage, leaving } = this;
    if (this.converting || full.length === 0 || leaving.signal.aborted) return this.converting;
    this.failure = undefined;
    const work = withConverter(leaving.signal, async (convert) => {
      for (let pending; (pending = full[0]); full.shift()) {
        const path = await pending.finish(this.names, this.declared, convert);
        if (path) stage.info(`wrote ${path}`);
      }
    });
    this.converting = work
      .catch((error: unknown) => this.noteFailure(error))
      .finally(() => (this.converting = undefined));
    return this.converting;
  }

  private async noteFailure(error: unknown): Promise<void> {
    const { stage, full, names } = this;
    if (this.leaving.signal.aborted) return;
    const problem = `can't make Parquet of ${full[0]?.path}: ${causeOf(error)}. Its rows stay there, as JSON Lines`;
    // ClickHouse may not name a full disk as the cause, so the disk is asked.
    const disk = await statfs(names.root).catch(() => undefined);
    const lacksSpace = disk !== undefined && disk.bavail * disk.bsize < (full[0]?.size ?? 0) + SPARE_BYTES;
    const failure = lacksSpace
      ? new UnavailableError(`the disk is full: ${problem}`)
      : new WeirError(`${stage.id}: ${problem}`);
    this.failure = { error: failure, time: stage.run.clock.now() };
    if (lacksSpace) stage.warn(failure.message);
    else stage.run.fail(failure);
  }
}
