import { z } from 'zod';
import { defineOperator } from '../engine/component.js';
import type { EventOfKind, Swarm } from '../events/index.js';
import { mapAsync } from '../engine/map-async.js';
import { networkOptions, useDht } from '../services/dht.js';

export const scrape = defineOperator({
  name: 'scrape',
  summary: "Estimates each torrent's seeders and leechers from the DHT (BEP 33). Each costs a whole lookup.",
  delivery: 'Gives nothing for a swarm that no node reports on. Live events past the queue are shed. Both are counted.',
  takes: ['torrent', 'sighting', 'magnet'],
  gives: ['swarm'],
  options: {
    concurrency: z.int().min(1).max(1000).default(8).describe('Lookups at once'),
    queue: z
      .int()
      .min(0)
      .max(1_000_000)
      .default(1000)
      .describe('Events that may wait. Past it live events are shed, and a source that can wait does'),
    ...networkOptions,
  },
  example: { concurrency: 4 },
  create: (options, stage) =>
    mapAsync(
      async ({ infohash }: EventOfKind<'torrent' | 'sighting' | 'magnet'>, signal): Promise<Swarm | undefined> => {
        const size = await (await useDht(stage, options)).scrape(infohash, signal);
        return size && { type: 'swarm', time: Math.floor(stage.run.clock.now() * 1000), infohash, ...size };
      },
      { concurrency: options.concurrency, queue: options.queue, stage },
    ),
});
