import { z } from 'zod';
import { defineEvent, type EventOf } from '../engine/event.js';
import { infohash, small, testHash } from './fields.js';

const fields = {
  infohash,
  /** Where it was written, as `file:line`. */
  place: z.string(),
  /** The peers that the link itself names, as `address:port`. */
  peers: z.array(z.string()),
};

/** A user's request for one torrent. Unlike a sighting, it is a failure if it can't be resolved. */
export type Magnet = EventOf<'magnet', typeof fields>;

export const magnet = defineEvent({
  type: 'magnet',
  fields,
  key: ({ infohash }) => infohash,
  size: small,
  testDefaults: (number) => ({ infohash: testHash(number), place: `input:${number}`, peers: [] }),
});
