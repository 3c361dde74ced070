import { isDeepStrictEqual } from 'node:util';

const MAX_ROWS = 2_000_000;

interface Entry {
  line: number;
  values: unknown[];
}

/** A key is found as it is spelt, or else in any letter case if that leaves no doubt: LT and lt are different clients. */
export class Entries {
  private readonly exact = new Map<string, Entry>();
  /** For the keys that are not in lower case. Null where two of them differ. */
  private readonly folded = new Map<string, Entry | null>();

  /** Gives an earlier entry that disagrees with this one. */
  add(key: string, entry: Entry): Entry | undefined {
    const earlier = this.exact.get(key);
    if (earlier) return agree(earlier, entry) ? undefined : earlier;
    if (this.exact.set(key, entry).size > MAX_ROWS) throw new Error(`it has more than ${MAX_ROWS} rows`);
    const lower = key.toLowerCase();
    const alike = this.folded.get(lower);
    if (lower !== key) this.folded.set(lower, alike === undefined || (alike && agree(alike, entry)) ? entry : null);
    return undefined;
  }

  find(key: string): Entry | undefined {
    const exact = this.exact.get(key);
    if (exact) return exact;
    const lower = key.toLowerCase();
    const [one, other] = [this.exact.get(lower), this.folded.get(lower)];
    return other === null || (one && other && !agree(one, other)) ? undefined : (one ?? other);
  }
}

const agree = (a: Entry, b: Entry): boolean => isDeepStrictEqual(a.values, b.values);

export function keyOf(parts: readonly unknown[]): string | undefined {
  const texts = parts.map((part) => (part === undefined || typeof part === 'object' ? '' : `${part as string}`.trim()));
  return texts.some(Boolean) ? texts.join('\0').normalize() : undefined;
}
