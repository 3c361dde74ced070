import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { describeWith } from './needs.js';
import { pythonWith } from './python.js';
import { atEnd } from './scratch.js';

const script = fileURLToPath(new URL('swarm.py', import.meta.url));
const HAS_LIBTORRENT_2 = 'import libtorrent as lt; lt.create_torrent.v1_only';

/** `{ command, env }`, or undefined. The nodes need addresses all over 127.0.0.0/8, which only Linux has. */
export const python = process.platform === 'linux' ? pythonWith(HAS_LIBTORRENT_2, 'libtorrent>=2.0.9,<2.1') : undefined;

export const describeWithLibtorrent = describeWith(python, 'Linux, and apt install python3-libtorrent or python3-pip');

/**
 * Starts a private DHT of libtorrent nodes on loopback, which lasts until `stop` or the end of the test file. Options
 * are swarm.py's, as in `{ nodes: 8, torrents: 5, 'utp-only': true }`. Gives `bootstrap` (each node as host:port, which
 * is also its peer port; node i % nodes seeds torrent i) and `torrents` (infohash, name, size, files, infohash_v2).
 */
export async function startSwarm(options = {}) {
  const args = Object.entries(options).flatMap(([name, value]) =>
    value === true ? [`--${name}`] : [`--${name}`, typeof value === 'object' ? JSON.stringify(value) : String(value)],
  );
  const child = spawn(python.command, [script, ...args], { env: python.env, stdio: ['pipe', 'pipe', 'inherit'] });
  const ended = once(child, 'exit');
  const stop = () => (child.stdin.end(), ended);
  atEnd(stop);
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const { value } = await lines.next();
  if (!value) throw new Error('the swarm did not start');
  return { ...JSON.parse(value), stop };
}
