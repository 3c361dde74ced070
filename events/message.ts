import { z } from 'zod';
import { defineEvent, type EventOf } from '../engine/event.js';
import { originFields, shortHash, TEST_PEER, testHash } from './fields.js';

const hex = (digits: number): z.ZodString =>
  z.string().regex(new RegExp(`^([0-9a-f]{${digits}})?$`), `expected ${digits} lower-case hex digits, or none`);
const idPrefixes = z.array(z.uint32());

const fields = {
  /** With `time`, identifies the packet, so that storing it twice keeps it once. */
  id: z.uint32(),
  kind: z.enum(['query', 'reply', 'error']),
  /** A reply or an error has the `method` and `target` of its query, or '' where that was not seen. */
  method: z.string(),
  target: hex(40),
  /** Microseconds since its query, for the first answer to one. */
  round_trip: z.uint32().optional(),
  direction: z.enum(['in', 'out', 'unknown']),
  family: z.enum(['ipv4', 'ipv6']),
  /** The sender's. */
  node_id: hex(40),
  /** Keyed hashes of the sender's address, of its /24 or /64, and of the receiver's address. */
  peer: shortHash,
  subnet: shortHash,
  to_peer: shortHash,
  client: z.string(),
  version: hex(4),
  /** The first 32 bits of each ID that a reply names. Whole, they would take twice as much disk as all the rest. */
  nodes: idPrefixes,
  nodes6: idPrefixes,
  /** How many peers and sampled hashes a reply gives. */
  peers: z.int().min(0).max(65535),
  samples: z.int().min(0).max(65535),
  /** The median number of leading bits that its samples share with `node_id`. */
  sample_bits: z.int().min(0).max(160),
  error_code: z.int().min(0).max(65535),
  /** The sender. */
  address: z.string().optional(),
  port: z.int().min(0).max(65535).optional(),
  ...originFields,
};

/** One KRPC message. */
export type DhtMessage = EventOf<'message', typeof fields>;

export const message = defineEvent({
  type: 'message',
  fields,
  key: ({ peer }) => peer,
  size: ({ nodes, nodes6 }) => 128 + 8 * (nodes.length + nodes6.length),
  addresses: ['address', 'port'],
  testDefaults: (id) => ({
    ...{ id, kind: 'query', method: 'ping', target: '', direction: 'in', family: 'ipv4', node_id: testHash(id) },
    ...{ peer: TEST_PEER, subnet: TEST_PEER, to_peer: TEST_PEER, client: '', version: '', nodes: [], nodes6: [] },
    ...{ peers: 0, samples: 0, sample_bits: 0, error_code: 0 },
  }),
});
