import type { Clock } from '../../base/clock.js';

const SECONDS = 60;

/** Counts what has happened within the last minute. */
export class LastMinute {
  private readonly counts = new Map<number, number>();

  constructor(private readonly clock: Clock) {}

  get count(): number {
    this.forget(this.second());
    return [...this.counts.values()].reduce((sum, count) => sum + count, 0);
  }

  add(): void {
    const second = this.second();
    if (!this.counts.has(second)) this.forget(second);
    this.counts.set(second, (this.counts.get(second) ?? 0) + 1);
  }

  private forget(now: number): void {
    for (const second of this.counts.keys()) if (Math.abs(now - second) >= SECONDS) this.counts.delete(second);
  }

  private second(): number {
    return Math.floor(this.clock.now() / 1000);
  }
}
