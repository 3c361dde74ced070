import { z } from 'zod';
import type { OptionProblem } from '../../engine/component.js';
import { byteSize, duration, rate } from '../../base/quantities.js';
import { secret } from '../../base/secret.js';
import { MAX_METADATA_BYTES } from '../../protocols/peer/metadata.js';
import { templateProblem } from '../../protocols/torrent-cache.js';
import { networkOptions, nodeOptions } from '../../services/dht-options.js';
import type { Slots } from './job-queue.js';

const MOST_AT_ONCE = 10_000;
/** Measured in the model of the public DHT: enough hashes to fill the flows, and few enough that none waits long. */
const [FLOWS_PER_HASH, FLOWS_PER_WALK, FLOWS_PER_CONNECTION] = [10, 20, 8];

const timeLimit = duration.refine((ms) => ms > 0, 'expected a time above zero');

const cacheTemplate = z.string().superRefine((template, context) => {
  const problem = templateProblem(template);
  if (problem) context.addIssue(problem);
});

export const resolveOptions = {
  via: z
    .array(z.enum(['peers', 'caches']))
    .max(2)
    .default(['peers', 'caches'])
    .describe('Where to ask on the network, in order. Empty means nowhere'),
  folder: z.string().default('').describe('A folder of .torrent files, under any names, to look in before the network'),
  caches: z
    .array(secret(cacheTemplate))
    .max(16)
    .default([])
    .describe(
      'URLs of HTTP caches, tried in order, with {hash} or {HASH} and perhaps {first2}, {last2} in either case',
    ),
  cache_rate: rate.prefault('1/s').describe('Requests to each cache'),
  skip_stored: z
    .boolean()
    .default(true)
    .describe(
      'Leave out torrents that the store already has, and note failed hashes there. Turn it off in a pipeline without a store',
    ),
  concurrency: z
    .int()
    .min(1)
    .max(MOST_AT_ONCE)
    .optional()
    .describe('Hashes worked on at once. Default: a tenth of `flows`, and fewer of those that need a lookup'),
  connections: z
    .int()
    .min(1)
    .max(MOST_AT_ONCE)
    .optional()
    .describe('Open connections to peers, TCP and uTP together. Default: an eighth of `flows`'),
  queue: z
    .int()
    .min(1)
    .max(1_000_000)
    .default(10_000)
    .describe('Live hashes that may wait. Past it, the least promising are shed and counted'),
  connect_timeout: timeLimit.prefault('5s').describe('How long a connection may take to open'),
  timeout: timeLimit.prefault('15s').describe('How long a connected peer, or a cache, may take to answer'),
  retry_after: duration
    .prefault('30s')
    .describe('How long sightings of a hash are ignored after it failed. Each further failure makes it 4 times longer'),
  max_age: duration
    .optional()
    .describe('Skip sightings older than this, whose peers have likely left. Default or 0: none is too old'),
  max_size: byteSize
    .refine((bytes) => bytes > 0 && bytes <= MAX_METADATA_BYTES, 'expected a size above zero and up to 32MiB')
    .prefault('32MiB')
    .describe("The most to download for one torrent's metadata"),
  bytes_in_flight: byteSize
    .prefault('128MiB')
    .describe('Memory for metadata over 128 KiB that peers are still sending'),
  ...networkOptions,
  packets_per_address: nodeOptions.packets_per_address,
};

export type ResolveOptions = z.output<z.ZodObject<typeof resolveOptions>>;

/** The concurrency that follows from `flows`. */
export function slotsFor(flows: number): Slots {
  return { all: atOnce(flows, FLOWS_PER_HASH), walking: atOnce(flows, FLOWS_PER_WALK) };
}

export function connectionsFor(flows: number): number {
  return atOnce(flows, FLOWS_PER_CONNECTION);
}

function atOnce(flows: number, flowsEach: number): number {
  return Math.min(Math.ceil(flows / flowsEach), MOST_AT_ONCE);
}

export function checkResolveOptions({ via, caches }: ResolveOptions): OptionProblem[] {
  if (caches.length > 0 && !via.includes('caches')) {
    return [{ path: ['via'], message: 'add "caches" here, or the caches are never asked' }];
  }
  if (caches.length === 0 && via.length === 1 && via[0] === 'caches') {
    return [{ path: ['via'], message: 'there is no cache to ask: list their URLs under "caches"' }];
  }
  return [];
}
