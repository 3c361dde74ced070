// Starts each side of the comparison with its limits lifted. Each gives `{ child, address, port }`.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { root, scratch, set, start, startWeir } from '../support.mjs';

const address = '127.0.0.1';
const beside = (file) => join(root, 'bench/answers', file);

async function listening(child) {
  const portIn = () => /UDP ports? (\d+)/.exec(child.output.out + child.output.err)?.[1];
  while (!portIn()) await Promise.race([sleep(50), child.ended]);
  return { child, address, port: Number(portIn()) };
}

export async function startCrawler(params, data = scratch()) {
  const settings = set({ host: address, port: 0, allow_private: true, ...params });
  return { ...(await listening(startWeir(['run', 'dht', '--data', data, ...settings]))), data };
}

export const servers = {
  weir(bootstrap, data) {
    const unlimited = { packets_per_second: 0, packets_per_address: 0, destinations_per_second: 0 };
    return startCrawler({ bootstrap, nodes: 1, resolve: false, ...unlimited }, data);
  },
  libtorrent: (bootstrap) =>
    listening(start(process.env.PYTHON ?? '/usr/bin/python3', [beside('libtorrent-node.py'), ...bootstrap])),
  'bittorrent-dht': (bootstrap) => listening(start(process.execPath, [beside('bittorrent-dht.mjs'), ...bootstrap])),
  echo: () => listening(start(process.execPath, [beside('echo.mjs')])),
};

/** Floods until the answers are full and true, which takes a table. */
export async function warmUp(askers, server) {
  askers.aimAt(server);
  await sleep(1000);
  for (let tries = 0; tries < 30; tries++) {
    await askers.flood(0.5);
    if (askers.answersWereTrue()) return;
  }
  throw new Error('a server never gave true answers');
}

export function stop({ child }) {
  child.kill('SIGTERM');
  return child.ended;
}
