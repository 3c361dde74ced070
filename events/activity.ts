import { z } from 'zod';
import { defineEvent, type EventOf } from '../engine/event.js';
import { STORED_ORIGIN } from '../store/sightings/origins.js';
import { count, infohash, originFields, testHash } from './fields.js';

const moment = z.iso.datetime({ offset: true });
const day = z.object({ day: z.iso.date(), announces: count, fingerprint: count });

const fields = {
  infohash,
  first_seen: moment,
  /** For each day, in UTC. */
  announces: z.record(z.iso.date(), count),
  /** The same for each origin, as the other store has it, so that it can be added to this one's. */
  origins: z
    .array(
      z.object({ origin: z.string().regex(STORED_ORIGIN), first_seen: moment, last_seen: moment, days: z.array(day) }),
    )
    .optional(),
  /** A name for the counts, if they come without `origins`. */
  origin: originFields.origin,
};

/** What another store had seen of a hash, which outlives the sightings themselves. Its `time` is the last of them. */
export type Activity = EventOf<'activity', typeof fields>;

export const activity = defineEvent({
  type: 'activity',
  fields,
  key: ({ infohash }) => infohash,
  size: ({ announces, origins = [] }) => Object.keys(announces).length * 128 + origins.length * 256,
  testDefaults: (number) => ({ infohash: testHash(number), first_seen: '2026-01-01T00:00:00Z', announces: {} }),
});
