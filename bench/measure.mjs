import { readFileSync } from 'node:fs';
import { median, megabytes, startWeir } from './support.mjs';

const POLL_MS = 50;

const ticksIn = (path, count) =>
  readFileSync(path, 'utf8')
    .split(') ')
    .at(-1)
    .split(' ')
    .slice(11, 11 + count)
    .reduce((sum, ticks) => sum + Number(ticks), 0);

/**
 * Runs a command, and gives its time, CPU time and peak memory with those of the reader that it starts, and the CPU time
 * of its main thread. `feed` is given its standard input.
 */
export async function measureWeir(args, { feed, ...options } = {}) {
  const weir = startWeir(args, options);
  const usage = { cpuSeconds: 0, mainSeconds: 0, megabytes: 0 };
  const mainThread = `/proc/${weir.pid}/task/${weir.pid}`;
  const poll = setInterval(() => {
    try {
      // Its own user and system time, and that of the children that have ended.
      usage.cpuSeconds = ticksIn(`/proc/${weir.pid}/stat`, 4) / 100;
      usage.mainSeconds = ticksIn(`${mainThread}/stat`, 2) / 100;
      const children = readFileSync(`${mainThread}/children`, 'utf8').split(' ').filter(Boolean);
      const resident = [weir.pid, ...children].reduce((sum, pid) => sum + (megabytes(pid) || 0), 0);
      usage.megabytes = Math.max(usage.megabytes, resident, megabytes(weir.pid, 'VmHWM') || 0);
    } catch {
      // A process ended between two reads.
    }
  }, POLL_MS);
  const [{ seconds }] = await Promise.all([weir.ended, feed?.(weir.stdin)]).finally(() => clearInterval(poll));
  return { seconds, ...usage };
}

export const withThreads = (count) => ({ env: { ...process.env, WEIR_THREADS: String(count) } });

/** The median of each figure. */
export const medianUsage = (runs) =>
  Object.fromEntries(
    ['seconds', 'cpuSeconds', 'mainSeconds', 'megabytes'].map((name) => [name, median(runs.map((run) => run[name]))]),
  );
