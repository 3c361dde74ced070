import { z } from 'zod';

/** ClickHouse's `Date` ends in 2149. */
export const LATEST_TIME = Date.UTC(2149, 0) * 1000;

/** Microseconds since 1970. */
export const time = z.int().min(0).max(LATEST_TIME);
export const infohash = z.string().regex(/^[0-9a-f]{40}$/, 'expected 40 lower-case hex digits');
export const count = z.int().min(0);
