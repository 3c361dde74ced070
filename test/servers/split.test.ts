import { createSocket } from 'node:dgram';
import { beforeAll, expect, it } from 'vitest';
import { sighting } from '../support/events.js';
import { SELECTORS, serveGraph } from '../support/friend-site.js';
import { scratch } from '../support/scratch.js';
import {
  describeWithServers,
  freePorts,
  linesOf,
  pipelineOf,
  sharedDatabase,
  sharedKafka,
} from '../support/servers.js';
import { ACCOUNT } from '../support/servers/shared.mjs';
import { describeWithLibtorrent, startSwarm } from '../support/swarm.js';
import { fileWith, parseLines, rows, set, start, weir } from '../support/weir.js';

describeWithServers('the split pipelines', () => {
  let kafka, database;
  beforeAll(async () => void ([kafka, database] = await Promise.all([sharedKafka(), sharedDatabase()])));

  const run = (pipeline, params = {}) =>
    start([
      'run',
      pipeline,
      '--data',
      scratch(),
      '--clickhouse',
      database,
      ...set({ brokers: kafka.address, ...params }),
    ]);
  const ask = (...args) => rows(...args, '--clickhouse', database);
  const consume = (topic) => parseLines(kafka.kcat(['-C', '-t', topic, '-e']));

  it.each([
    ['for-ever', { 'retention.ms': -1 }, false],
    ['open-segment', { 'retention.ms': 60_000 }, false],
    ['compacted', { 'retention.ms': 60_000, 'segment.ms': 60_000, 'cleanup.policy': 'compact' }, false],
    ['brief', { 'retention.ms': 3_600_000, 'segment.ms': 3_600_000 }, true],
  ])(
    'write addresses to an existing topic only if it keeps them no longer than asked: %s',
    async (topic, config, has) => {
      await kafka.createTopic(
        topic,
        1,
        Object.entries(config).map(([name, value]) => ({ name, value: String(value) })),
      );
      const source = {
        jsonl: {
          paths: [fileWith('in.jsonl', linesOf([sighting(1, { address: '192.0.2.7', port: 1 })]))],
          types: ['sighting'],
        },
      };
      const sink = {
        brokers: [kafka.address],
        topic,
        keep_addresses: true,
        create: { partitions: 1, retention: '1h' },
      };
      const { err } = await weir('run', pipelineOf({ all: { source, sinks: [{ kafka: sink }] } }), '--data', scratch());
      expect(consume(topic).map(({ address }) => address === '192.0.2.7')).toEqual([has]);
      expect(err.includes('no addresses are written')).toBe(!has);
    },
  );

  it.each(['segment.ms', 'retention.ms'])('create a topic without the %s that the broker refuses', async (setting) => {
    const topic = `refuses-${setting}`;
    const source = {
      jsonl: { paths: [fileWith('in.jsonl', linesOf([sighting(1, { address: '192.0.2.7', port: 1 })]))] },
    };
    const sink = { brokers: [kafka.address], topic, keep_addresses: true, create: { partitions: 3, retention: '1h' } };
    const pipeline = pipelineOf({ all: { source, sinks: [{ kafka: sink }] } });
    const { err } = await weir('run', pipeline, '--data', scratch());
    expect(err).toMatch(new RegExp(`no addresses are written.*the broker refused its ${setting}`));
    expect(consume(topic).map(({ address }) => address)).toEqual([undefined]);
    expect(await kafka.admin((admin) => admin.fetchTopicOffsets(topic))).toHaveLength(3);
    const resources = [{ type: 2, name: topic, configNames: ['retention.ms'] }];
    const described = await kafka.admin((admin) => admin.describeConfigs({ resources }));
    expect(described.resources[0].configEntries[0].configValue === '3600000').toBe(setting === 'segment.ms');
  });

  it('say when crawlers of one topic have different peer keys, over TLS with a login', async () => {
    const sightings_topic = 'keyed';
    const secure = { brokers: kafka.secureAddress, tls_ca: kafka.ca, ...ACCOUNT, sightings_topic };
    const count = () => consume(sightings_topic).filter(({ type }) => type === 'sighting').length;
    await kafka.createTopic(sightings_topic);
    await kafka.createTopic('keyed-torrents');
    async function crawl(params) {
      const [[port], before] = [await freePorts(1), count()];
      const network = { bootstrap: '', allow_private: true, host: '127.0.0.1', port, nodes: 1, topic_retention: 0 };
      const crawler = run('split-crawler', { ...secure, ...network, ...params });
      const socket = createSocket('udp4');
      const query = `d1:ad2:id20:${'a'.repeat(20)}9:info_hash20:${'b'.repeat(20)}e1:q9:get_peers1:t2:aa1:y1:qe`;
      await expect
        .poll(() => (socket.send(query, port, '127.0.0.1'), count()), { interval: 700 })
        .toBeGreaterThan(before);
      socket.close();
      return (await crawler.stop()).err;
    }
    const store = async (group) => {
      const params = { ...secure, torrents_topic: 'keyed-torrents', group, stop_at_end: true };
      const clickhouse = await sharedDatabase();
      return (await weir('run', 'split-store', '--data', scratch(), '--clickhouse', clickhouse, ...set(params))).err;
    };
    const shared = { peer_key: 'one key for all crawlers' };
    expect((await crawl(shared)) + (await crawl(shared)) + (await store('same-keys'))).not.toContain('peer key');
    expect(await crawl({})).toMatch(/has a peer key of its own.*WEIR_PEER_KEY/);
    expect(await store('other-keys')).toMatch(/keyed has sightings under 2 peer keys.*WEIR_PEER_KEY/);
  });

  describeWithLibtorrent('on a swarm', () => {
    it('find every torrent once, though one of two resolvers is killed', { timeout: 400_000 }, async () => {
      const swarm = await startSwarm({ nodes: 12, torrents: 24 });
      // An address each, since libtorrent rations what one address may send it.
      const network = (n) => ({ bootstrap: swarm.bootstrap.join(), allow_private: true, host: `127.200.${n}.1` });
      const crawler = run('split-crawler', { ...network(1), port: 0, nodes: 2, peer_key: 'one key for all crawlers' });
      const resolver = { session_timeout: '6s' };
      // This one is held back, so that it dies with work in hand.
      const doomed = run('split-resolver', { ...network(2), ...resolver, destinations_per_second: 1 });
      await expect.poll(() => doomed.output.err).toContain('reads partitions');
      await expect.poll(() => consume('sightings').length, { interval: 500 }).toBeGreaterThan(10);
      const survivor = run('split-resolver', { ...network(3), ...resolver });
      const store = run('split-store');
      await expect.poll(() => kafka.members('weir-resolvers')).toHaveLength(2);
      await expect.poll(() => consume('torrents').length).toBeGreaterThan(0);
      await doomed.stop('SIGKILL');
      expect(new Set(consume('torrents').map(({ infohash }) => infohash)).size).toBeLessThan(24);

      const stored = async () => (await ask('sql', 'SELECT count() AS count FROM torrents'))[0].count;
      await expect.poll(stored, { timeout: 180_000, interval: 1000 }).toBe(24);
      for (const process of [crawler, survivor]) expect(await process.stop()).toMatchObject({ code: 0 });
      await expect.poll(() => kafka.lag('weir-store-sightings', 'sightings')).toBe(0);
      expect(await store.stop()).toMatchObject({ code: 0 });

      const words = new Set(swarm.torrents.map(({ name }) => name.split(' ')[0]));
      const found = (await Promise.all([...words].map((word) => ask('search', word)))).flat();
      const essence = (torrents) => torrents.map(({ infohash, name, size }) => [infohash, name, size].join()).sort();
      expect(essence(found)).toEqual(essence(swarm.torrents));
      const sightings = consume('sightings').filter(({ type }) => type === 'sighting');
      expect(sightings.every(({ address }) => address.startsWith('127.'))).toBe(true);
      expect(await ask('sql', "SELECT count() AS rows, countIf(address != '') AS addresses FROM sightings")).toEqual([
        { rows: sightings.length, addresses: 0 },
      ]);
    });
  });

  it('carry friend pages through Kafka to the server', async () => {
    const site = await serveGraph({ a: ['b', 'c'], b: ['a', 'd'], c: ['gone'], d: [] });
    const crawl = run('split-friends', { url: site.options.url, root: 'a', ...SELECTORS, delay: 0 });
    expect(await crawl.ended).toMatchObject({ code: 0 });
    expect(await run('split-friends-store', { stop_at_end: true }).ended).toMatchObject({ code: 0 });
    expect(await ask('sql', 'SELECT path, status FROM users ORDER BY name')).toEqual([
      { path: ['a'], status: 'fetched' },
      { path: ['a', 'b'], status: 'fetched' },
      { path: ['a', 'c'], status: 'fetched' },
      { path: ['a', 'b', 'd'], status: 'fetched' },
      { path: ['a', 'c', 'gone'], status: 'missing' },
    ]);
    expect(await ask('sql', 'SELECT count() AS count FROM friendships')).toEqual([{ count: 5 }]);
  });
});
