import { randomBytes } from 'node:crypto';
import { writeAddress, type Endpoint } from '../endpoint.js';
import { halfSipHash } from './tokens.js';

/** 16 MiB. With half a million nodes under embargo, one other node in 20 is taken for one of them. */
const SLOTS = 2 ** 22;

/**
 * When each node may next be sampled, in fixed memory. A node has two slots, each holding the latest time of all that
 * share it. So it may be left alone for too long, but is never asked too soon.
 */
export class Embargoes {
  /** Seconds since 1970. */
  private readonly until = new Uint32Array(SLOTS);
  private readonly keys = [randomBytes(8), randomBytes(8)];
  private readonly input = Buffer.alloc(4 + 16);

  impose(node: Endpoint, untilMs: number): void {
    for (const slot of this.slotsOf(node))
      this.until[slot] = Math.max(this.until[slot] ?? 0, Math.ceil(untilMs / 1000));
  }

  covers(node: Endpoint, now: number): boolean {
    return this.slotsOf(node).every((slot) => (this.until[slot] ?? 0) * 1000 > now);
  }

  private slotsOf({ address, port }: Endpoint): number[] {
    const length = writeAddress(this.input, this.input.writeInt32LE(port), address);
    return this.keys.map((key) => halfSipHash(key, this.input, length) & (SLOTS - 1));
  }
}
