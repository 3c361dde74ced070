import { z } from 'zod';
import { count, time } from './fields.js';

/**
 * How many DHT messages of one sort an observer has seen so far in the minute that starts at `time`. A later event for
 * the same minute, sort and observer replaces an earlier one: they must not be added up.
 */
export const traffic = z.object({
  type: z.literal('traffic'),
  time,
  /** A hash of the first message seen in that minute, so every replay of the same packets is the same observer. */
  observer: z.string().regex(/^[0-9a-f]{16}$/, 'expected 16 lower-case hex digits'),
  /** A query's method, or `reply` or `error`. */
  method: z.string(),
  direction: z.enum(['in', 'out', 'unknown']),
  family: z.enum(['ipv4', 'ipv6']),
  client: z.string(),
  messages: count,
  /** `messages` for each second, so that replays of different parts of a minute add up. */
  by_second: z.array(z.uint32()).length(60),
});

export type Traffic = z.infer<typeof traffic>;
