import { z } from 'zod';
import { infohash, time } from './fields.js';

/** A user's request for one torrent. Unlike a sighting, it is a failure if it can't be resolved. */
export const magnet = z.object({
  type: z.literal('magnet'),
  time,
  infohash,
  /** Where it was written, as `file:line`. */
  place: z.string(),
  /** The peers that the link itself names, as `address:port`. */
  peers: z.array(z.string()),
});

export type Magnet = z.infer<typeof magnet>;
