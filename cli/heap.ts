import { setFlagsFromString } from 'node:v8';
import type { Plan } from '../engine/plan.js';

/**
 * By default V8 lets a heap grow to several times its live data, and seldom gives pages back. A crawl runs for months
 * beside other programs, so there the memory is worth more than the CPU that this saves.
 */
export function keepCrawlHeapSmall({ streams }: Plan): void {
  if (!streams.some(({ source }) => source?.definition.name === 'dht')) return;
  setFlagsFromString('--optimize-for-size --heap-growing-percent=10 --semi-space-growth-factor=1');
}
