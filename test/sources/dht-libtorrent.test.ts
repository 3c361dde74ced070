import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { parseEndpoint } from '../../protocols/endpoint.js';
import { fakeNode } from '../support/krpc.js';
import { scratch } from '../support/scratch.js';
import { describeWithLibtorrent, startSwarm } from '../support/swarm.js';
import { fileWith, set, sql, start, weir } from '../support/weir.js';

const POLL = { interval: 1500 };

function crawl(swarm, params, ...flags) {
  const data = scratch();
  const settings = set({ bootstrap: swarm.bootstrap[0], host: '127.0.0.1', port: 0, allow_private: true, ...params });
  return Object.assign(start(['run', 'dht', '--data', data, ...settings, ...flags]), { data });
}
const storedIn = (data) => sql(data, 'SELECT infohash, name, size, file_count FROM torrents ORDER BY infohash');
const rowsFor = (torrents) =>
  torrents
    .map(({ infohash, name, size, files }) => ({ infohash, name, size, file_count: files }))
    .sort((a, b) => (a.infohash < b.infohash ? -1 : 1));

describeWithLibtorrent('a crawl of libtorrent nodes with production limits', () => {
  it('stores every torrent but a blocked one, is banned by no node, and agrees with its recording', async () => {
    const swarm = await startSwarm({ nodes: 8, torrents: 12, interval: 12 });
    const [blocked, ...wanted] = swarm.torrents;
    const recording = join(scratch(), 'run.pcapng');
    const run = crawl(swarm, { blocklists: fileWith('blocked.txt', blocked.infohash) }, '--record', recording);
    await expect.poll(() => storedIn(run.data), POLL).toEqual(rowsFor(wanted));
    const kinds = async () =>
      (await sql(run.data, 'SELECT DISTINCT kind FROM sightings')).map(({ kind }) => kind).sort();
    await expect.poll(kinds, POLL).toEqual(['announce', 'get_peers', 'sample']);
    expect((await run.stop()).code).toBe(0);

    // A ban lasts for minutes, so a node that still answers the crawler's address never imposed one.
    const probe = await fakeNode({ address: '127.0.0.1' });
    const nodes = swarm.bootstrap.map(parseEndpoint);
    await Promise.all(nodes.map((node) => probe.ask(node, 'ping')));
    const answered = probe.answers.length;
    for (let n = 0; n < 150; n++) probe.ask(nodes[0], 'ping');
    await sleep(500);
    expect(probe.answers.length - answered, 'the nodes do ban').toBeLessThan(100);

    const replayed = scratch();
    expect((await weir('replay', recording, '--data', replayed)).code).toBe(0);
    const hashes = wanted.map(({ infohash }) => `'${infohash}'`).join();
    const sightings = `SELECT time, infohash, kind, client FROM sightings WHERE infohash IN (${hashes}) ORDER BY ALL`;
    expect(await sql(replayed, sightings)).toEqual(await sql(run.data, sightings));
  });

  it('with scrape, counts the one seeder that each torrent has', async () => {
    const swarm = await startSwarm({ nodes: 8, torrents: 3 });
    const run = crawl(swarm, { scrape: true, ids: 'neighbour' });
    const sizes = () => sql(run.data, 'SELECT seeders, leechers FROM torrents');
    await expect.poll(sizes, POLL).toEqual(Array(3).fill({ seeders: 1, leechers: 0 }));
    await run.stop();
  });

  it('works over IPv6 alone', async () => {
    const swarm = await startSwarm({ nodes: 4, torrents: 4, ipv6: true });
    const run = crawl(swarm, { host: '::1', nodes: 1 });
    await expect.poll(() => storedIn(run.data), POLL).toEqual(rowsFor(swarm.torrents));
    expect((await run.stop()).code).toBe(0);
  });
});
