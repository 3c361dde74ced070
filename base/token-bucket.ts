/** Where buckets are kept. A Map, `RecentKeys` and `RecentMap` all fit; `set` gives false if it has no room. */
export interface BucketStore {
  get(key: string, now: number): number | undefined;
  set(key: string, fullAt: number, now: number): unknown;
}

/** A token bucket for each key, kept as one number: the time at which it will be full again. Times are in ms. */
export class TokenBuckets {
  /** The time that one token takes to come back. */
  readonly intervalMs: number;

  /** A rate of 0 is no limit. */
  constructor(
    perSecond: number,
    private readonly fullAt: BucketStore = new Map<string, number>(),
  ) {
    this.intervalMs = perSecond && 1000 / perSecond;
  }

  /** How long the next token is away, if takers may run `aheadMs` ahead of the rate. That allowance is the burst. */
  delay(now: number, aheadMs: number, key = ''): number {
    if (this.intervalMs === 0) return 0;
    return Math.max((this.fullAt.get(key, now) ?? now) - now - aheadMs, 0);
  }

  /** Takes a token, even one that has yet to come. False if there is no room to note it. */
  take(now: number, key = ''): boolean {
    if (this.intervalMs === 0) return true;
    return this.fullAt.set(key, Math.max(this.fullAt.get(key, now) ?? now, now) + this.intervalMs, now) !== false;
  }

  /** Fills the bucket, for when time has jumped back. */
  refill(now: number, key = ''): void {
    this.fullAt.set(key, now, now);
  }
}
