import { every, sleep } from '../../base/clock.js';
import { causeOf } from '../../base/errors.js';
import { Restarts } from '../../engine/restarts.js';
import type { Stage } from '../../engine/stage.js';
import { store } from '../../services/store.js';
import type { Connection } from '../../store/connection/connection.js';
import { asResolved, firstStored, type FirstStored } from '../../store/torrents/as-resolved.js';
import { failuresOf, storeFailures, type Failure } from '../../store/torrents/failures.js';
import { knownHashes } from '../../store/torrents/known.js';
import type { Job } from './job.js';

/** A query costs milliseconds whatever its size, so a trickle of hashes is gathered for this long. */
const GATHER_MS = 1000;
const WORTH_A_QUERY = 2000;
const SAVE_EVERY_MS = 20_000;
/** Past this, failures are remembered in memory alone. */
const MAX_UNSAVED = 100_000;

export interface Outcomes {
  stored: Set<string>;
  /** Only for the stored hashes whose events may come again. */
  first: Map<string, FirstStored>;
  failures: Failure[];
}

const hashesOf = (jobs: readonly Job[]): string[] => jobs.map(({ infohash }) => infohash);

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

  of(jobs: readonly Job[]): Promise<Outcomes | undefined> {
    return this.ask(async (connection) => {
      const stored = await knownHashes(connection, hashesOf(jobs));
      const first = await firstStored(connection, hashesOf(jobs.filter((job) => job.lane && stored.has(job.infohash))));
      const failures = await failuresOf(connection, hashesOf(jobs.filter((job) => !stored.has(job.infohash))));
      return { stored, first, failures };
    });
  }

  /** Gives each job its torrent from the store, so that no peer is asked for it twice. */
  async supply(jobs: readonly Job[], { first }: Outcomes): Promise<void> {
    const hashes = jobs.flatMap(({ infohash }) => first.get(infohash)?.infohash ?? []);
    const torrents = await this.ask((connection) => asResolved(connection, hashes, this.closed));
    const byHash = new Map(torrents?.map((details) => [details.infohash, details]));
    for (const job of jobs) {
      const stored = first.get(job.infohash);
      const details = stored && byHash.get(stored.infohash);
      if (details) job.given = { type: 'torrent', time: stored.time, ...details };
    }
  }

  failed(failure: Failure): void {
    if (this.unsaved.length < MAX_UNSAVED) this.unsaved.push(failure);
  }

  /** Waits out a store that is away: without it, all that it has would be fetched again. */
  private async ask<Answer>(query: (connection: Connection) => Promise<Answer>): Promise<Answer | undefined> {
    while (!this.closed.aborted) {
      try {
        return await query(await this.stage.run.use(store));
      } catch (error) {
        if (!this.closed.aborted) await this.restarts.pause(error, this.closed);
      }
    }
    return undefined;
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
