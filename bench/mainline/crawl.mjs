// Runs the shipped `dht` pipeline against the model, in a network namespace of its own. It needs root and Go.
import { join } from 'node:path';
import { bin, root, scratch, set, start } from '../support.mjs';

const ROUTER = '67.0.0.1:6881';

/** Gives the model's report. `flags` are the model's, as in `{ seconds: 120 }`, and `args` go to `weir run dht`. */
export async function crawlModel(flags, args) {
  const model = join(scratch(), 'mainline');
  await start('go', ['build', '-C', join(root, 'bench/mainline'), '-o', model, '.']).ended;
  const options = Object.entries(flags).map(([name, value]) => `-${name}=${value}`);
  const crawl = [process.execPath, bin, 'run', 'dht', ...set({ bootstrap: ROUTER }), ...args];
  return JSON.parse((await start('unshare', ['-n', model, ...options, ...crawl]).ended).out);
}
