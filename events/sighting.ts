import { z } from 'zod';
import { infohash, time } from './fields.js';

/** One hash in one DHT message. */
export const sighting = z.object({
  type: z.literal('sighting'),
  time,
  /** With `time`, identifies the packet, so that storing it twice counts it once. */
  id: z.uint32(),
  kind: z.enum(['get_peers', 'announce', 'sample']),
  infohash,
  client: z.string(),
  /** A keyed hash of the sender's address, for counting peers. */
  peer: z.string().regex(/^[0-9a-f]{16}$/, 'expected 16 lower-case hex digits'),
  /** The sender. Sinks write it only with `keep_addresses`. */
  address: z.string().optional(),
  /** For an announce the peer's port, otherwise the sending node's. */
  port: z.int().min(0).max(65535).optional(),
});

export type Sighting = z.infer<typeof sighting>;
