import { z } from 'zod';
import { count, time } from './fields.js';

export const user = z.object({
  type: z.literal('user'),
  time,
  site: z.string(),
  name: z.string(),
  level: count,
  path: z.array(z.string()),
  status: z.enum(['queued', 'fetched', 'missing', 'forbidden', 'failed']),
});

export const friendship = z.object({
  type: z.literal('friendship'),
  time,
  site: z.string(),
  user: z.string(),
  friend: z.string(),
});

export type User = z.infer<typeof user>;
export type Friendship = z.infer<typeof friendship>;
