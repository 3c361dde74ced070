// Preloaded into the command. It has the workers up before the run begins, whatever the machine's speed, and says at the
// end how many of the run's jobs they did. A worker dies when it parses text that holds $DIE_AT.
import { setTimeout as sleep } from 'node:timers/promises';
import { isMainThread } from 'node:worker_threads';

export const seemBusy = () => sleep(30, !isMainThread);

if (isMainThread) {
  const { jobsDoneByWorkers, perform } = await import('../../dist/base/threads.js');
  let own = 0;
  const job = () => perform({ module: import.meta.url, work: seemBusy }).then((inWorker) => (own += Number(inWorker)));
  const burst = () => Promise.all(Array.from({ length: 12 }, job));
  while (process.env.WEIR_THREADS !== '1' && own === 0) await burst();
  // Idle workers would end while a slow broker forms its group.
  setInterval(burst, 4000).unref();
  process.on('exit', () => console.error(`workers did ${jobsDoneByWorkers() - own} jobs`));
} else if (process.env.DIE_AT) {
  const { parse } = JSON;
  JSON.parse = (text, ...rest) => {
    if (String(text).includes(process.env.DIE_AT)) process.exit(1);
    return parse(text, ...rest);
  };
}
