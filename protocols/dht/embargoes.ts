import { hash, randomBytes } from 'node:crypto';
import { formatEndpoint, type Endpoint } from '../endpoint.js';

/** 16 MiB. With half a million nodes under embargo, one other node in 20 is taken for one of them. */
const SLOTS = 2 ** 22;
export const EMBARGO_KEY_BYTES = 16;
/** A node that names a longer interval is taken to mean this one. */
export const LONGEST_EMBARGO_MS = 7 * 86_400_000;

/**
 * When each node may next be sampled. A crawl meets millions within one interval, too many for a `Map`, so this works
 * like a Bloom filter: a node has two slots, each holding the latest time of all the nodes that share it. A node may
 * be left alone for too long, but is never asked too soon.
 */
export class Embargoes {
  /** Is told when a slot gets a later time, so that it can be saved. */
  onChange: ((slot: number, until: number) => void) | undefined;
  /** Seconds since 1970. */
  private readonly until = new Uint32Array(SLOTS);
  private readonly salt: string;

  /** The secret `key` keeps others from choosing a node's slots. */
  constructor(readonly key: Buffer = randomBytes(EMBARGO_KEY_BYTES)) {
    this.salt = key.toString('hex');
  }

  impose(node: Endpoint, untilMs: number): void {
    for (const slot of this.slotsOf(node)) this.extend(slot, Math.ceil(untilMs / 1000));
  }

  covers(node: Endpoint, now: number): boolean {
    return this.slotsOf(node).every((slot) => (this.until[slot] ?? 0) * 1000 > now);
  }

  /** `until` is in seconds since 1970. */
  extend(slot: number, until: number): void {
    if (until <= (this.until[slot] ?? Infinity)) return;
    this.until[slot] = until;
    this.onChange?.(slot, until);
  }

  /** Visits each slot whose time has not yet passed. */
  forEachInForce(now: number, visit: (slot: number, until: number) => void): void {
    for (let slot = 0; slot < SLOTS; slot++) {
      const until = this.until[slot] ?? 0;
      if (until * 1000 > now) visit(slot, until);
    }
  }

  private slotsOf(node: Endpoint): number[] {
    const digest = hash('sha256', this.salt + formatEndpoint(node), 'buffer');
    return [digest.readUInt32BE(0) % SLOTS, digest.readUInt32BE(4) % SLOTS];
  }
}
