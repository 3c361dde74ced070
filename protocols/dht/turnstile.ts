import type { Clock } from '../../base/clock.js';

/** Uses up what one pass costs and gives 0, or gives the milliseconds until that may be possible. */
export type Toll = () => number;

interface Waiter {
  pay: Toll;
  leave(): void;
}

/** A fair queue in front of a rate limit: lets waiters through as they can pay. Lanes take turns, so a busy kind of work can't starve another. */
export class Turnstile<Lane> {
  private readonly lanes = new Map<Lane, Set<Waiter>>();
  private cancelTimer: (() => void) | undefined;

  constructor(private readonly clock: Clock) {}

  get waiting(): number {
    return [...this.lanes.values()].reduce((sum, lane) => sum + lane.size, 0);
  }

  /** Resolves once `pay` has given 0, or without that as soon as `signal` aborts. Callers bound how many wait. */
  pass(lane: Lane, signal: AbortSignal, pay: Toll): Promise<void> {
    if (signal.aborted || (this.lanes.size === 0 && pay() === 0)) return Promise.resolve();
    return new Promise((resolve) => {
      const waiters = this.lanes.get(lane) ?? new Set();
      const leave = (): void => {
        signal.removeEventListener('abort', leave);
        waiters.delete(waiter);
        if (waiters.size === 0) this.lanes.delete(lane);
        if (this.lanes.size === 0) this.stopTimer();
        resolve();
      };
      const waiter = { pay, leave };
      signal.addEventListener('abort', leave);
      this.lanes.set(lane, waiters.add(waiter));
      if (!this.cancelTimer) this.admit();
    });
  }

  private admit(): void {
    this.stopTimer();
    // A lane that is put back goes to the end, and a Map's iteration meets it again there.
    for (const [lane, waiters] of this.lanes) {
      const [first] = waiters;
      const wait = first?.pay() ?? 0;
      if (wait > 0) {
        this.cancelTimer = this.clock.after(Math.ceil(wait), () => this.admit());
        return;
      }
      first?.leave();
      if (this.lanes.delete(lane)) this.lanes.set(lane, waiters);
    }
  }

  private stopTimer(): void {
    this.cancelTimer?.();
    this.cancelTimer = undefined;
  }
}
