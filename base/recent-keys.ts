import Denque from 'denque';

interface Entry<Value> {
  key: string;
  value: Value;
  until: number;
  /** What `until` was when the entry took its place in the order. */
  queuedUntil: number;
}

/** A value for each key, each until a time of its own. Past the capacity, the oldest key is forgotten. */
export class RecentKeys<Value> {
  private readonly entries = new Map<string, Entry<Value>>();
  /** Reading a Map from its front slows down with every deletion, so the order is kept apart. */
  private readonly order = new Denque<Entry<Value>>();

  /** A key with over twice `longestLife` left dates from before the clock was set back, and is forgotten. */
  constructor(
    private readonly capacity: number,
    private readonly longestLife = Infinity,
  ) {}

  get size(): number {
    return this.entries.size;
  }

  get(key: string, now: number): Value | undefined {
    this.forgetExpired(now);
    const entry = this.entries.get(key);
    return entry && this.lasts(entry.until, now) ? entry.value : undefined;
  }

  /** Whether setting the key would push no other out. */
  hasCapacityFor(key: string): boolean {
    return this.order.length < this.capacity || this.entries.has(key);
  }

  set(key: string, value: Value, now: number, until = now + this.longestLife): void {
    this.forgetExpired(now);
    const known = this.entries.get(key);
    if (known) {
      known.value = value;
      known.until = until;
      return;
    }
    const oldest = this.order.length >= this.capacity ? this.order.shift() : undefined;
    if (oldest) this.entries.delete(oldest.key);
    const entry = { key, value, until, queuedUntil: until };
    this.entries.set(key, entry);
    this.order.push(entry);
  }

  private forgetExpired(now: number): void {
    const { order } = this;
    for (let first = order.peekFront(); first; first = order.peekFront()) {
      if (this.lasts(first.queuedUntil, now)) return;
      order.shift();
      if (this.lasts(first.until, now)) {
        // A key that is set again and again goes to the back, or it would shield all those behind it.
        first.queuedUntil = first.until;
        order.push(first);
      } else {
        this.entries.delete(first.key);
      }
    }
  }

  private lasts(until: number, now: number): boolean {
    return until > now && until - now <= 2 * this.longestLife;
  }
}
