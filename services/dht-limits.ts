import type { Stage } from '../engine/stage.js';
import { SAFE_PACKETS_PER_ADDRESS, type Limits } from '../protocols/dht/budget.js';
import type { Dht } from '../protocols/dht/dht.js';
import { UDP_TIMEOUTS } from '../protocols/dht/router-timeouts.js';
import { STOP_AT_FULLNESS } from '../protocols/dht/sampler.js';
import type { NetworkOptions, NodeOptions } from './dht-options.js';

const [LEAST_PACKETS_PER_SECOND, FLOWS_PER_PACKET] = [500, 8];
/** With nothing to slow them down, more samples would only fill the disk. */
const SAMPLES_WITHOUT_RESOLVE = 10;
const [WAITING_TO_JUDGE, FULL_ENOUGH, BUSY_ENOUGH] = [10, 0.9, 0.9];

/** What can limit a crawl, with what to do about it. */
export const CRAWL_LIMITS = {
  network: 'No node answers. The log names the likely cause.',
  cpu: 'The process is busy all the time. Lower `flows`, or split the work over several processes.',
  flows: "The crawl fills its part of the router's table, as it should. Raise `flows` if the router can bear more.",
  destinations_per_second: 'Raise `destinations_per_second`, or unset it so that `flows` alone decides.',
  packets_per_second: 'Raise `packets_per_second` if the link can bear more.',
  store: 'The store is slow to say which torrents it has.',
  connections: 'Raise `connections`, or unset it so that it follows from `flows`.',
  concurrency: '`resolve` is working on as many hashes as it may. Raise `concurrency` or `flows`.',
  samples_per_second: 'Raise `samples_per_second`, or unset it so that it follows from `flows`.',
  hashes: 'The crawl could do more work than the network or the input brings.',
} as const;

export type CrawlLimit = keyof typeof CRAWL_LIMITS;

/** How far `resolve` is behind. */
export interface Backlog {
  /** From 0 to 1. Sampling slows down as it grows. */
  fullness: number;
  /** What the work waits for, if it isn't a budget. */
  cause: CrawlLimit;
}

export function limitsOf(options: NetworkOptions & Partial<NodeOptions>): Limits {
  const { flows, packets_per_second: packets } = options;
  return {
    flows,
    router: options.router,
    packetsPerSecond: packets ?? Math.max(LEAST_PACKETS_PER_SECOND, flows / FLOWS_PER_PACKET),
    destinationsPerSecond: options.destinations_per_second,
    packetsPerAddress: options.packets_per_address ?? SAFE_PACKETS_PER_ADDRESS,
  };
}

/** Where the store knows nearly every hash, samples may take all the flows. */
export function defaultSamplesPerSecond(flows: number, hasResolver: boolean): number {
  return hasResolver ? (flows * 1000) / UDP_TIMEOUTS.linux.exchangeMs : SAMPLES_WITHOUT_RESOLVE;
}

/** Whether the sampler could use every flow that other work leaves. */
export function canFillFlows({ sampler, settings }: Pick<Dht, 'sampler' | 'settings'>): boolean {
  return (sampler?.capacity ?? 0) >= defaultSamplesPerSecond(settings.budget.limits.flows, true);
}

/** Gives the stage the figures `flows_in_use`, `flows_allowed`, `router` and `limited_by`, a key of `CRAWL_LIMITS`. */
export function showLimits(dht: Dht, stage: Stage, backlog: () => Backlog | undefined): void {
  const { budget } = dht.settings;
  const busyShare = watchEventLoop();
  stage.gauges.set('flows_in_use', () => budget.flowsInUse);
  stage.gauges.set('flows_allowed', () => budget.limits.flows);
  stage.gauges.set('router', () => budget.router);
  stage.gauges.set('limited_by', () => limitOf(dht, backlog(), busyShare()));
}

export function limitOf(
  dht: Pick<Dht, 'settings' | 'health' | 'sampler'>,
  backlog: Backlog | undefined,
  busyShare: number,
): CrawlLimit {
  const { settings, health, sampler } = dht;
  const { budget } = settings;
  const { packets, flows } = budget.waiting;
  if (!health.isAnswering) return 'network';
  if (budget.flowsInUse > budget.limits.flows * FULL_ENOUGH) return 'flows';
  if (busyShare > BUSY_ENOUGH) return 'cpu';
  if (Math.max(packets, flows) > WAITING_TO_JUDGE) return packets > flows ? 'packets_per_second' : budget.flowsHeldBy;
  if (backlog && backlog.fullness > STOP_AT_FULLNESS / 2) return backlog.cause;
  return sampler?.capacity && !canFillFlows(dht) ? 'samples_per_second' : 'hashes';
}

/** Gives the part of the time that the event loop was at work, over the seconds before the call. */
function watchEventLoop(): () => number {
  let since = performance.eventLoopUtilization();
  let share = 0;
  return () => {
    const { idle, active, utilization } = performance.eventLoopUtilization(since);
    if (idle + active > 5000) [since, share] = [performance.eventLoopUtilization(), utilization];
    return share;
  };
}
