import { every, sleep } from '../../base/clock.js';
import { causeOf } from '../../base/errors.js';
import { Restarts } from '../../engine/restarts.js';
import type { Stage } from '../../engine/stage.js';
import { store } from '../../services/store.js';
import { failuresOf, storeFailures, type Failure } from '../../store/torrents/failures.js';
import { knownHashes } from '../../store/torrents/known.js';

/** A query costs milliseconds whatever its size, so a trickle of hashes is gathered for this long. */
const GATHER_MS = 1000;
const WORTH_A_QUERY = 2000;
const SAVE_EVERY_MS = 20_000;
/** Past this, failures are remembered in memory alone. */
const MAX_UNSAVED = 100_000;

export interface Outcomes {
  stored: Set<string>;
  failures: Failure[];
}

/** What the store knows of earlier work: the torrents that it has, and the hashes that failed. */
export class StoredOutcomes {
  private lastAsked = -Infinity;
  private readonly restarts: Restarts;
  private unsaved: Failure[] = [];
  private saving: Promise<void> | undefined;

  /** The last failures are saved when `closed` aborts. */
  constructor(
    private readonly stage: Stage,
    private readonly closed: AbortSignal,
  ) {
    const { run } = stage;
    this.restarts = new Restarts(stage);
    const stop = every(run.clock, SAVE_EVERY_MS, () => {
      this.saving ??= this.save().finally(() => (this.saving = undefined));
    });
    const ended = new Promise((resolve) => closed.addEventListener('abort', resolve));
    closed.addEventListener('abort', stop);
    run.track(ended.then(() => Promise.all([this.saving, this.save()])));
  }

  /** Resolves when a query about `count` hashes is due. */
  async gather(count: number): Promise<void> {
    const { clock } = this.stage.run;
    const wait = this.lastAsked + GATHER_MS - clock.now();
    if (count < WORTH_A_QUERY && wait > 0) await sleep(clock, Math.min(wait, GATHER_MS), this.closed);
    this.lastAsked = clock.now();
  }

  /** Waits out a store that is away: without it, all that it has would be fetched again. */
  async of(hashes: readonly string[]): Promise<Outcomes | undefined> {
    while (!this.closed.aborted) {
      try {
        const connection = await this.stage.run.use(store);
        const stored = await knownHashes(connection, hashes);
        const others = hashes.filter((hash) => !stored.has(hash));
        return { stored, failures: await failuresOf(connection, others) };
      } catch (error) {
        if (!this.closed.aborted) await this.restarts.pause(error, this.closed);
      }
    }
    return undefined;
  }

  failed(failure: Failure): void {
    if (this.unsaved.length < MAX_UNSAVED) this.unsaved.push(failure);
  }

  /** Losing these only costs a second try, so a fault is a warning. */
  private async save(): Promise<void> {
    const failures = this.unsaved;
    this.unsaved = [];
    try {
      if (failures.length > 0) await storeFailures(await this.stage.run.use(store), failures);
    } catch (error) {
      this.stage.warn(`can't note ${failures.length} failed hashes in the store: ${causeOf(error)}`);
    }
  }
}
