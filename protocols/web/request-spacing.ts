import { sleep, type Clock } from '../../base/clock.js';

/** Spaces the requests to one site, whichever of its hosts they go to. */
export class RequestSpacing {
  private lastActivity = -Infinity;
  private lastInterval = 0;
  private pausedUntil = 0;
  private line: Promise<void> = Promise.resolve();

  constructor(
    private readonly clock: Clock,
    private readonly signal: AbortSignal,
  ) {}

  /** Resolves, in the order of the calls, when a request may start with `interval` milliseconds of quiet on both sides. */
  turn(interval: number): Promise<void> {
    return (this.line = this.line.then(async () => {
      while (!this.signal.aborted) {
        const wait =
          Math.max(this.lastActivity + Math.max(interval, this.lastInterval), this.pausedUntil) - this.clock.now();
        if (wait <= 0) break;
        await sleep(this.clock, wait, this.signal);
      }
      this.lastInterval = interval;
      this.noteActivity();
    }));
  }

  /** Call it when a request ends: a slow server gets its full rest too. */
  noteActivity(): void {
    this.lastActivity = this.clock.now();
  }

  pause(ms: number): void {
    this.pausedUntil = Math.max(this.pausedUntil, this.clock.now() + ms);
  }
}
