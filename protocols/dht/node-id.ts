import { randomBytes } from 'node:crypto';
import { HASH_BYTES } from '../krpc.js';

export const ID_BITS = HASH_BYTES * 8;
/** A neighbour ID takes this many bytes from the asker's. The rest is the node's own, so it can tell itself. */
const NEIGHBOUR_BYTES = 10;

export function randomId(): Buffer {
  return randomBytes(HASH_BYTES);
}

/** Negative when `a` is nearer to `target` than `b` is, by XOR. */
export function compareDistance(target: Buffer, a: Buffer, b: Buffer): number {
  for (let i = 0; i < HASH_BYTES; i++) {
    const byte = target[i] ?? 0;
    const difference = ((a[i] ?? 0) ^ byte) - ((b[i] ?? 0) ^ byte);
    if (difference !== 0) return difference;
  }
  return 0;
}

/** How many leading bits two IDs have in common. */
export function sharedBits(a: Buffer, b: Buffer): number {
  for (let i = 0; i < HASH_BYTES; i++) {
    const difference = (a[i] ?? 0) ^ (b[i] ?? 0);
    if (difference !== 0) return i * 8 + Math.clz32(difference) - 24;
  }
  return ID_BITS;
}

export function differAt(a: Buffer, b: Buffer, bit: number): boolean {
  return (((a[bit >> 3] ?? 0) ^ (b[bit >> 3] ?? 0)) & (0x80 >> (bit & 7))) !== 0;
}

/** A random ID that starts with the first `bits` (under 32) of `id`. */
export function randomIdNear(id: Buffer, bits: number): Buffer {
  const near = randomId();
  const free = 0xffffffff >>> bits;
  near.writeInt32BE((id.readInt32BE(0) & ~free) | (near.readInt32BE(0) & free));
  return near;
}

/** Random IDs at equal steps through the key space. */
export function spreadIds(count: number): Buffer[] {
  const offset = Math.random();
  return Array.from({ length: count }, (_, index) => {
    const id = randomId();
    id.writeUInt32BE(Math.floor(((index + offset) / count) * 2 ** 32));
    return id;
  });
}

export function neighbourId(own: Buffer, asker: Buffer): Buffer {
  const id = Buffer.from(own);
  asker.copy(id, 0, 0, NEIGHBOUR_BYTES);
  return id;
}

/** 48 bits that every form of one node's ID has in common: neighbour IDs and BEP 42 leave them alone. */
export function fingerprintOf(id: Buffer): number {
  return id.readUIntBE(HASH_BYTES - 7, 6);
}
