import { randomBytes } from 'node:crypto';
import { writeAddress } from '../endpoint.js';

export const TOKEN_BYTES = 4;
/** A token is accepted in the period that it was given in and in the next. */
const PERIOD_MS = 5 * 60_000;

/** Proof that an announcer can receive at its address: a keyed hash of that address and of the time's period. */
export class Tokens {
  private readonly key = randomBytes(8);
  private readonly input = Buffer.alloc(4 + 16);

  issue(address: string, now: number): number {
    this.input.writeInt32LE(Math.floor(now / PERIOD_MS));
    return halfSipHash(this.key, this.input, writeAddress(this.input, 4, address));
  }

  accepts(token: Buffer | undefined, address: string, now: number): boolean {
    if (token?.length !== TOKEN_BYTES) return false;
    const given = token.readInt32BE();
    return given === this.issue(address, now) || given === this.issue(address, now - PERIOD_MS);
  }
}

/** HalfSipHash-2-4 of whole 4-byte words. An HMAC would cost as much as all the rest of an answer. */
export function halfSipHash(key: Buffer, input: Buffer, length: number): number {
  let v0 = key.readInt32LE(0);
  let v1 = key.readInt32LE(4);
  let v2 = v0 ^ 0x6c796765;
  let v3 = v1 ^ 0x74656462;
  // The input's words, then one with its length, then the four closing rounds.
  for (let at = 0; at <= length + 4; at += 4) {
    const word = at < length ? input.readInt32LE(at) : at === length ? length << 24 : 0;
    v3 ^= word;
    if (at > length) v2 ^= 0xff;
    for (let rounds = at > length ? 4 : 2; rounds > 0; rounds--) {
      v0 = (v0 + v1) | 0;
      v1 = rotate(v1, 5) ^ v0;
      v2 = (v2 + v3) | 0;
      v3 = rotate(v3, 8) ^ v2;
      v0 = (rotate(v0, 16) + v3) | 0;
      v3 = rotate(v3, 7) ^ v0;
      v2 = (v2 + v1) | 0;
      v1 = rotate(v1, 13) ^ v2;
      v2 = rotate(v2, 16);
    }
    v0 ^= word;
  }
  return v1 ^ v3;
}

function rotate(word: number, bits: number): number {
  return (word << bits) | (word >>> (32 - bits));
}
