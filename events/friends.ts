import { z } from 'zod';
import { defineEvent, type EventOf } from '../engine/event.js';
import { small } from './fields.js';

const CHANGE_BYTES = 100;

const ofCrawl = {
  site: z.string(),
  /** Changes when earlier events may no longer be true. The views show one crawl for each of a site's roots. */
  crawl: z.string().default(''),
  /** Whether names that differ in letter case are different users. */
  case_sensitive: z.boolean().default(false),
  /** How far the run has come. An event without it puts its crawl in the views at once. */
  lists_read: z.uint32().optional(),
  /** True on the last events of a run that came to its end. */
  whole: z.boolean().optional(),
};

const change = z.object({
  friend: z.string(),
  /** The friend's field `handle`, since one who was removed may be on no list any more. */
  handle: z.string().optional(),
  change: z.enum(['added', 'removed']),
  time: z.iso.datetime(),
});

const userFields = {
  ...ofCrawl,
  name: z.string(),
  level: z.uint32(),
  /** From the root to this user, both included. */
  path: z.array(z.string()),
  /** Of their list. `fetched` is a whole one, and `partial` one that is known to be short. */
  status: z.enum(['queued', 'fetched', 'partial', 'missing', 'forbidden', 'failed']),
  /** The address of the user's profile. */
  url: z.string().optional(),
  fields: z.record(z.string(), z.string()).optional(),
  /** How the list differs from the time before that it was read to its end. */
  changes: z.array(change).optional(),
};

const friendshipFields = {
  ...ofCrawl,
  user: z.string(),
  friend: z.string(),
  /** The friend's place on the user's list, from 0. */
  position: z.uint32().default(0),
};

/** Of two events about one user or friendship, the later holds. */
export type User = EventOf<'user', typeof userFields>;
export type Friendship = EventOf<'friendship', typeof friendshipFields>;

export const user = defineEvent({
  type: 'user',
  fields: userFields,
  key: ({ site, name }) => `${site}/${name}`,
  size: ({ fields, changes = [] }) => (fields ? JSON.stringify(fields).length : 0) + changes.length * CHANGE_BYTES,
  testDefaults: (number, { name = `user${number}` }) => ({
    site: 'site',
    name,
    level: 0,
    path: [name],
    status: 'fetched',
  }),
});

export const friendship = defineEvent({
  type: 'friendship',
  fields: friendshipFields,
  key: ({ site, user }) => `${site}/${user}`,
  size: small,
  testDefaults: (number) => ({ site: 'site', user: 'user0', friend: `user${number}` }),
});
