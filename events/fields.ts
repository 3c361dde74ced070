import { z } from 'zod';
import { LATEST_TIME } from '../base/time.js';

/** Microseconds since 1970. */
export const time = z.int().min(0).max(LATEST_TIME);
export const infohash = z.string().regex(/^[0-9a-f]{40}$/, 'expected 40 lower-case hex digits');
export const count = z.int().min(0);
