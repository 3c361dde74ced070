import { compactEndpoint, type Endpoint } from '../endpoint.js';
import { HASH_BYTES } from '../krpc.js';
import { hostKey, type Contact } from './contact.js';
import { compareDistance, differAt, ID_BITS, sharedBits } from './node-id.js';

export const K = 8;
export const GOOD_FOR_MS = 15 * 60_000;
const FAILURES_UNTIL_BAD = 2;

export interface Entry extends Contact {
  /** The ID and the endpoint, as an answer carries them. */
  compact: Buffer;
  host: string;
  /** When it last replied, or queried after having replied. 0 for one that is only remembered from an earlier run. */
  seenAt: number;
  /** Queries in a row that it left unanswered. */
  failures: number;
}

export type Standing = 'good' | 'questionable' | 'bad';

export function standingOf({ seenAt, failures }: Entry, now: number): Standing {
  if (failures >= FAILURES_UNTIL_BAD) return 'bad';
  return seenAt > 0 && now - seenAt < GOOD_FOR_MS ? 'good' : 'questionable';
}

/** BEP 5's k-buckets. Bucket i holds the nodes that share exactly i leading bits with `id`; the last holds the rest. */
export class RoutingTable {
  private readonly buckets: Entry[][] = [[]];
  private readonly hosts = new Map<string, Entry>();

  constructor(readonly id: Buffer) {}

  entries(): Entry[] {
    return this.buckets.flat();
  }

  /** Notes a reply. A bad node stays until there is one to replace it, so a table outlives a lost connection. */
  add(contact: Contact, seenAt: number, host = hostKey(contact)): void {
    const known = this.hosts.get(host);
    if (known?.port === contact.port && sharedBits(known.id, contact.id) === ID_BITS) {
      known.seenAt = seenAt;
      known.failures = 0;
      return;
    }
    // A node that came back with a new ID, or a dead one whose host now runs another.
    if (known && (known.port === contact.port || isBad(known))) this.remove(known);
    if (this.hosts.has(host) || !this.wouldAdd(contact.id)) return;
    while (this.bucketOf(contact.id) === this.buckets.at(-1) && this.bucketOf(contact.id).length === K) this.split();
    const bucket = this.bucketOf(contact.id);
    const bad = bucket.length === K ? bucket.find(isBad) : undefined;
    if (bad) this.remove(bad);
    const compact = Buffer.alloc(HASH_BYTES + compactEndpoint(contact).length);
    compactEndpoint(contact).copy(compact, contact.id.copy(compact));
    const { address, port } = contact;
    const entry = { id: compact.subarray(0, HASH_BYTES), address, port, compact, host, seenAt, failures: 0 };
    bucket.push(entry);
    this.hosts.set(host, entry);
  }

  /** Whether a node with this ID is missing and would be taken. */
  wouldAdd(id: Buffer): boolean {
    const depth = sharedBits(this.id, id);
    let rivals = 0;
    for (const entry of this.bucketOf(id)) {
      if (sharedBits(entry.id, id) === ID_BITS) return false;
      if (!isBad(entry) && sharedBits(this.id, entry.id) === depth) rivals++;
    }
    return rivals < K && depth < ID_BITS;
  }

  /** Notes a query, which keeps a node good once it has replied. */
  touch(id: Buffer, { address, port }: Endpoint, now: number): void {
    for (const entry of this.bucketOf(id)) {
      if (entry.port !== port || entry.address !== address || entry.seenAt === 0) continue;
      if (sharedBits(entry.id, id) === ID_BITS) entry.seenAt = now;
    }
  }

  fail({ port }: Endpoint, host: string): void {
    const entry = this.hosts.get(host);
    if (entry?.port === port) entry.failures++;
  }

  /** The K entries nearest to `target` that are no worse than `worst`, in no particular order. */
  closest(target: Buffer, now: number, worst: Standing = 'good'): Entry[] {
    const found: Entry[] = [];
    const take = (index: number): void => {
      const start = found.length;
      for (const entry of this.buckets[index] ?? []) {
        const standing = standingOf(entry, now);
        if (standing === 'good' || standing === worst || worst === 'bad') found.push(entry);
      }
      while (found.length > K) dropFarthest(found, start, target);
    };
    // A bucket is nearer than all deeper ones if the target leaves our ID at its bit, and else farther than all.
    const last = this.buckets.length - 1;
    for (let bit = 0; bit < last && found.length < K; bit++) if (differAt(this.id, target, bit)) take(bit);
    if (found.length < K) take(last);
    for (let bit = last - 1; bit >= 0 && found.length < K; bit--) if (!differAt(this.id, target, bit)) take(bit);
    return found;
  }

  private bucketOf(id: Buffer): Entry[] {
    return this.buckets[Math.min(sharedBits(this.id, id), this.buckets.length - 1)] ?? [];
  }

  private split(): void {
    const entries = this.buckets.pop() ?? [];
    const stays = (entry: Entry): boolean => sharedBits(this.id, entry.id) === this.buckets.length;
    this.buckets.push(
      entries.filter(stays),
      entries.filter((entry) => !stays(entry)),
    );
  }

  private remove(entry: Entry): void {
    const bucket = this.bucketOf(entry.id);
    bucket.splice(bucket.indexOf(entry), 1);
    this.hosts.delete(entry.host);
  }
}

function isBad(entry: Entry): boolean {
  return entry.failures >= FAILURES_UNTIL_BAD;
}

function dropFarthest(entries: Entry[], start: number, target: Buffer): void {
  let farthest = entries.pop() as Entry;
  for (let i = start; i < entries.length; i++) {
    const entry = entries[i] as Entry;
    if (compareDistance(target, entry.id, farthest.id) < 0) continue;
    entries[i] = farthest;
    farthest = entry;
  }
}
