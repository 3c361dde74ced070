// Runs commands against ../mainline, the model of the public DHT. It needs root, Go and iproute2.
import { join } from 'node:path';
import { root, scratch, start } from '../support.mjs';

/** The model's only bootstrap router. */
export const ROUTER = '67.0.0.1:6881';

/** Gives the path of the model's program. */
export async function buildModel() {
  const model = join(scratch(), 'mainline');
  await start('go', ['build', '-C', join(root, 'bench/mainline'), '-o', model, '.']).ended;
  return model;
}

/** Runs Node with `args` in a network namespace whose only way out is the model, and gives the model's report. */
export async function inModel(model, flags, args) {
  const { out } = await start('unshare', ['-n', model, ...flags.map(String), process.execPath, ...args]).ended;
  return JSON.parse(out);
}
