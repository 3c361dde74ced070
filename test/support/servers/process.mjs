import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

const START_PATIENCE_MS = 180_000;

export async function freePorts(count) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => new Promise((closed) => server.close(closed))));
  return ports;
}

/** A server that can be killed and started again on the same files. `isReady` may throw until it is. */
export function serverProcess(name, [command, ...args], isReady) {
  let child;
  let ended;
  const kill = () => child?.kill('SIGKILL');
  return {
    get pid() {
      return child?.pid;
    },
    async start() {
      if (child) return;
      let output = '';
      child = spawn(command, args);
      process.once('exit', kill);
      for (const stream of [child.stdout, child.stderr]) {
        stream.on('data', (text) => (output = (output + text).slice(-4000)));
      }
      ended = once(child, 'close').then(() => {
        child = undefined;
        process.off('exit', kill);
      });
      const deadline = Date.now() + START_PATIENCE_MS;
      while (!(await isReady().catch(() => false))) {
        if (!child || Date.now() > deadline) throw new Error(`${name} did not start:\n${output}`);
        await sleep(200);
      }
    },
    stop(signal = 'SIGKILL') {
      child?.kill(signal);
      return ended;
    },
  };
}
