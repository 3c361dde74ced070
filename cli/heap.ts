import { setFlagsFromString } from 'node:v8';
import type { Plan } from '../engine/plan.js';

/**
 * V8 lets garbage grow to four times the live heap before it collects. A crawl runs for months beside other programs,
 * so there the memory is worth more than the little CPU that this saves.
 */
export function keepCrawlHeapSmall({ streams }: Plan): void {
  if (streams.some(({ source }) => source?.definition.name === 'dht')) setFlagsFromString('--optimize-for-size');
}
