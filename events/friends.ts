import { z } from 'zod';
import { time } from './fields.js';

const ofCrawl = {
  /** Of two events about one user or friendship, the later holds. */
  time,
  site: z.string(),
  /** Changes when earlier events may no longer be true, as with another root. A site's latest crawl is its graph. */
  crawl: z.string().default(''),
  /** Whether names that differ in letter case are different users. */
  case_sensitive: z.boolean().default(false),
};

export const user = z.object({
  type: z.literal('user'),
  ...ofCrawl,
  name: z.string(),
  level: z.uint32(),
  /** From the root to this user, both included. */
  path: z.array(z.string()),
  status: z.enum(['queued', 'fetched', 'missing', 'forbidden', 'failed']),
});

export const friendship = z.object({
  type: z.literal('friendship'),
  ...ofCrawl,
  user: z.string(),
  friend: z.string(),
  /** The friend's place on the user's list, from 0. */
  position: z.uint32().default(0),
});

export type User = z.infer<typeof user>;
export type Friendship = z.infer<typeof friendship>;
