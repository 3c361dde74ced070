// Crawls a fresh swarm of libtorrent nodes that run with their production limits, and reports how much of it Weir
// stores, how soon, and whether any node has banned it.
// usage: node bench/dht-swarm.mjs [--nodes 100] [--torrents 2000] [--seconds 300] [--seed 1] [param=value]...
// The params go to the dht pipeline. PYTHON names a Python with libtorrent.
import { execFile, spawn } from 'node:child_process';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { parseArgs, promisify } from 'node:util';

const HOST = '127.0.0.1';
const POLL_MS = 10_000;
const inProject = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));
const weir = inProject('dist/cli/weir.cjs');
const option = (value) => ({ type: 'string', default: value });
const { values: options, positionals: params } = parseArgs({
  allowPositionals: true,
  options: { nodes: option('100'), torrents: option('2000'), seconds: option('300'), seed: option('1') },
});

async function startSwarm() {
  const args = ['nodes', 'torrents', 'seed'].flatMap((name) => [`--${name}`, options[name]]);
  const child = spawn(process.env.PYTHON ?? '/usr/bin/python3', [inProject('test/support/swarm.py'), ...args], {
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  for await (const line of createInterface(child.stdout)) return { child, ...JSON.parse(line) };
  throw new Error('the swarm did not start');
}

async function sql(data, query) {
  const args = [weir, 'sql', query, '--data', data, '--format', 'jsonl'];
  const { stdout } = await promisify(execFile)(process.execPath, args, { maxBuffer: 2 ** 28 });
  return stdout
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}

/** A ban lasts 5 minutes, so a node that banned Weir's address at any time in the run still ignores it. */
async function countBans(nodes) {
  const silent = new Set(nodes);
  const socket = createSocket('udp4', (_, from) => silent.delete(`${from.address}:${from.port}`)).bind(0, HOST);
  const ping = `d1:ad2:id20:${'p'.repeat(20)}e1:q4:ping2:roi1e1:t2:aa1:y1:qe`;
  for (let round = 0; round < 3 && silent.size > 0; round++) {
    for (const [address, port] of [...silent].map((node) => node.split(':'))) socket.send(ping, Number(port), address);
    await sleep(1000);
  }
  socket.close();
  return silent.size;
}

const swarm = await startSwarm();
const wanted = new Set(swarm.torrents.map(({ infohash }) => infohash));
const data = mkdtempSync(join(tmpdir(), 'weir-bench-'));
const settings = [...params, `bootstrap=${swarm.bootstrap[0]}`, `host=${HOST}`, 'port=0', 'allow_private=true'];
const crawl = spawn(process.execPath, [weir, 'run', 'dht', '--data', data, ...settings.flatMap((s) => ['--set', s])], {
  stdio: ['ignore', 'ignore', 'inherit'],
});
const [began, ended] = [Date.now(), once(crawl, 'exit')];
const storedAfter = {};
try {
  for (let stored = 0, due = POLL_MS; stored < wanted.size && due <= options.seconds * 1000; due += POLL_MS) {
    await sleep(began + due - Date.now());
    if (crawl.exitCode !== null) throw new Error('weir has ended');
    stored = (await sql(data, 'SELECT infohash FROM torrents')).filter(({ infohash }) => wanted.has(infohash)).length;
    storedAfter[Math.round((Date.now() - began) / 1000)] = stored;
  }
  const bans = await countBans(swarm.bootstrap);
  crawl.kill('SIGINT');
  await ended;
  const kinds = await sql(
    data,
    'SELECT kind, count() AS sightings, uniqExact(infohash) AS hashes FROM sightings GROUP BY kind',
  );
  const secondsTo99 = Object.keys(storedAfter).find((second) => storedAfter[second] >= 0.99 * wanted.size);
  console.log(JSON.stringify({ ...options, params, secondsTo99: Number(secondsTo99), bans, storedAfter, kinds }));
} finally {
  crawl.kill('SIGKILL');
  swarm.child.stdin.end();
  rmSync(data, { recursive: true, force: true });
}
