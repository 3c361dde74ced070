// Magnet links resolved per CPU second: the shipped magnets pipeline beside a libtorrent client, in one private swarm
// with all rate limits lifted. Links carry only the hash, so each takes a DHT lookup and a fetch. Weir also indexes and
// stores each torrent; libtorrent only prints its name.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { median, root, scratch, set, sql, start, startWeir } from '../support.mjs';

const python = process.env.PYTHON ?? '/usr/bin/python3';
const NO_LIMITS = { dht_block_ratelimit: 100_000, dht_upload_rate_limit: 10_000_000, dht_max_torrents: 100_000 };

/** User and system time of all children that have ended. */
function endedCpuSeconds() {
  const fields = readFileSync('/proc/self/stat', 'utf8').split(') ').at(-1).split(' ');
  return (Number(fields[13]) + Number(fields[14])) / 100;
}

async function timed(run) {
  const before = endedCpuSeconds();
  const result = await run().ended;
  return { ...result, cpu: endedCpuSeconds() - before };
}

const sides = {
  async weir(paths, bootstrap) {
    const data = scratch();
    const network = { bootstrap, host: '127.3.0.1', allow_private: true };
    const limits = { packets_per_second: 0, packets_per_address: 0, destinations_per_second: 0 };
    const { cpu } = await timed(() =>
      startWeir(['run', 'magnets', '--data', data, ...set({ paths, ...network, ...limits })]),
    );
    return { cpu, torrents: await sql('SELECT infohash, name FROM torrents', '--data', data) };
  },
  async libtorrent(paths, bootstrap) {
    const { cpu, out } = await timed(() => start(python, [join(root, 'bench/magnets/client.py'), paths, bootstrap]));
    return { cpu, torrents: out.split('\n').flatMap((line) => (line ? JSON.parse(line) : [])) };
  },
};

function linksFile(torrents) {
  const path = join(scratch(), 'links.txt');
  writeFileSync(path, torrents.map(({ infohash }) => `magnet:?xt=urn:btih:${infohash}\n`).join(''));
  return path;
}

const listing = (torrents) => torrents.map(({ infohash, name }) => `${infohash} ${name}`).sort();

/** libtorrent announces itself for each link and then leaves, so it goes last and every round has a new swarm. */
async function round(count) {
  const settings = JSON.stringify({ ...NO_LIMITS, dht_announce_interval: 86_400 });
  const args = ['--nodes', '16', '--torrents', String(count), '--set', settings];
  const swarm = start(python, [join(root, 'test/support/swarm.py'), ...args], {
    env: { ...process.env, TMPDIR: scratch() },
  });
  const [line] = await Promise.race([once(createInterface(swarm.stdout), 'line'), swarm.ended]);
  const { bootstrap, torrents } = JSON.parse(line);
  const rates = {};
  for (const [name, side] of Object.entries(sides)) {
    const empty = await side(linksFile([]), bootstrap[0]);
    const whole = await side(linksFile(torrents), bootstrap[0]);
    assert.deepEqual(listing(whole.torrents), listing(torrents), `${name} resolved other torrents than the swarm has`);
    rates[name] = { whole: count / whole.cpu, working: count / (whole.cpu - empty.cpu) };
  }
  swarm.stdin.end();
  await swarm.ended;
  return rates;
}

export default async function compare({ full }) {
  const [count, rounds] = full ? [4000, 3] : [1000, 1];
  const results = [];
  while (results.length < rounds) results.push(await round(count));
  const row = (what, span) => ({
    what,
    weir: median(results.map(({ weir }) => weir[span])),
    beside: 'libtorrent',
    other: median(results.map(({ libtorrent }) => libtorrent[span])),
  });
  return [
    { ...row(`links resolved per CPU second, ${count} links, whole process`, 'whole'), atLeast: 2 },
    row('the same, less the CPU time of a run with no links', 'working'),
  ];
}
