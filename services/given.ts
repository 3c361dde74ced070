import { createHash } from 'node:crypto';
import type { Stage } from '../engine/stage.js';
import { openPosition, type Position } from './position.js';

interface Saved<Mark> {
  /** Digests of keys, the one met longest ago first. */
  given: string[];
  mark?: Mark | undefined;
}

/** 72 bits, so that two of a million keys are alike once in ten billion such sets. */
const digestOf = (key: string): string => createHash('sha256').update(key).digest('base64url').slice(0, 12);

/** What a source that polls has given, in this run and earlier ones. A key is saved only once its event is committed. */
export class Given<Mark> {
  /** Each digest, and whether it is committed. */
  private readonly keys: Map<string, boolean>;
  /** What else the source keeps, such as a page's version. Undefined in its first run. */
  mark: Mark | undefined;

  /** Without a position, it lasts for one run. */
  constructor(private readonly position?: Position<Saved<Mark>>) {
    this.keys = new Map(position?.value?.given.map((digest) => [digest, true]));
    this.mark = position?.value?.mark;
  }

  /** `subject` is what the source asks for. With another, it starts afresh. */
  static async open<Mark>(stage: Stage, subject: unknown): Promise<Given<Mark>> {
    return new Given(await openPosition<Saved<Mark>>(stage, `given-${digestOf(JSON.stringify(subject))}`));
  }

  has(key: string): boolean {
    return this.keys.has(digestOf(key));
  }

  /** Whether the key is new. Either way it now counts as the one met last. */
  meet(key: string): boolean {
    const digest = digestOf(key);
    const isCommitted = this.keys.get(digest);
    this.keys.delete(digest);
    this.keys.set(digest, isCommitted ?? false);
    return isCommitted === undefined;
  }

  commit(keys: readonly string[], mark?: Mark): void {
    for (const key of keys) this.keys.set(digestOf(key), true);
    this.mark = mark ?? this.mark;
    // The list is made when the file is written, which is once for many commits.
    const committed = (): string[] => [...this.keys].filter(([, isCommitted]) => isCommitted).map(([digest]) => digest);
    this.position?.save({
      mark: this.mark,
      get given() {
        return committed();
      },
    });
  }

  /** Forgets those met longest ago. */
  keepLast(count: number): void {
    for (const digest of this.keys.keys()) {
      if (this.keys.size <= count) return;
      this.keys.delete(digest);
    }
  }
}
