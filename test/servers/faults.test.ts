import { spawnSync } from 'node:child_process';
import { rmSync, statfsSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { beforeAll, expect, it } from 'vitest';
import { hashOf, sighting, T0, torrent } from '../support/events.js';
import { describeWith } from '../support/needs.js';
import { scratch } from '../support/scratch.js';
import {
  describeWithCluster,
  describeWithServers,
  largeTorrent,
  linesOf,
  pipelineOf,
  range,
  startClickHouse,
  startCluster,
  startCuttingProxy,
  startKafka,
} from '../support/servers.js';
import { opened } from '../support/twin-stores.js';
import { fileWith, rows, start } from '../support/weir.js';

// The long version sets these: see docs/guarantees.md.
const KILLS = Number(process.env.WEIR_KILLS ?? 4);
const SEED = Number(process.env.WEIR_SEED ?? 1);
const OUTAGE_SECONDS = Number(process.env.WEIR_OUTAGE_SECONDS ?? 3);

const TORRENTS = 20;
const SIGHTINGS = 1000;
const KINDS = ['announce', 'get_peers', 'sample', 'announce'];
const DAY = 86_400_000_000;

/** Sightings of this round's torrents and of all earlier ones, over two days, with torrents that need parts among them. */
function eventsOf(round) {
  return range(SIGHTINGS, round * SIGHTINGS).flatMap((n) => {
    const infohash = hashOf((n * 7) % ((round + 1) * TORRENTS));
    const seen = sighting(n, { infohash, kind: KINDS[(n >> 3) % 4], time: T0 + (n % 2) * DAY + n });
    const index = (n * TORRENTS) / SIGHTINGS;
    return Number.isInteger(index) ? [seen, index % 3 === 0 ? largeTorrent(index, 600) : torrent(index)] : [seen];
  });
}

async function expectEachOnce(flags, rounds) {
  const events = range(rounds).flatMap(eventsOf);
  const [sightings, torrents] = ['sighting', 'torrent'].map((type) => events.filter((event) => event.type === type));
  const select = async (query) => (await rows('sql', query, ...flags)).map((row) => Object.values(row).join()).sort();
  const announces = (hash) => sightings.filter(({ infohash, kind }) => infohash === hash && kind === 'announce').length;
  expect(await select('SELECT toUnixTimestamp64Micro(time), infohash, kind FROM sightings')).toEqual(
    sightings.map(({ time, infohash, kind }) => [time, infohash, kind].join()).sort(),
  );
  expect(await select('SELECT infohash, name, size, announces FROM torrents')).toEqual(
    torrents.map(({ infohash, name, size }) => [infohash, name, size, announces(infohash)].join()).sort(),
  );
  expect(await select('SELECT infohash, path, size FROM files')).toEqual(
    torrents.flatMap(({ infohash, files }) => files.map(({ path, size }) => [infohash, path, size].join())).sort(),
  );
  const found = await rows('search', 'torrent', '--limit', '100000', ...flags);
  expect(found.map(({ infohash }) => infohash).sort()).toEqual(torrents.map(({ infohash }) => infohash).sort());
}

describeWithServers('faults', () => {
  let kafka, server;
  beforeAll(async () => void ([kafka, server] = await Promise.all([startKafka(), startClickHouse()])));

  /** File → Weir → Kafka → Weir → ClickHouse, in small batches and paced, so that a fault meets work in flight. */
  async function chain(name, flags = ['--clickhouse', `${server.url}/${name}`]) {
    await kafka.createTopic(name, 4);
    const topic = { brokers: [kafka.address], topic: name };
    const small = { batch_time: '100ms' };
    const storing = pipelineOf({
      all: { source: { kafka: { ...topic, group: name, types: ['sighting', 'torrent'], session_timeout: '3s' } } },
      sightings: { from: 'all', only: ['sighting'], sinks: [{ clickhouse: small }] },
      torrents: { from: 'all', only: ['torrent'], operators: ['tokenize'], sinks: [{ clickhouse: small }] },
    });
    const lag = () => kafka.lag(name, name).catch(() => NaN);
    const written = async () => {
      const ends = await kafka.admin((admin) => admin.fetchTopicOffsets(name));
      return ends.reduce((sum, { high }) => sum + Number(high), 0);
    };
    return {
      lag,
      async startStore() {
        const store = start(['run', storing, '--data', scratch(), ...flags]);
        await expect.poll(() => store.output.err).toContain('reads partitions');
        return store;
      },
      /** Resolves once the first of the round's events are in the topic. */
      async startWriter(round) {
        const writing = pipelineOf({
          events: {
            source: { jsonl: { paths: [fileWith('in.jsonl', linesOf(eventsOf(round)))] } },
            operators: [{ 'rate-limit': { rate: '700/s', burst: 1 } }],
            sinks: [{ kafka: { ...topic, ...small, message_bytes: '16KiB' } }],
          },
        });
        const before = await written();
        const writer = start(['run', writing, '--data', scratch()]);
        await expect.poll(written).toBeGreaterThan(before);
        return writer;
      },
      async finish(store, rounds) {
        await expect.poll(lag).toBe(0);
        expect(await store.stop()).toMatchObject({ code: 0 });
        await expectEachOnce(flags, rounds);
      },
    };
  }
  const succeeds = async (process) => expect(await process.ended).toMatchObject({ code: 0 });

  it(`keeps each event once through ${KILLS} kills, seed ${SEED}`, { timeout: 120_000 + KILLS * 60_000 }, async () => {
    const { startStore, startWriter, finish, lag } = await chain('kills');
    const delays = fc.sample(fc.noBias(fc.nat(1000)), { seed: SEED, numRuns: KILLS });
    const victims = ['store', 'writer', 'clickhouse', 'kafka', 'store', 'writer', 'store', 'writer', 'store', 'store'];
    let store = await startStore();
    for (const [round, delay] of delays.entries()) {
      let writer = await startWriter(round);
      await sleep(delay);
      const victim = victims[round % victims.length];
      await { store, writer, clickhouse: server, kafka }[victim].stop('SIGKILL');
      // Long enough for both sides to notice.
      if (victim === 'clickhouse' || victim === 'kafka') await sleep(1000);
      await Promise.all([server.start(), kafka.start()]);
      if (victim === 'store') store = await startStore();
      if (victim === 'writer') writer = await startWriter(round);
      await succeeds(writer);
      if (victim === 'clickhouse' || victim === 'kafka') await expect.poll(lag).toBe(0);
    }
    await finish(store, KILLS);
  });

  describeWithCluster('two crawlers, two stores and two shards of two replicas', () => {
    const timeout = 300_000 + KILLS * 120_000;
    it(`keep each event once on each replica through ${KILLS} kills, seed ${SEED}`, { timeout }, async () => {
      const cluster = await startCluster();
      await opened(cluster.at('whole'));
      const { startStore, startWriter, finish, lag } = await chain('whole', cluster.at('whole').flags);
      const stores = await Promise.all([startStore(), startStore()]);
      const draws = fc.sample(fc.noBias(fc.tuple(fc.nat(1000), fc.nat(3))), { seed: SEED, numRuns: KILLS });
      for (const [round, [delay, which]] of draws.entries()) {
        const writers = await Promise.all([startWriter(2 * round), startWriter(2 * round + 1)]);
        await sleep(delay);
        const [part, one] = [['clickhouse', 'store', 'writer', 'kafka'][round % 4], which % 2];
        const victim = { clickhouse: cluster.servers[which], store: stores[one], writer: writers[one], kafka }[part];
        await victim.stop('SIGKILL');
        if (part === 'store') stores[one] = await startStore();
        else if (part === 'writer') writers[one] = await startWriter(2 * round + one);
        else await sleep(1000).then(() => victim.start());
        for (const [index, writer] of writers.entries()) {
          // One that starts while the broker is down takes its address for a wrong one.
          const { code, err } = await writer.ended;
          if (part === 'kafka' && code === 1 && err.includes("can't reach Kafka"))
            await succeeds(await startWriter(2 * round + index));
          else expect(code, err).toBe(0);
        }
      }
      await expect.poll(lag, { timeout }).toBe(0);
      expect(await stores[0].stop()).toMatchObject({ code: 0 });
      await finish(stores[1], 2 * KILLS);
      // The reads above took either replica. No repair has run.
      for (const view of ['sightings', 'torrents', 'files']) {
        const body = `SELECT * FROM whole._shard_${view} ORDER BY ALL`;
        const held = await Promise.all(
          cluster.servers.map(async ({ url }) => (await fetch(url, { method: 'POST', body })).text()),
        );
        expect([held[1], held[3]]).toEqual([held[0], held[2]]);
        expect(held[0]).not.toBe(held[2]);
      }
      await cluster.stop();
    });
  });

  it('keeps each event once when inserts are applied but their answers are lost', async () => {
    const cut = new Set();
    const port = await startCuttingProxy(server.port, (request) => {
      const [, table] = /INSERT[+ ]INTO[+ ](_sightings|_search|_torrents|_announces)/.exec(request) ?? [];
      return table !== undefined && !cut.has(table) && cut.add(table);
    });
    const { startStore, startWriter, finish } = await chain('cuts', ['--clickhouse', `http://127.0.0.1:${port}/cuts`]);
    const store = await startStore();
    await succeeds(await startWriter(0));
    await finish(store, 1);
    expect([...cut].sort()).toEqual(['_announces', '_search', '_sightings', '_torrents']);
  });

  it('keeps each event once while consumers join and leave', async () => {
    const { startStore, startWriter, finish } = await chain('members');
    const first = await startStore();
    const [second, writer] = await Promise.all([startStore(), startWriter(0)]);
    await succeeds(writer);
    const last = await startWriter(1);
    expect(await first.stop()).toMatchObject({ code: 0 });
    await succeeds(last);
    await finish(second, 2);
    expect(second.output.err).toMatch(/partitions \d, \d of[^]*partitions \d, \d, \d, \d of/);
  });

  const outage = { timeout: 180_000 + OUTAGE_SECONDS * 1000 };
  it.each(['clickhouse', 'kafka'])(`waits for %s when it is down for ${OUTAGE_SECONDS} s`, outage, async (name) => {
    const { startStore, startWriter, finish } = await chain(`outage-${name}`);
    const store = await startStore();
    const writer = await startWriter(0);
    const down = name === 'kafka' ? kafka : server;
    await down.stop();
    await sleep(OUTAGE_SECONDS * 1000);
    await expect.poll(() => (name === 'kafka' ? writer : store).output.err).toContain('trying again');
    await down.start();
    await succeeds(writer);
    await finish(store, 1);
  });

  const mounting = (folder) => [
    'unshare',
    '-rm',
    'sh',
    '-c',
    'mkdir -p "$0" && mount -t tmpfs -o size=96m disk "$0" && exec "$@"',
    folder,
  ];
  const [command, ...args] = mounting(scratch());
  const canMount = spawnSync(command, [...args, 'true']).status === 0;

  describeWith(canMount, 'Linux with user namespaces, for a small disk')('a full disk', () => {
    it('holds the pipeline up until there is space again', async () => {
      const folder = scratch();
      const cramped = await startClickHouse({ folder, prefix: mounting(`${folder}/data`) });
      const { startStore, startWriter, finish, lag } = await chain('full', ['--clickhouse', `${cramped.url}/full`]);
      const store = await startStore();
      const disk = `/proc/${cramped.pid}/root${folder}/data`;
      const { blocks, bsize } = statfsSync(disk);
      expect(() => writeFileSync(`${disk}/filler`, Buffer.alloc(blocks * bsize))).toThrow('ENOSPC');
      await Promise.all([succeeds(await startWriter(0)), succeeds(await startWriter(1))]);
      await expect.poll(() => store.output.err).toMatch(/space.*trying again/i);
      expect(await lag()).toBeGreaterThan(0);
      rmSync(`${disk}/filler`);
      await finish(store, 2);
    });
  });
});
