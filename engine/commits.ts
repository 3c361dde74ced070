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
  isDeferred = false;
  /** Where the RxJS operators are, in words for the log. */
  private place: string | undefined;
  private readonly deferred = new Map<object, Action>();
  /** The `atCommit` actions of deliveries without a commit. The next commit covers those deliveries too. */
  private carried: Action[] = [];
  private awaitingSave = 0;
  private saving: Promise<void> = Promise.resolve();

  constructor(
    readonly source: Stage,
    private readonly onCommitted: () => void,
  ) {}

  /** After a stop, the deferred ones never will be. */
  get areDone(): boolean {
    return this.awaitingSave === 0 && (this.deferred.size === 0 || this.source.run.stopped.aborted);
  }

  /** Without a `place`, it is for a stage of Weir's own, and nothing is logged. */
  defer(place?: string): void {
    this.isDeferred = true;
    this.place ??= place;
  }

  /** For a delivery that is settled, as are all before it. */
  settle(atCommit: readonly Action[], commit: Action | undefined, key?: object): void {
    this.carried.push(...atCommit);
    if (commit || this.isDeferred) for (const action of this.carried.splice(0)) this.guard(action);
    if (commit) this.make(commit, key);
  }

  /** Of the deferred commits with one `key`, only the latest is made. */
  make(commit: Action, key: object = {}): void {
    if (!this.saveFirst) return this.commitOrKeep(commit, key);
    this.awaitingSave++;
    this.saving = Promise.all([this.saving, this.saveFirst()]).then(() => {
      this.commitOrKeep(commit, key);
      this.awaitingSave--;
      this.onCommitted();
    });
  }

  /** At the end of the run. It `isComplete` if every operator has completed, and no event was abandoned. */
  async finish(isComplete: boolean): Promise<void> {
    const { deferred, place } = this;
    await this.saving;
    if (isComplete) {
      this.isDeferred = false;
      for (const commit of deferred.values()) this.make(commit);
      deferred.clear();
      await this.saving;
    } else if (place && deferred.size > 0) {
      this.source.warn(`not all RxJS operators ${place} completed, so the next run reads these events again`);
    }
  }

  private commitOrKeep(commit: Action, key: object): void {
    const { deferred, source, place } = this;
    if (!this.isDeferred) {
      return this.guard(() => {
        source.run.deadLetters.sync?.();
        commit();
      });
    }
    const why = place
      ? `, since its events pass RxJS operators ${place}. In their place, transform(), keepIf(), mapAsync() and ` +
        'batch() commit events as they are stored'
      : '';
    if (place && deferred.size === 0) source.warn(`commits only if the run reaches its end${why}`);
    deferred.delete(key);
    deferred.set(key, commit);
    if (deferred.size < MAX_UNCOMMITTED) return;
    const count = MAX_UNCOMMITTED.toLocaleString('en');
    source.run.fail(new WeirError(`${source.id}: ${count} commits wait for the end of the run${why}`));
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
