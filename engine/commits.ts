import { WeirError } from '../base/errors.js';
import type { Stage } from './stage.js';

/** Deliveries of one source that may wait for their commit, as behind a long window of time. */
export const MAX_UNCOMMITTED = 2_000_000;

type Action = () => void;

/**
 * Makes one source's commits, in order. Once its events have entered RxJS operators that Weir did not make, a settled
 * ticket proves nothing, since those may have kept the events. The commits are then deferred to the end of the run.
 */
export class Commits {
  /** Set by a stage that saves a figure of the events. A commit then waits until that is on the disk. */
  saveFirst: (() => Promise<void>) | undefined;
  /** Where the RxJS operators are, in words for the log. */
  private deferredAt: string | undefined;
  private readonly deferred = new Map<object, Action>();
  /** The `atCommit` actions of deliveries without a commit. The next commit covers those deliveries too. */
  private carried: Action[] = [];
  private awaitingSave = 0;
  private saving: Promise<void> = Promise.resolve();

  constructor(
    readonly source: Stage,
    private readonly onCommitted: () => void,
  ) {}

  get isDeferred(): boolean {
    return this.deferredAt !== undefined;
  }

  /** After a stop, the deferred ones never will be. */
  get areDone(): boolean {
    return this.awaitingSave === 0 && (this.deferred.size === 0 || this.source.run.stopped.aborted);
  }

  defer(place: string): void {
    this.deferredAt ??= place;
  }

  /** For a delivery that is settled, as are all before it. */
  settle(atCommit: readonly Action[], commit: Action | undefined, key?: object): void {
    this.carried.push(...atCommit);
    if (commit || this.isDeferred) for (const action of this.carried.splice(0)) this.guard(action);
    if (commit) this.make(commit, key);
  }

  /** Of the deferred commits with one `key`, only the latest is made. */
  make(commit: Action, key: object = {}): void {
    if (this.deferredAt) return this.keepForEnd(commit, key, this.deferredAt);
    if (!this.saveFirst) return this.commit(commit);
    this.awaitingSave++;
    this.saving = Promise.all([this.saving, this.saveFirst()]).then(() => {
      this.commit(commit);
      this.awaitingSave--;
      this.onCommitted();
    });
  }

  /** At the end of the run. It `isComplete` if every operator has completed, and no event was abandoned. */
  async finish(isComplete: boolean): Promise<void> {
    if (isComplete) {
      this.deferredAt = undefined;
      for (const commit of this.deferred.values()) this.make(commit);
      this.deferred.clear();
    } else if (this.deferred.size > 0) {
      this.source.warn(`not all RxJS operators ${this.deferredAt} completed, so the next run reads these events again`);
    }
    await this.saving;
  }

  private keepForEnd(commit: Action, key: object, place: string): void {
    const { deferred, source } = this;
    const cause = `its events pass RxJS operators ${place}`;
    const remedy = 'In their place, transform(), keepIf(), mapAsync() and batch() commit events as they are stored';
    if (deferred.size === 0) source.warn(`commits only if the run reaches its end, since ${cause}. ${remedy}`);
    deferred.delete(key);
    deferred.set(key, commit);
    if (deferred.size < MAX_UNCOMMITTED) return;
    const count = MAX_UNCOMMITTED.toLocaleString('en');
    source.run.fail(
      new WeirError(`${source.id}: ${count} deliveries wait for their commit, since ${cause}. ${remedy}`),
    );
  }

  private commit(commit: Action): void {
    this.guard(() => {
      this.source.run.deadLetters.sync?.();
      commit();
    });
  }

  private guard(action: Action): void {
    const { run } = this.source;
    try {
      // After a failure, a settled ticket no longer proves that its events are safe.
      if (!run.hasFailed) action();
    } catch (error) {
      run.fail(error);
    }
  }
}
