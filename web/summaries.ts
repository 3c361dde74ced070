import type { Connection } from '../store/connection.js';

/** An answer is kept this many times as long as it took, so a small store is always fresh and a large one stays idle. */
const KEEP_FACTOR = 30;
const QUICK_MS = 250;
const LONGEST_KEEP_MS = 300_000;

/** Shares answers that read whole tables among all visitors. Keys are fixed names, never input. */
export class Summaries {
  private readonly kept = new Map<string, Promise<unknown>>();

  constructor(private readonly connection: Connection) {}

  get<Value>(key: string, compute: (connection: Connection) => Promise<Value>): Promise<Value> {
    const known = this.kept.get(key) as Promise<Value> | undefined;
    if (known) return known;
    const started = performance.now();
    const answer = compute(this.connection);
    const forget = (): void => void this.kept.delete(key);
    this.kept.set(key, answer);
    answer.then(() => {
      const took = performance.now() - started;
      if (took < QUICK_MS) forget();
      else setTimeout(forget, Math.min(took * KEEP_FACTOR, LONGEST_KEEP_MS)).unref();
    }, forget);
    return answer;
  }
}
