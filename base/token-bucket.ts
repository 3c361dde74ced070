import { RecentKeys } from './recent-keys.js';

export interface BucketBounds {
  /** How many buckets are tracked. Past it, the oldest starts full again. */
  keys?: number;
  /** The furthest that takers ever run ahead of the rate. Far more debt than that means that the clock was set back. */
  mostAheadMs?: number;
}

/** A token bucket for each key, kept as one number: the time at which it will be full again. Times are in ms. */
export class TokenBuckets {
  /** The time that one token takes to come back. */
  readonly intervalMs: number;
  private readonly fullAt: RecentKeys<number>;
  /** Times count from the first, since a double that holds a date is too coarse for short intervals. */
  private origin: number | undefined;

  /** A rate of 0 is no limit. */
  constructor(
    readonly perSecond: number,
    { keys = 1, mostAheadMs = Infinity }: BucketBounds = {},
  ) {
    this.intervalMs = perSecond && 1000 / perSecond;
    this.fullAt = new RecentKeys(keys, mostAheadMs + this.intervalMs);
  }

  /** How long the next token is away, if takers may run `aheadMs` ahead of the rate. That allowance is the burst. */
  delay(time: number, aheadMs: number, key = ''): number {
    if (this.intervalMs === 0) return 0;
    const now = time - (this.origin ??= time);
    return Math.max((this.fullAt.get(key, now) ?? now) - now - aheadMs, 0);
  }

  /** Whether taking for this key would make no other bucket's debt forgotten. */
  hasCapacityFor(key: string): boolean {
    return this.fullAt.hasCapacityFor(key);
  }

  /** Takes a token, even one that has yet to come. */
  take(time: number, key = ''): void {
    if (this.intervalMs === 0) return;
    const now = time - (this.origin ??= time);
    const fullAt = (this.fullAt.get(key, now) ?? now) + this.intervalMs;
    this.fullAt.set(key, fullAt, now, fullAt);
  }

  refill(time: number, key = ''): void {
    const now = time - (this.origin ??= time);
    this.fullAt.set(key, now, now, now);
  }
}
