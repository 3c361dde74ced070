import { z } from 'zod';
import { defineEvent, type EventOf } from '../engine/event.js';
import type { Connection } from '../store/connection.js';
import { small } from './fields.js';
import { storeFriends } from './tables/friends.js';

const ofCrawl = {
  site: z.string(),
  /** Changes when earlier events may no longer be true, as with another root. A site's latest crawl is its graph. */
  crawl: z.string().default(''),
  /** Whether names that differ in letter case are different users. */
  case_sensitive: z.boolean().default(false),
};

const userFields = {
  ...ofCrawl,
  name: z.string(),
  level: z.uint32(),
  /** From the root to this user, both included. */
  path: z.array(z.string()),
  status: z.enum(['queued', 'fetched', 'missing', 'forbidden', 'failed']),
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

function write(connection: Connection, events: readonly (User | Friendship)[]): Promise<void> {
  const users = events.filter((event) => event.type === 'user');
  const friendships = events.filter((event) => event.type === 'friendship');
  return storeFriends(connection, users, friendships);
}

export const user = defineEvent({
  type: 'user',
  fields: userFields,
  key: ({ site, name }) => `${site}/${name}`,
  size: small,
  testDefaults: (number, { name = `user${number}` }) => ({
    site: 'site',
    name,
    level: 0,
    path: [name],
    status: 'fetched',
  }),
  write,
});

export const friendship = defineEvent({
  type: 'friendship',
  fields: friendshipFields,
  key: ({ site, user }) => `${site}/${user}`,
  size: small,
  testDefaults: (number) => ({ site: 'site', user: 'user0', friend: `user${number}` }),
  write,
});
