// Preloaded into the command. It has the workers up before the run begins, whatever the machine's speed, and says at the
// end how many of the run's jobs they did. A worker dies when it parses text that holds $DIE_AT.
import { isMainThread } from 'node:worker_threads';

export function keepBusy(ms) {
  for (const end = performance.now() + ms; performance.now() < end;);
}

if (isMainThread) {
  const { jobsDoneByWorkers, perform } = await import('../../dist/base/threads.js');
  const busy = () => perform({ module: import.meta.url, work: keepBusy }, 30);
  while (process.env.WEIR_THREADS !== '1' && jobsDoneByWorkers() === 0) await Promise.all([busy(), busy()]);
  const before = jobsDoneByWorkers();
  process.on('exit', () => console.error(`workers did ${jobsDoneByWorkers() - before} jobs`));
} else if (process.env.DIE_AT) {
  const { parse } = JSON;
  JSON.parse = (text, ...rest) => {
    if (String(text).includes(process.env.DIE_AT)) process.exit(1);
    return parse(text, ...rest);
  };
}
