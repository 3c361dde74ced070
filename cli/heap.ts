import { setFlagsFromString } from 'node:v8';
import type { Plan } from '../engine/plan.js';

/** From here on garbage comes so fast that a collection must start early, or it ends with half of the heap dead. */
const MANY_FLOWS = 10_000;

/**
 * By default V8 lets a heap grow to several times its live data, and seldom gives pages back. A crawl runs for months
 * beside other programs, so there the memory is worth more than the CPU that this saves.
 */
export function keepCrawlHeapSmall({ streams }: Plan): void {
  const crawls = streams.flatMap(({ source }) => (source?.definition.name === 'dht' ? source : []));
  if (crawls.length === 0) return;
  setFlagsFromString('--optimize-for-size --heap-growing-percent=10 --semi-space-growth-factor=1');
  if (crawls.every(({ options }) => (options as { flows: number }).flows < MANY_FLOWS)) return;
  setFlagsFromString('--incremental-marking-soft-trigger=30 --incremental-marking-hard-trigger=60');
}
