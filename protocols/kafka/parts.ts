import { hash } from 'node:crypto';

/** `id index count`. The id is a hash of the whole value, so a second try completes what a first left unfinished. */
export const PART_HEADER = 'weir-part';
/** Several times the JSON of the largest torrents known. */
export const MAX_VALUE_BYTES = 256 * 2 ** 20;
const MAX_HELD_BYTES = 2 * MAX_VALUE_BYTES;
const MAX_UNFINISHED = 10_000;
const MAX_PARTS = 2 ** 16;
/** A value is given up only when its partition has moved on by both, since producers' clocks may differ. */
const PATIENCE = { milliseconds: 600_000, messages: 1000 };

export interface Part {
  value: Buffer;
  header: string;
}

export function cutIntoParts(whole: Buffer, partBytes: number): Part[] {
  const id = digestOf(whole);
  const count = Math.ceil(whole.length / partBytes);
  return Array.from({ length: count }, (_, index) => ({
    value: whole.subarray(index * partBytes, (index + 1) * partBytes),
    header: `${id} ${index} ${count}`,
  }));
}

const digestOf = (whole: Buffer): string => hash('sha1', whole);

export interface Place {
  partition: number;
  offset: number;
  timestamp: number;
}

interface Unfinished {
  first: Place;
  last: Place;
  parts: Map<number, Buffer>;
  bytes: number;
}

/** Puts values together again. Parts of several values may alternate on a partition, and any may come twice. */
export class Assembler {
  private readonly unfinished = new Map<string, Unfinished>();
  private bytes = 0;

  constructor(private readonly onGivenUp: (first: Place) => void) {}

  /** Gives the whole value with its last part. Throws if the parts make no sense. */
  add({ value, header }: Part, place: Place): Buffer | undefined {
    const [, id, indexText, countText] = /^([0-9a-f]{40}) (\d+) (\d+)$/.exec(header) ?? [];
    const [index, count] = [Number(indexText), Number(countText)];
    if (!(index < count && count <= MAX_PARTS)) throw new Error(`its ${PART_HEADER} header is not "id index count"`);
    const key = `${place.partition} ${id} ${count}`;
    // Without its first part, this is the tail of a value that lies before where reading began.
    if (index > 0 && !this.unfinished.has(key)) return undefined;
    const entry = this.unfinished.get(key) ?? { first: place, last: place, parts: new Map<number, Buffer>(), bytes: 0 };
    this.unfinished.set(key, entry);
    entry.last = place;
    if (entry.parts.has(index)) return undefined;
    // A copy, since a view would keep the whole fetch in memory.
    entry.parts.set(index, Buffer.from(value));
    entry.bytes += value.length;
    this.bytes += value.length;
    if (entry.parts.size < count) {
      this.giveUp(() => this.bytes > MAX_HELD_BYTES || this.unfinished.size > MAX_UNFINISHED, true);
      return undefined;
    }
    this.forget(key, entry);
    const whole = Buffer.concat([...entry.parts].sort(([a], [b]) => a - b).map(([, part]) => part));
    if (digestOf(whole) !== id) throw new Error("its parts don't add up to the value that they name");
    return whole;
  }

  /** Where a reader would have to start again after `place`, so as to miss no part. */
  resumeOffset(place: Place): number {
    const { partition, offset, timestamp } = place;
    this.giveUp(
      ({ last }) =>
        last.partition === partition &&
        offset - last.offset > PATIENCE.messages &&
        timestamp - last.timestamp > PATIENCE.milliseconds,
    );
    for (const { first } of this.unfinished.values()) if (first.partition === partition) return first.offset;
    return offset + 1;
  }

  private giveUp(isDue: (entry: Unfinished) => boolean, oldestOnly = false): void {
    for (const [key, entry] of this.unfinished) {
      if (isDue(entry)) {
        this.forget(key, entry);
        this.onGivenUp(entry.first);
      } else if (oldestOnly) return;
    }
  }

  private forget(key: string, entry: Unfinished): void {
    this.unfinished.delete(key);
    this.bytes -= entry.bytes;
  }
}
