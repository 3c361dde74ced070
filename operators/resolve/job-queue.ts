import Denque from 'denque';
import { RANKS, type Job, type Rank } from './job.js';

/** The part of all places that may be in use when a live job starts, so that an announce always finds one soon. */
const SHARES = { [RANKS.announce]: 1, [RANKS.sample]: 1 / 2, [RANKS.get_peers]: 1 / 10 };
const BEST_FIRST = Object.values(RANKS);

type Lanes = Record<Rank, Denque<Job>>;
const lanes = (): Lanes => ({ 0: new Denque(), 1: new Denque(), 2: new Denque() });

/**
 * Jobs that wait for a place. Those whose source waits go first, oldest first, and are bounded by its window. Live ones
 * go newest first, since their peers are the likeliest to be still there.
 */
export class JobQueue {
  private readonly held = lanes();
  private readonly live = lanes();

  constructor(
    private readonly capacity: number,
    private readonly concurrency: number,
  ) {}

  /** From 0 to 1. Bare hashes don't count, since they give way to anything else. */
  get fullness(): number {
    return Math.min(1, (2 * (this.live[RANKS.announce].length + this.live[RANKS.sample].length)) / this.capacity);
  }

  /** Adds a job, or moves it up; its old entry is skipped later. Gives the job that had to make room, if any. */
  add(job: Job): Job | undefined {
    this.laneOf(job).push(job);
    if (this.live[0].length + this.live[1].length + this.live[2].length <= this.capacity) return undefined;
    const worst = this.live[BEST_FIRST.findLast((rank) => this.live[rank].length > 0) ?? RANKS.announce];
    const oldest = worst.shift();
    return oldest && this.waitsIn(oldest, worst) ? oldest : undefined;
  }

  /** The job to start while `running` others run. */
  next(running: number): Job | undefined {
    if (running >= this.concurrency) return undefined;
    for (const rank of BEST_FIRST) {
      const lane = this.held[rank];
      for (let job = lane.shift(); job; job = lane.shift()) if (this.waitsIn(job, lane)) return job;
    }
    for (const rank of BEST_FIRST) {
      if (running >= this.concurrency * SHARES[rank]) break;
      const lane = this.live[rank];
      for (let job = lane.pop(); job; job = lane.pop()) if (this.waitsIn(job, lane)) return job;
    }
    return undefined;
  }

  laneOf(job: Job): Denque<Job> {
    return (job.held.sourceWaits ? this.held : this.live)[job.rank];
  }

  private waitsIn(job: Job, lane: Denque<Job>): boolean {
    return job.state === 'queued' && this.laneOf(job) === lane;
  }
}
