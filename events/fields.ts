import { hash } from 'node:crypto';
import { z } from 'zod';
import { isHex } from '../base/hex.js';
import { ORIGIN_KINDS } from '../store/sightings/origins.js';

export const hexDigits = (digits: number): z.ZodString =>
  z
    .string()
    .refine((text) => text.length === digits && isHex(text), `expected ${digits} lower-case hex digits`)
    .meta({ pattern: `^[0-9a-f]{${digits}}$` });

export const infohash = hexDigits(40);
export const shortHash = hexDigits(16);
export const count = z.int().min(0);

/** The crawl or capture that an event came from. Without them, it is an import by the pipeline that stores it. */
export const originFields = {
  /** A crawl's pipeline, or a capture's file. */
  origin: z.string().max(1000).optional(),
  /** By default `crawl`. */
  origin_kind: z.enum(ORIGIN_KINDS).optional(),
};

/** The `size` of a kind that has no long text. */
export const small = (): number => 0;

/** For a test's events: the same hash for the same number, whatever the kind. */
export const testHash = (number: number): string => hash('sha1', String(number));
export const TEST_PEER = '0'.repeat(16);
