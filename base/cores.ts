import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { UsageError } from './errors.js';

const MOST_THREADS = 64;
/** The main thread can't feed more than this, and each takes memory. */
const MOST_BY_DEFAULT = 8;

/** How many threads may work at once, the main one included: $WEIR_THREADS, or one for each core. */
export function threadCount(): number {
  const given = process.env.WEIR_THREADS?.trim();
  if (!given) return Math.min(availableParallelism(), containersCores(), MOST_BY_DEFAULT);
  const count = Number(given);
  if (Number.isInteger(count) && count >= 1 && count <= MOST_THREADS) return count;
  throw new UsageError(`WEIR_THREADS: expected a whole number from 1 to ${MOST_THREADS}, not "${given}"`);
}

/** Node 20 counts the host's cores, whatever share of them `docker --cpus` has given. */
function containersCores(): number {
  try {
    const [quota, period] = readFileSync('/sys/fs/cgroup/cpu.max', 'utf8').split(' ');
    return Math.ceil(Number(quota) / Number(period)) || Infinity;
  } catch {
    return Infinity;
  }
}
