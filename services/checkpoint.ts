import { readFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { sleep } from '../base/clock.js';
import { causeOf, WeirError } from '../base/errors.js';
import { syncFolder, writeWhole } from '../base/files.js';
import type { Commits } from '../engine/commits.js';
import type { RunContext } from '../engine/run.js';
import type { Stage } from '../engine/stage.js';

/** Serializing blocks the run, so a pause of this many times its length follows. */
const PAUSE_FACTOR = 5;

const checkpoints = new WeakMap<RunContext, Checkpoint>();

/**
 * Operators' state and the positions of the sources that feed them, in one file, so that a kill can't save one without
 * the other. It is in V8's serialization format, which later versions read, and which has sets and long numbers.
 */
export class Checkpoint {
  readonly path: string;
  /** Each gives its present value, or nothing if there is none to keep. */
  private readonly entries = new Map<string, () => unknown>();
  private readonly sources = new Map<Stage, Commits>();
  private isOnDisk = false;
  private lastWrite: Promise<void> = Promise.resolve();
  private nextWrite: Promise<void> | undefined;
  private pauseMs = 0;

  private constructor(private readonly run: RunContext) {
    const { data, name, dry } = run.settings;
    this.path = join(data, 'positions', `${encodeURIComponent(name)}.checkpoint`);
    if (!dry) for (const [key, value] of this.read()) this.entries.set(key, () => value);
  }

  static of(run: RunContext): Checkpoint {
    const checkpoint = checkpoints.get(run) ?? new Checkpoint(run);
    checkpoints.set(run, checkpoint);
    return checkpoint;
  }

  get(key: string): unknown {
    return this.entries.get(key)?.();
  }

  /** `valueOf` is called for each write. */
  set(key: string, valueOf: () => unknown): void {
    this.entries.set(key, valueOf);
  }

  /** From now on this source's position is saved here. If it keeps that elsewhere, it commits only after a write. */
  include(commits: Commits): void {
    this.sources.set(commits.source, commits);
    if (!commits.source.hasSavedPosition) commits.saveFirst = () => this.save();
  }

  includes(source: Stage, key: string): boolean {
    return this.sources.has(source) || this.entries.has(key);
  }

  /** Resolves when all that has changed so far is written, or the run has failed. Calls are taken together. */
  save(): Promise<void> {
    const { run } = this;
    if (run.settings.dry) return Promise.resolve();
    if (this.nextWrite) return this.nextWrite;
    const written = this.lastWrite.then(async () => {
      if (this.pauseMs >= 10) await sleep(run.clock, this.pauseMs, run.stopped);
      this.nextWrite = undefined;
      await this.write().catch((error: unknown) => {
        run.fail(error instanceof WeirError ? error : new WeirError(`can't save ${this.path}: ${causeOf(error)}`));
      });
    });
    run.track(written, { savesState: true });
    return (this.lastWrite = this.nextWrite = written);
  }

  private async write(): Promise<void> {
    // The state may then count events that the positions don't cover, so the last file stays.
    if ([...this.sources.values()].some(({ isDeferred }) => isDeferred || this.run.hasFailed)) return;
    const began = performance.now();
    const values = [...this.entries].map(([key, valueOf]) => [key, valueOf()]).filter(([, value]) => value);
    if (values.length > 0) {
      const bytes = serialize(values);
      this.pauseMs = (performance.now() - began) * PAUSE_FACTOR;
      await writeWhole(this.path, bytes);
    } else if (this.isOnDisk) {
      await rm(this.path, { force: true });
      await syncFolder(dirname(this.path));
    }
    this.isOnDisk = values.length > 0;
  }

  /** Synchronous, since a program's own Observable may emit as soon as it is subscribed to. */
  private read(): Map<string, unknown> {
    try {
      const values = new Map(deserialize(readFileSync(this.path)) as [string, unknown][]);
      this.isOnDisk = true;
      return values;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'ENOENT') return new Map();
      throw new WeirError(
        `can't read the saved windows and positions in ${this.path}: ${causeOf(error)}. Delete the file to start over`,
      );
    }
  }
}
