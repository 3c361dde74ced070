/** Remembers a key for one to two periods after it was last set. Forgetting costs nothing for each key. */
export class RecentMap<Value> {
  private current = new Map<string, Value>();
  private previous = new Map<string, Value>();
  private startedAt = 0;

  /** `capacity` bounds the keys set within one period. */
  constructor(
    private readonly periodMs: number,
    private readonly capacity: number,
  ) {}

  get(key: string, now: number): Value | undefined {
    this.age(now);
    return this.current.get(key) ?? this.previous.get(key);
  }

  /** False if there is no room for it. */
  set(key: string, value: Value, now: number): boolean {
    this.age(now);
    if (this.current.size >= this.capacity && !this.current.has(key)) return false;
    this.current.set(key, value);
    return true;
  }

  private age(now: number): void {
    const elapsed = Math.abs(now - this.startedAt);
    if (elapsed < this.periodMs) return;
    this.previous = elapsed < 2 * this.periodMs ? this.current : new Map<string, Value>();
    this.current = new Map();
    this.startedAt = now;
  }
}
