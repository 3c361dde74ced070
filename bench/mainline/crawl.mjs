// Runs Weir against the model, in a network namespace of its own. It needs root, Go and iproute2.
import { join } from 'node:path';
import { bin, root, scratch, set, start } from '../support.mjs';

/** The model's only bootstrap router. */
export const ROUTER = '67.0.0.1:6881';

/** Gives the path of the model's program. */
export async function buildModel() {
  const model = join(scratch(), 'mainline');
  await start('go', ['build', '-C', join(root, 'bench/mainline'), '-o', model, '.']).ended;
  return model;
}

/** Gives the model's report. `flags` are the model's, as in `{ seconds: 120 }`, and `args` go to Node. */
export async function runInModel(flags, args) {
  const options = Object.entries(flags).map(([name, value]) => `-${name}=${value}`);
  const command = ['-n', await buildModel(), ...options, process.execPath, ...args];
  return JSON.parse((await start('unshare', command).ended).out);
}

/** The same for the shipped pipeline: `args` go to `weir run dht`. */
export function crawlModel(flags, args) {
  return runInModel(flags, [bin, 'run', 'dht', ...set({ bootstrap: ROUTER }), ...args]);
}
