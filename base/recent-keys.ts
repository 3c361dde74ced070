import Denque from 'denque';

interface Entry {
  key: string;
  time: number;
}

/** A time for each key, up to a capacity. Past it, the key set longest ago is forgotten. */
export class RecentKeys {
  private readonly entries = new Map<string, Entry>();
  /** Reading a Map from its front slows down with every deletion, so the order is kept apart. */
  private readonly order = new Denque<Entry>();

  constructor(private readonly capacity: number) {}

  get size(): number {
    return this.entries.size;
  }

  get(key: string): number | undefined {
    return this.entries.get(key)?.time;
  }

  /** A key that is already there keeps its place in the order. */
  set(key: string, time: number): void {
    const known = this.entries.get(key);
    if (known) return void (known.time = time);
    if (this.entries.size >= this.capacity) this.forgetOldest();
    const entry = { key, time };
    this.entries.set(key, entry);
    this.order.push(entry);
  }

  /** Forgets keys from the oldest on, for as long as `isStale` holds. */
  forgetWhile(isStale: (time: number) => boolean): void {
    for (let oldest = this.order.peekFront(); oldest && isStale(oldest.time); oldest = this.order.peekFront()) {
      this.forgetOldest();
    }
  }

  private forgetOldest(): void {
    const oldest = this.order.shift();
    if (oldest) this.entries.delete(oldest.key);
  }
}
