import Denque from 'denque';
import { RANKS, type Job, type Rank } from './job.js';

/** The part of all slots that may be in use when a live job starts, so that an announce always finds one soon. */
export const SHARES = { [RANKS.announce]: 1, [RANKS.sample]: 9 / 10, [RANKS.get_peers]: 1 / 10 };
const BEST_FIRST = Object.values(RANKS);

/** How many jobs may run at once: in all, and of those that will walk the DHT. */
export interface Slots {
  all: number;
  walking: number;
}

type LinesByRank = Record<Rank, Denque<Job>>;
const emptyLines = (): LinesByRank => ({ 0: new Denque(), 1: new Denque(), 2: new Denque() });

/**
 * Jobs that wait for a free slot. Those whose source waits go first, oldest first, and are bounded by its window. Live ones
 * go newest first, since their peers are the likeliest to be still there.
 */
export class JobQueue {
  private readonly held = emptyLines();
  private readonly live = emptyLines();
  /** Where each job waits. A job that has moved or left stays in its old line, and is skipped there. */
  private readonly waiting = new Map<Job, Denque<Job>>();
  private readonly running = new Set<Job>();
  private readonly walking = new Set<Job>();

  constructor(
    private readonly capacity: number,
    private readonly slots: () => Slots,
  ) {}

  /** From 0 to 1. Bare hashes don't count, since they give way to anything else. */
  get fullness(): number {
    return Math.min(1, (2 * (this.live[RANKS.announce].length + this.live[RANKS.sample].length)) / this.capacity);
  }

  /** Adds a job, or moves it to where it now belongs. Gives the job that a full queue has evicted, if any. */
  add(job: Job): Job | undefined {
    const line = (job.held.sourceWaits ? this.held : this.live)[job.rank];
    if (this.running.has(job) || this.waiting.get(job) === line) return undefined;
    line.push(job);
    this.waiting.set(job, line);
    if (this.live[0].length + this.live[1].length + this.live[2].length <= this.capacity) return undefined;
    const worst = this.live[BEST_FIRST.findLast((rank) => this.live[rank].length > 0) ?? RANKS.announce];
    const oldest = worst.shift();
    return oldest && this.waiting.get(oldest) === worst ? oldest : undefined;
  }

  /** Gives a slot to the best job that waits, if one is free. */
  next(): Job | undefined {
    const job = this.best(this.slots());
    if (!job) return undefined;
    this.waiting.delete(job);
    this.running.add(job);
    if (job.needsEveryWay) this.walking.add(job);
    return job;
  }

  /** Frees the job's slot, or ends its wait for one. */
  remove(job: Job): void {
    for (const jobs of [this.waiting, this.running, this.walking]) jobs.delete(job);
  }

  private best({ all, walking }: Slots): Job | undefined {
    if (this.running.size >= all) return undefined;
    for (const rank of BEST_FIRST) {
      const line = this.held[rank];
      for (let job = line.peekFront(); job; job = line.peekFront()) {
        const isThere = this.waiting.get(job) === line;
        if (isThere && job.needsEveryWay && this.walking.size >= walking) break;
        line.shift();
        if (isThere) return job;
      }
    }
    for (const rank of BEST_FIRST) {
      if (this.running.size >= all * SHARES[rank]) break;
      const line = this.live[rank];
      for (let job = line.pop(); job; job = line.pop()) if (this.waiting.get(job) === line) return job;
    }
    return undefined;
  }
}
