import { hash } from 'node:crypto';
import { z } from 'zod';

export const infohash = z.string().regex(/^[0-9a-f]{40}$/, 'expected 40 lower-case hex digits');
export const shortHash = z.string().regex(/^[0-9a-f]{16}$/, 'expected 16 lower-case hex digits');
export const count = z.int().min(0);

/** The `size` of a kind that has no long text. */
export const small = (): number => 0;

/** For a test's events: the same hash for the same number, whatever the kind. */
export const testHash = (number: number): string => hash('sha1', String(number));
export const TEST_PEER = '0'.repeat(16);
