import { writeFileSync } from 'node:fs';
import { join as joinPath } from 'node:path';
import { identity, pipe } from 'rxjs';
import { beforeAll, expect, it } from 'vitest';
import { withinRun } from '../../engine/run.js';
import { aggregate, clickhouse, dedupe, defineSink, fanOut, kafkaSource, resolve, tokenize } from '../../index.js';
import { testRun } from '../support/engine.js';
import { hashOf, sighting, T0, torrentFile } from '../support/events.js';
import { spec } from '../support/flow.js';
import { atEnd, scratch } from '../support/scratch.js';
import { describeWithServers, linesOf, pipelineOf, range, sharedDatabase, sharedKafka } from '../support/servers.js';
import { parseLines, start } from '../support/weir.js';

describeWithServers('aggregate, from Kafka', () => {
  let kafka;
  beforeAll(async () => void (kafka = await sharedKafka()));

  const WINDOWS = { every: '5s', lateness: '1s', by: ['infohash'], count: 'n' };
  const HASHES = 7;
  /** Ten a second, and each hash has 50 in seven windows. */
  const sightings = (count, first) =>
    range(count, first).map((n) => sighting(n, { time: T0 + n * 100_000, infohash: hashOf(n % HASHES) }));
  const keyOf = (time, infohash) => `${(time - T0) / 1e6} ${infohash}`;
  const tableOf = (rows) => new Map(rows.map(({ time, infohash, n }) => [keyOf(Date.parse(time) * 1000, infohash), n]));
  function wantedOf(events) {
    const table = new Map();
    for (const { time, infohash } of events) {
      const key = keyOf(time - (time % 5e6), infohash);
      table.set(key, (table.get(key) ?? 0) + 1);
    }
    return table;
  }

  /** The last of the four partitions stays empty. */
  function produce(topic, events, partitionOf = ({ id }) => (id % 10 === 0 ? 2 : id % 2)) {
    for (const partition of range(3)) {
      const own = events.filter((event) => partitionOf(event) === partition);
      kafka.kcat(['-P', '-t', topic, '-p', `${partition}`, '-X', 'batch.num.messages=500'], linesOf(own));
    }
  }
  const sourceOf = (topic, more) => ({ brokers: [kafka.address], topic, group: topic, session_timeout: '6s', ...more });

  function join(topic, rows, options, windows, before = identity, { beside, ...settings } = {}) {
    const run = testRun(settings);
    const write = async (batch) => void rows.push(...batch.map(({ fields }) => fields));
    const sink = defineSink({ ...spec, name: 'rows', takes: ['row'], open: () => ({ write }) });
    const counting = pipe(aggregate({ ...WINDOWS, ...windows }), sink());
    const pipeline = kafkaSource(sourceOf(topic, options)).pipe(before, beside ? fanOut(beside, counting) : counting);
    const ended = withinRun(run, () => run.execute(pipeline));
    atEnd(() => run.stop());
    return { run, ended, stop: () => (run.stop(), ended) };
  }

  it('gives only whole windows through a kill, and a run that ends leaves the last for the next to complete', async () => {
    await kafka.createTopic('killed', 4);
    const [first, second, third] = [sightings(6025, 0), sightings(3000, 6025), sightings(1000, 9025)];
    const run = (options) => {
      const stream = { source: { kafka: sourceOf('killed', options) }, operators: [{ aggregate: WINDOWS }] };
      return start(['run', pipelineOf({ a: { ...stream, sinks: ['jsonl'] } }), '--data', scratch()]);
    };
    produce('killed', first);
    const killed = run();
    await expect.poll(() => kafka.lag('killed', 'killed')).toBeLessThan(first.length);
    const before = parseLines((await killed.stop('SIGKILL')).out);
    produce('killed', second);
    const between = await run({ stop_at_end: true }).ended;
    expect(tableOf([...before, ...parseLines(between.out)])).toEqual(wantedOf([...first, ...second]));
    produce('killed', third);
    const last = await run({ stop_at_end: true }).ended;
    const rows = [...before, ...parseLines(between.out), ...parseLines(last.out)];
    expect(tableOf(rows)).toEqual(wantedOf([...first, ...second, ...third]));
    expect(parseLines(last.out).length).toBeLessThan(30 * HASHES);
    expect(await kafka.lag('killed', 'killed')).toBeLessThanOrEqual(3 * 1000);
    expect([last.code, last.err]).toEqual([0, expect.not.stringContaining('late')]);
  });

  it('reads a backlog of uneven partitions within max_keys, and closes the last window when the topic is quiet', async () => {
    await kafka.createTopic('uneven', 4);
    const [events, rows] = [sightings(20_000, 0), []];
    produce('uneven', events);
    const member = join('uneven', rows, {}, { max_keys: 2400 });
    await Promise.race([member.ended, expect.poll(() => kafka.lag('uneven', 'uneven')).toBe(0)]);
    await member.stop();
    expect(rows).toHaveLength(wantedOf(events).size);
    expect(tableOf(rows)).toEqual(wantedOf(events));
  });

  it('tells an event that is late from those that it reads twice', async () => {
    await kafka.createTopic('straggler', 4);
    const rows = [];
    const read = async (events) => {
      produce('straggler', events, ({ id }) => id % 2);
      const { run, ended } = join('straggler', rows, { stop_at_end: true });
      await ended;
      return run.letters.map(({ subject }) => subject.id);
    };
    expect(await read(sightings(1025, 0))).toEqual([]);
    expect(await read([...sightings(500, 1025), ...sightings(1, 3)])).toEqual([3]);
    expect(await read(sightings(500, 1525))).toEqual([]);
    expect(tableOf(rows)).toEqual(wantedOf(sightings(2025, 0)));
  });

  it.each(['unstored', 'stored'])('counts each torrent once through a rebalance after resolve: %s', async (kind) => {
    const [topic, folder, rows] = [`resolved-${kind}`, scratch(), []];
    await kafka.createTopic(topic, 4);
    const files = range(40).map((n) => torrentFile({ name: `torrent ${n}`, length: 1 + n }));
    for (const { infohash, bytes } of files) writeFileSync(joinPath(folder, `${infohash}.torrent`), bytes);
    const seen = (n, file) => sighting(n, { time: T0 + n * 100_000, infohash: files[file].infohash });
    const byHash = ({ infohash }) => parseInt(infohash[0], 16) % 3;
    const server = kind === 'stored' && (await sharedDatabase());
    const member = () => {
      const resolving = resolve({ folder, via: [], skip_stored: kind === 'stored' });
      const settings = server ? { clickhouse: server, beside: pipe(tokenize(), clickhouse()) } : {};
      return join(topic, rows, {}, { lateness: '20s' }, resolving, settings);
    };
    produce(
      topic,
      range(90).map((n) => seen(n, n % 30)),
      byHash,
    );
    const first = member();
    const stage = (name) => first.run.stages.find(({ id }) => id === name);
    await expect.poll(() => (server ? stage('clickhouse').out : stage('aggregate').in)).toBe(30);
    const second = member();
    await expect.poll(() => kafka.members(topic)).toHaveLength(2);
    const later = range(10, 30).map((file) => seen(file + 400, file));
    produce(topic, later, byHash);
    await expect.poll(() => tableOf(rows).size).toBeGreaterThanOrEqual(30);
    await Promise.all([first.stop(), second.stop()]);
    const early = rows.filter(({ time }) => Date.parse(time) * 1000 < T0 + 20e6);
    expect(tableOf(early)).toEqual(wantedOf(range(30).map((n) => seen(n, n))));
    expect([first.run.letters, second.run.letters]).toEqual([[], []]);
  });

  it.each([
    ['alone', () => identity],
    ['deduped', () => dedupe({ by: ['id'], window: '1h' })],
  ])('counts each event once when a second reader joins while windows are open: %s', async (topic, before) => {
    await kafka.createTopic(topic, 4);
    const [events, rows] = [sightings(3000, 0), []];
    const byHash = ({ id }) => (id % HASHES) % 3;
    produce(topic, events.slice(0, 1025), byHash);
    const first = join(topic, rows, {}, { lateness: '2m' }, before());
    await expect.poll(() => first.run.stages.find(({ id }) => id === 'aggregate').in).toBe(1025);
    const second = join(topic, rows, {}, { lateness: '2m' }, before());
    await expect.poll(() => kafka.members(topic)).toHaveLength(2);
    produce(topic, [...events.slice(1025), ...sightings(HASHES, 6000)], byHash);
    await expect.poll(() => tableOf(rows).size).toBe(wantedOf(events).size);
    await Promise.all([first.stop(), second.stop()]);
    expect(tableOf(rows)).toEqual(wantedOf(events));
  });
});
