import { createHmac, randomBytes } from 'node:crypto';

const TOKEN_BYTES = 4;
/** A token is accepted in the period that it was given in and in the next. */
const PERIOD_MS = 5 * 60_000;

/** Proof that an announcer can receive at its address: a keyed hash of that address and of the time's period. */
export class Tokens {
  private readonly key = randomBytes(32);

  issue(address: string, now: number): Buffer {
    const period = Math.floor(now / PERIOD_MS);
    return createHmac('sha256', this.key).update(`${period} ${address}`).digest().subarray(0, TOKEN_BYTES);
  }

  accepts(token: Buffer | undefined, address: string, now: number): boolean {
    return token !== undefined && [now, now - PERIOD_MS].some((time) => token.equals(this.issue(address, time)));
  }
}
