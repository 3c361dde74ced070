import { z } from 'zod';
import { defineEvent, type EventOf } from '../engine/event.js';
import { count, infohash, testHash } from './fields.js';

const fields = {
  infohash,
  first_seen: z.iso.datetime({ offset: true }),
  /** For each day, in UTC. */
  announces: z.record(z.iso.date(), count),
};

/** What another store had seen of a hash, which outlives the sightings themselves. Its `time` is the last of them. */
export type Activity = EventOf<'activity', typeof fields>;

export const activity = defineEvent({
  type: 'activity',
  fields,
  key: ({ infohash }) => infohash,
  size: ({ announces }) => Object.keys(announces).length * 64,
  testDefaults: (number) => ({ infohash: testHash(number), first_seen: '2026-01-01T00:00:00Z', announces: {} }),
});
