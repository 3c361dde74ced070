import { readFileSync } from 'node:fs';
import { megabytes, startWeir } from '../support.mjs';

const POLL_MS = 100;

/** Runs a command, and gives its time, CPU time and peak memory with those of the reader that it starts. */
export async function measureWeir(args) {
  const weir = startWeir(args);
  const usage = { cpuSeconds: 0, megabytes: 0 };
  const poll = setInterval(() => {
    try {
      const fields = readFileSync(`/proc/${weir.pid}/stat`, 'utf8').split(') ').at(-1).split(' ');
      // Its own user and system time, and that of the children that have ended.
      usage.cpuSeconds = fields.slice(11, 15).reduce((sum, ticks) => sum + Number(ticks), 0) / 100;
      const children = readFileSync(`/proc/${weir.pid}/task/${weir.pid}/children`, 'utf8').split(' ').filter(Boolean);
      const resident = [weir.pid, ...children].reduce((sum, pid) => sum + (megabytes(pid) || 0), 0);
      usage.megabytes = Math.max(usage.megabytes, resident);
    } catch {
      // A process ended between two reads.
    }
  }, POLL_MS);
  const { seconds } = await weir.ended.finally(() => clearInterval(poll));
  return { seconds, ...usage };
}
