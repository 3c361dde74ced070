import { z } from 'zod';
import { count, time } from './fields.js';

/** How many DHT messages of one sort an observer has seen so far in one minute. */
export const traffic = z.object({
  type: z.literal('traffic'),
  time,
  observer: z.string(),
  method: z.string(),
  direction: z.string(),
  family: z.string(),
  client: z.string(),
  messages: count,
});

export type Traffic = z.infer<typeof traffic>;
