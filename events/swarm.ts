import { defineEvent, type EventOf } from '../engine/event.js';
import { count, infohash, small, testHash } from './fields.js';

const fields = { infohash, seeders: count, leechers: count };

/** A BEP 33 estimate of a torrent's swarm. */
export type Swarm = EventOf<'swarm', typeof fields>;

export const swarm = defineEvent({
  type: 'swarm',
  fields,
  key: ({ infohash }) => infohash,
  size: small,
  testDefaults: (number) => ({ infohash: testHash(number), seeders: 0, leechers: 0 }),
});
