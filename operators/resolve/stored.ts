import { Restarts } from '../../engine/restarts.js';
import type { Stage } from '../../engine/stage.js';
import { sleep } from '../../base/clock.js';
import { store } from '../../services/store.js';
import { knownHashes } from '../../store/known-torrents.js';

/** A query costs milliseconds whatever its size, so a trickle of hashes is gathered for this long. */
const GATHER_MS = 200;
const WORTH_A_QUERY = 500;

/** Asks the store which torrents it has. */
export class StoredTorrents {
  private lastAsked = -Infinity;
  private readonly restarts: Restarts;

  constructor(private readonly stage: Stage) {
    this.restarts = new Restarts(stage);
  }

  /** Resolves when a query about `count` hashes is due. */
  async gather(count: number, signal: AbortSignal): Promise<void> {
    const { clock } = this.stage.run;
    const wait = this.lastAsked + GATHER_MS - clock.now();
    if (count < WORTH_A_QUERY && wait > 0) await sleep(clock, Math.min(wait, GATHER_MS), signal);
    this.lastAsked = clock.now();
  }

  /** Waits out a store that is away: without it, all that it has would be fetched again. */
  async among(hashes: readonly string[], signal: AbortSignal): Promise<Set<string>> {
    while (!signal.aborted) {
      try {
        return await knownHashes(await this.stage.run.use(store), hashes);
      } catch (error) {
        if (!signal.aborted) await this.restarts.pause(error, signal);
      }
    }
    return new Set();
  }
}
