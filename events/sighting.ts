import { z } from 'zod';
import { defineEvent, type EventOf } from '../engine/event.js';
import { infohash, originFields, shortHash, small, TEST_PEER, testHash } from './fields.js';

const fields = {
  /** With `time`, identifies the packet, so that storing it twice counts it once. */
  id: z.uint32(),
  kind: z.enum(['get_peers', 'announce', 'sample']),
  infohash,
  client: z.string(),
  /** A keyed hash of the sender's address, for counting peers. */
  peer: shortHash,
  /** The sender. */
  address: z.string().optional(),
  /** For an announce the peer's port, otherwise the sending node's. */
  port: z.int().min(0).max(65535).optional(),
  ...originFields,
};

/** One hash in one DHT message. */
export type Sighting = EventOf<'sighting', typeof fields>;

export const sighting = defineEvent({
  type: 'sighting',
  fields,
  key: ({ infohash }) => infohash,
  size: small,
  addresses: ['address', 'port'],
  testDefaults: (id) => ({ id, kind: 'announce', infohash: testHash(id), client: '', peer: TEST_PEER }),
});
