import type { Clock } from '../../base/clock.js';

/** Lets waiters through as `take` allows. Lanes take turns, so a busy kind of work can't starve another. */
export class Turnstile<Lane> {
  private readonly lanes = new Map<Lane, Set<() => void>>();
  private cancelTimer: (() => void) | undefined;

  /** `take` uses up one pass and gives 0, or gives the milliseconds until there may be one. */
  constructor(
    private readonly clock: Clock,
    private readonly take: () => number,
  ) {}

  get waiting(): number {
    return [...this.lanes.values()].reduce((sum, lane) => sum + lane.size, 0);
  }

  /** Resolves with a pass, or without one as soon as `signal` aborts. Callers bound how many wait. */
  pass(lane: Lane, signal: AbortSignal): Promise<void> {
    if (signal.aborted) return Promise.resolve();
    return new Promise((resolve) => {
      const waiters = this.lanes.get(lane) ?? new Set();
      const leave = (): void => {
        signal.removeEventListener('abort', leave);
        waiters.delete(leave);
        if (waiters.size === 0) this.lanes.delete(lane);
        if (this.lanes.size === 0) this.stopTimer();
        resolve();
      };
      signal.addEventListener('abort', leave);
      this.lanes.set(lane, waiters.add(leave));
      if (!this.cancelTimer) this.admit();
    });
  }

  private admit(): void {
    this.stopTimer();
    // A lane that is put back goes to the end, and a Map's iteration meets it again there.
    for (const [lane, waiters] of this.lanes) {
      const wait = this.take();
      if (wait > 0) {
        this.cancelTimer = this.clock.after(Math.ceil(wait), () => this.admit());
        return;
      }
      const [leave] = waiters;
      leave?.();
      if (this.lanes.delete(lane)) this.lanes.set(lane, waiters);
    }
  }

  private stopTimer(): void {
    this.cancelTimer?.();
    this.cancelTimer = undefined;
  }
}
