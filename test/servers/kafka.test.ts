import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import kafkajs from 'kafkajs';
import { filter, identity, pipe, tap } from 'rxjs';
import { beforeAll, expect, it } from 'vitest';
import { withinRun } from '../../engine/run.js';
import { withHolds } from '../../engine/flow.js';
import { holdInQueue } from '../../engine/hold.js';
import { dedupe } from '../../operators/dedupe.js';
import { cutIntoParts } from '../../protocols/kafka/parts.js';
import { kafkaSink } from '../../sinks/kafka.js';
import { jsonlSource } from '../../sources/jsonl.js';
import { kafkaSource } from '../../sources/kafka.js';
import { testRun } from '../support/engine.js';
import { hashOf, sighting, torrent } from '../support/events.js';
import { webServer } from '../support/hook.js';
import { atEnd, scratch } from '../support/scratch.js';
import {
  describeWithServers,
  freePorts,
  largeTorrent,
  linesOf,
  pipelineOf,
  range,
  sharedKafka,
} from '../support/servers.js';
import { ACCOUNT as account } from '../support/servers/shared.mjs';
import { row, writeAll } from '../support/sinks.js';
import { fileWith, parseLines, start, weir } from '../support/weir.js';

describeWithServers('Kafka', () => {
  let kafka;
  beforeAll(async () => void (kafka = await sharedKafka()));

  const execute = (run, pipeline) => withinRun(run, () => run.execute(pipeline));
  const write = (topic, events, options = {}) => {
    const sink = kafkaSink({ brokers: [kafka.address], topic, keep_addresses: true, ...options });
    return execute(testRun(), jsonlSource({ paths: [fileWith('in.jsonl', linesOf(events))] }).pipe(sink));
  };
  function join(topic, options = {}, operator = identity, settings = {}) {
    const run = testRun(settings);
    const events = [];
    const source = kafkaSource({ brokers: [kafka.address], topic, group: topic, ...options });
    const ended = execute(run, source.pipe(operator, withHolds(filter((event) => void events.push(event)))));
    atEnd(() => run.stop());
    return { run, events, ended, stop: () => (run.stop(), ended) };
  }
  async function read(topic, options = {}) {
    const member = join(topic, { stop_at_end: true, ...options });
    await member.ended;
    return member.events;
  }
  const produce = (topic, text, ...args) => kafka.kcat(['-P', '-t', topic, ...args], text);
  const consume = (topic) => parseLines(kafka.kcat(['-C', '-t', topic, '-e', '-J']));
  /** The broker confirms a transaction's end before it writes the marker that lets readers past it. */
  const untilReadableUpTo = (topic, offset) =>
    expect.poll(() => kafka.admin((admin) => admin.fetchTopicOffsets(topic))).toMatchObject([{ high: `${offset}` }]);
  const sightings = (count, first) => range(count, first).map((n) => sighting(n));

  it('writes the JSON form for kcat, with only brokers and a topic given', async () => {
    const source = { jsonl: { paths: [fileWith('in.jsonl', linesOf([torrent(1)]))], types: ['torrent'] } };
    const to = (topic) => [{ kafka: { brokers: [kafka.address], topic } }];
    const pipeline = pipelineOf({
      whole: { source, operators: ['tokenize'], sinks: to('plain') },
      names: { from: 'whole', operators: [{ select: { fields: ['name'] } }], sinks: to('rows') },
    });
    expect(await weir('run', pipeline, '--data', scratch())).toMatchObject({ code: 0 });
    const [{ key, payload }] = consume('plain');
    expect(key).toBe(hashOf(1));
    expect(JSON.parse(payload)).toEqual({ v: 1, ...torrent(1), time: '2026-01-01T00:00:00.000001Z' });
    expect(consume('rows')).toMatchObject([{ key, payload: '{"name":"torrent 1"}' }]);
  });

  it("creates a topic as asked, and puts each key where Java's partitioner does", async () => {
    const events = range(300).map((n) => sighting(n, { infohash: hashOf(n % 30) }));
    await write('keyed', events, { create: { partitions: 5, retention: '2h' } });
    await kafka.createTopic('reference', 5);
    produce(
      'reference',
      range(30)
        .map((n) => `${hashOf(n)}:x\n`)
        .join(''),
      '-K:',
      '-X',
      'partitioner=murmur2',
    );
    const places = (topic) => new Set(consume(topic).map(({ key, partition }) => `${key} ${partition}`));
    expect(places('keyed')).toEqual(places('reference'));
    const resources = [{ type: 2, name: 'keyed', configNames: ['retention.ms', 'segment.ms'] }];
    const described = await kafka.admin((admin) => admin.describeConfigs({ resources }));
    expect(described.resources[0].configEntries.map(({ configValue }) => configValue)).toEqual(['7200000', '7200000']);
  });

  it.each(['none', 'gzip', 'snappy', 'lz4', 'zstd'])('reads what kcat compressed with %s', async (codec) => {
    const events = sightings(3000);
    await kafka.createTopic(codec);
    produce(codec, linesOf(events), '-X', `compression.codec=${codec}`);
    expect(await read(codec)).toEqual(events);
    const log = readFileSync(`${kafka.logs}/${codec}-0/${'0'.repeat(20)}.log`);
    expect(log.length < linesOf(events).length / 2).toBe(codec !== 'none');
  });

  it.each(['snappy', 'lz4', 'zstd'])('reads what Java compressed with %s', async (codec) => {
    const events = sightings(3000);
    await kafka.createTopic(`java-${codec}`, 1, [{ name: 'compression.type', value: codec }]);
    await write(`java-${codec}`, events);
    expect(await read(`java-${codec}`)).toEqual(events);
  });

  it('carries a torrent of 166,067 files whole', async () => {
    const events = [torrent(1), largeTorrent(2, 166_067), torrent(3)];
    await write('large', events);
    expect(isDeepStrictEqual(await read('large'), events)).toBe(true);
    expect(await kafka.lag('large', 'large')).toBe(0);
  });

  it("doesn't commit past an event whose parts are still to come", async () => {
    const [first, second] = cutIntoParts(Buffer.from(linesOf([torrent(1)]).trim()), 150);
    const send = ({ value, header }) => produce('halves', value, '-H', `weir-part=${header}`);
    send(first);
    produce('halves', linesOf([torrent(2)]));
    expect(await read('halves')).toEqual([torrent(2)]);
    send(second);
    expect(await read('halves')).toEqual([torrent(2), torrent(1)]);
    expect(await kafka.lag('halves', 'halves')).toBe(0);
  });

  it('sends an unreadable message to the dead letters, and goes on', async () => {
    produce('mixed', `not json\n{"v":2}\n${linesOf([sighting(1), torrent(2)])}`);
    const { run, events, ended } = join('mixed', { stop_at_end: true, types: ['torrent'] });
    await ended;
    expect(events).toEqual([torrent(2)]);
    expect(run.letters).toMatchObject([
      { subject: 'not json', reason: expect.stringContaining('mixed, partition 0, offset 0: ') },
      { subject: '{"v":2}', reason: 'mixed, partition 0, offset 1: v: written by a newer Weir' },
    ]);
    expect(run.stages[0]).toMatchObject({ in: 4, out: 1, dropped: 1, failed: 2 });
    expect(await kafka.lag('mixed', 'mixed')).toBe(0);
  });

  it("reads another program's text and JSON, with each record's key, headers and time", async () => {
    const before = Date.now() * 1000;
    produce('foreign', 'ann:{"id":1500000000000000121}\nbob:{"id":2,"time":1772359200}\n', '-K:', '-H', 'from=shop');
    const rows = await read('foreign', { types: ['row'], meta: 'kafka' });
    const record = { key: 'ann', headers: { from: 'shop' }, topic: 'foreign', partition: 0, offset: 0 };
    expect(rows).toMatchObject([{ fields: { id: 1500000000000000121n, kafka: record } }, { time: 1772359200e6 }]);
    const [{ ts }] = consume('foreign');
    expect([rows[0].time, Date.parse(rows[0].fields.kafka.timestamp), ts * 1000 >= before]).toEqual([
      ts * 1000,
      ts,
      true,
    ]);
    const lines = await read('foreign', { format: 'text', group: 'foreign-text' });
    expect(lines.map(({ fields }) => fields)).toEqual([
      { line: '{"id":1500000000000000121}' },
      { line: '{"id":2,"time":1772359200}' },
    ]);
  });

  it('takes the topic, key and headers from fields, up to its bound', async () => {
    const events = ['a', 'b', 'no topic', 'c', 'a'].map((to, n) =>
      row({ to, user: { id: 1500000000000000120n + BigInt(n) } }),
    );
    const options = {
      topic: 'routed-{{ to }}',
      key: '{{ user.id }}',
      headers: { to: 'x{{ to }}' },
      max_topics: 2,
      create: { partitions: 1 },
    };
    const { letters } = await writeAll(kafkaSink({ brokers: [kafka.address], ...options }), events);
    expect(letters.map(({ reason }) => reason)).toEqual([
      expect.stringContaining('not "routed-no topic"'),
      expect.stringContaining('max_topics (2)'),
    ]);
    expect(consume('routed-a').map(({ key }) => key)).toEqual(['1500000000000000120', '1500000000000000124']);
    expect(consume('routed-b')).toMatchObject([
      { headers: ['to', 'xb'], payload: '{"to":"b","user":{"id":1500000000000000121}}' },
    ]);
  });

  it('starts a new group at the beginning, a time or the end, and a known one where it was', async () => {
    await write('times', sightings(2));
    await sleep(5);
    const between = new Date().toISOString();
    await write('times', sightings(2, 2));
    expect(await read('times', { group: 'all' })).toEqual(sightings(4));
    expect(await read('times', { group: 'since', start: between })).toEqual(sightings(2, 2));
    expect(await read('times', { group: 'new', start: 'End' })).toEqual([]);
    await write('times', sightings(1, 4));
    for (const group of ['all', 'since', 'new']) {
      expect(await read('times', { group, start: 'end' })).toEqual(sightings(1, 4));
    }
  });

  it("reaches the end of a topic that ends in a transaction's marker", async () => {
    await kafka.createTopic('marked');
    produce('marked', linesOf(sightings(2)), '-X', 'transactional.id=once');
    await untilReadableUpTo('marked', 3);
    expect(await read('marked')).toEqual(sightings(2));
    expect(await read('marked')).toEqual([]);
  });

  it.each([
    ['commit', [sighting(1), sighting(2)]],
    ['abort', [sighting(2)]],
  ])('ends at an open transaction, and goes on from there after its %s', async (outcome, rest) => {
    const topic = `open-${outcome}`;
    await write(topic, [sighting(0)], { create: { partitions: 1 } });
    const client = new kafkajs.Kafka({ brokers: [kafka.address], logLevel: kafkajs.logLevel.NOTHING });
    const producer = client.producer({ transactionalId: topic });
    atEnd(() => producer.disconnect());
    await producer.connect();
    const transaction = await producer.transaction();
    await transaction.send({ topic, messages: [{ value: linesOf([sighting(1)]) }] });
    await write(topic, [sighting(2)]);
    expect(await read(topic)).toEqual([sighting(0)]);
    await transaction[outcome]();
    await untilReadableUpTo(topic, 4);
    expect(await read(topic)).toEqual(rest);
  });

  it.each([
    ['shorter', 2],
    ['longer', 9],
  ])('warns of a topic that was created again and is %s, and reads all of it', async (word, count) => {
    const topic = `again-${word}`;
    await kafka.createTopic(topic);
    const member = join(topic, { start: 'end' });
    await expect.poll(() => kafka.members(topic)).toHaveLength(1);
    produce(topic, linesOf(sightings(5)));
    await expect.poll(() => member.events).toHaveLength(5);
    await expect.poll(() => kafka.lag(topic, topic)).toBe(0);
    await kafka.admin((admin) => admin.deleteTopics({ topics: [topic] }));
    await expect.poll(() => kafka.createTopic(topic)).toBe(true);
    produce(topic, linesOf(sightings(count, 100)));
    await expect.poll(() => new Set(member.events.map(({ id }) => id)).size).toBe(5 + count);
    await expect.poll(() => member.run.logged.join('\n')).toContain('it was deleted and created again');
    await member.stop();
  });

  it('logs commits that keep failing, and when they work again', async () => {
    const limitOffsets = (value) =>
      kafka.admin((admin) => {
        const configEntries = [
          { name: 'cleanup.policy', value: 'compact' },
          { name: 'max.message.bytes', value },
        ];
        const type = kafkajs.ConfigResourceTypes.TOPIC;
        return admin.alterConfigs({ resources: [{ type, name: '__consumer_offsets', configEntries }] });
      });
    await kafka.createTopic('refused');
    const member = join('refused');
    await expect.poll(() => kafka.members('refused')).toHaveLength(1);
    await limitOffsets('20');
    try {
      produce('refused', linesOf(sightings(3)));
      await expect.poll(() => member.run.logged.join('\n')).toContain('commits for refused keep failing');
    } finally {
      await limitOffsets('1048588');
    }
    await expect.poll(() => member.run.logged.join('\n')).toContain('commits for refused work again');
    expect(await kafka.lag('refused', 'refused')).toBe(0);
    await member.stop();
  });

  it('commits nothing in a dry run', async () => {
    await write('dry', sightings(2));
    const { events, ended } = join('dry', { stop_at_end: true }, identity, { dry: true });
    await ended;
    expect(events).toHaveLength(2);
    expect(await kafka.lag('dry', 'dry')).toBe(2);
  });

  it('stops reading behind an unsettled event, stays in its group, and lets another member join', async () => {
    const events = range(60).map((n) => largeTorrent(n, 2000));
    await write('held', events, { create: { partitions: 2 } });
    let held;
    const options = { session_timeout: '4s' };
    const slow = join('held', options, withHolds(tap(() => (held ??= holdInQueue()))));
    await expect.poll(() => slow.events.length).toBeGreaterThan(10);
    const members = await kafka.members('held');
    await sleep(6000);
    expect(slow.events.length).toBeLessThan(40);
    expect(await kafka.members('held')).toEqual(members);
    // Each partition has a position of its own, and only that of the held event stays.
    const heldPartition = consume('held').find(({ key }) => key === slow.events[0].infohash).partition;
    const [{ partitions }] = await kafka.admin(async (admin) => {
      // kafkajs knows no broker to ask for offsets until it has fetched metadata.
      await admin.listTopics();
      return admin.fetchOffsets({ groupId: 'held', topics: ['held'] });
    });
    expect(partitions.find(({ partition }) => partition === heldPartition).offset).toBe('-1');

    const other = join('held', options);
    await expect.poll(() => other.events.length).toBeGreaterThan(0);
    expect(await kafka.members('held')).toContain(members[0]);
    held.release();
    await expect.poll(() => kafka.lag('held', 'held')).toBe(0);
    await Promise.all([slow.stop(), other.stop()]);
    expect(new Set([...slow.events, ...other.events].map(({ infohash }) => infohash)).size).toBe(60);
  });

  it("doesn't commit past an event at work when a rebalance repeats it and the repeat is dropped", async () => {
    await write('repeated', sightings(40), { create: { partitions: 2 } });
    const holds = [];
    const work = pipe(dedupe({ by: ['infohash'], window: '1d' }), withHolds(tap(() => holds.push(holdInQueue()))));
    const first = join('repeated', {}, work);
    await expect.poll(() => first.events.length).toBe(40);
    const second = join('repeated');
    const { drops } = first.run.stages.find(({ id }) => id === 'dedupe');
    await expect.poll(() => second.events.length + drops.get('duplicate')).toBe(40);
    await expect.poll(() => kafka.lag('repeated', 'repeated')).toBeLessThan(40);
    // Long enough for several commits.
    await sleep(3000);
    expect(await kafka.lag('repeated', 'repeated')).toBe(drops.get('duplicate'));
    for (const hold of holds) hold.release();
    await expect.poll(() => kafka.lag('repeated', 'repeated')).toBe(0);
    await Promise.all([first.stop(), second.stop()]);
  });

  it('serves two topics under one group name, and waits for one that is missing', async () => {
    await write('left', sightings(1));
    const members = ['left', 'right'].map((topic) => join(topic, { group: 'both' }));
    await expect.poll(() => members[1].run.logged.join()).toContain('topic right: no such topic yet');
    await write('right', sightings(1, 1));
    await expect.poll(() => kafka.members('both')).toHaveLength(2);
    await write('left', sightings(1, 2));
    await expect.poll(() => members.map(({ events }) => events.at(-1))).toEqual([sighting(2), sighting(1)]);
    await Promise.all(members.map(({ stop }) => stop()));
  });

  it.each(['plain', 'scram-sha-512'])('writes and reads over TLS with SASL %s', async (sasl) => {
    const secure = { brokers: [kafka.secureAddress], tls_ca: kafka.ca, sasl, ...account };
    await write(`secure-${sasl}`, sightings(2), secure);
    expect(await read(`secure-${sasl}`, secure)).toEqual(sightings(2));
  });

  const tokenFor = (seconds) =>
    [{ alg: 'none' }, { sub: 'crawler', exp: Date.now() / 1000 + seconds }]
      .map((part) => `${Buffer.from(JSON.stringify(part)).toString('base64url')}.`)
      .join('');

  it('logs in with a token from an OAuth server, which is asked once a stage, or from a file', async () => {
    const issuer = await webServer(() => [200, {}, JSON.stringify({ access_token: tokenFor(900), expires_in: 900 })]);
    const secure = { brokers: [kafka.secureAddress], tls_ca: kafka.ca };
    const client = { username: 'my id', password: 'a:b', scope: 'kafka write', extensions: ['logicalCluster=a=1'] };
    await write('oauth', sightings(2), { ...secure, ...client, token_url: `${issuer.url}/token` });
    expect(issuer.requests).toMatchObject([
      {
        url: '/token',
        headers: { authorization: `Basic ${btoa('my%20id:a%3Ab')}` },
        body: 'grant_type=client_credentials&scope=kafka+write',
      },
    ]);
    const token_file = fileWith('token', `${tokenFor(900)}\r\n`);
    expect(await read('oauth', { ...secure, token_file })).toEqual(sightings(2));
  });

  it('says plainly what keeps it out, and never the password', async () => {
    const issuer = await webServer(() => [401, {}, JSON.stringify({ error: `invalid_client ${account.password}` })]);
    const bearer = { brokers: [kafka.secureAddress], tls_ca: kafka.ca };
    const [closed] = await freePorts(1);
    await kafka.createTopic('small', 1, [{ name: 'max.message.bytes', value: '100' }]);
    const secure = { brokers: [kafka.secureAddress], ...account };
    const cases = [
      [{ brokers: [`127.0.0.1:${closed}`] }, /can't reach Kafka at .*(ECONNREFUSED|refused)/],
      [{ ...secure, tls_ca: kafka.ca, password: 'sesame-wrong' }, /wrong user name or password/],
      [{ ...secure, tls: true }, /self-signed certificate/],
      [{ ...secure, tls_ca: 'missing.pem' }, /can't read missing.pem: no such file/],
      [secure, /tls/],
      [{ ...bearer, ...account, token_url: `${issuer.url}/sesame` }, /gave no token: status 401 invalid_client/],
      [{ ...bearer, token_file: fileWith('token', tokenFor(-900)) }, /refused the token.*invalid_token/],
      [{ ...bearer, token_file: fileWith('token', '{"sesame": 1}') }, /token should hold a token and nothing else/],
      [{ topic: 'small' }, /set message_bytes/],
      [{ topic: 'thrice', create: { partitions: 1, replicas: 3 } }, /eplication.factor/],
    ];
    for (const [options, message] of cases) {
      const source = { jsonl: { paths: [fileWith('in.jsonl', linesOf(sightings(1)))] } };
      const sinks = [{ kafka: { brokers: [kafka.address], topic: 'refused', ...options } }];
      const { code, err } = await start(['run', pipelineOf({ one: { source, sinks } }), '--data', scratch()]).ended;
      expect({ code, err }).toEqual({ code: 1, err: expect.stringMatching(message) });
      expect(err).not.toMatch(/sesame|\n\s+at /);
    }
  });
});
