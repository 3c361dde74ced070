import { causeOf, WeirError } from '../../engine/errors.js';
import type { Stage } from '../../engine/stage.js';
import { sleep } from '../../protocols/clock.js';
import { store } from '../../services/store.js';
import { knownHashes } from '../../store/known-torrents.js';

/** A query costs milliseconds whatever its size, so a trickle of hashes is gathered for this long. */
const GATHER_MS = 200;
const WORTH_A_QUERY = 500;

/** Asks the store which torrents it has. */
export class StoredTorrents {
  private lastAsked = -Infinity;
  private isFailing = false;

  constructor(private readonly stage: Stage) {}

  /** Resolves when a query about `count` hashes is due. */
  async gather(count: number, signal: AbortSignal): Promise<void> {
    const { clock } = this.stage.run;
    const wait = this.lastAsked + GATHER_MS - clock.now();
    if (count < WORTH_A_QUERY && wait > 0) await sleep(clock, Math.min(wait, GATHER_MS), signal);
    this.lastAsked = clock.now();
  }

  async among(hashes: readonly string[]): Promise<Set<string>> {
    try {
      const known = await knownHashes(await this.stage.run.use(store), hashes);
      this.isFailing = false;
      return known;
    } catch (error) {
      if (error instanceof WeirError) throw error;
      // Storing a torrent twice does no harm, so the work goes on.
      if (!this.isFailing && !this.stage.run.stopped.aborted) {
        this.stage.warn(`can't ask the store what it has, so some torrents are fetched again: ${causeOf(error)}`);
      }
      this.isFailing = true;
      return new Set();
    }
  }
}
