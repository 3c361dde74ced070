import { z } from 'zod';
import { count, infohash, time } from './fields.js';

/** A BEP 33 estimate of a torrent's swarm. */
export const swarm = z.object({ type: z.literal('swarm'), time, infohash, seeders: count, leechers: count });

export type Swarm = z.infer<typeof swarm>;
