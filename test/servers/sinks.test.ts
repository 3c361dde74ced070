import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { tap } from 'rxjs';
import { beforeAll, describe, expect, it } from 'vitest';
import { catalogue } from '../../catalogue.js';
import { withinRun } from '../../engine/run.js';
import { defineSource } from '../../engine/component.js';
import { fromJson } from '../../engine/event-json.js';
import { tokenize } from '../../operators/tokenize.js';
import { clickhouse } from '../../sinks/clickhouse.js';
import { httpSink } from '../../sinks/http.js';
import { jsonlSink } from '../../sinks/jsonl.js';
import { kafkaSink } from '../../sinks/kafka.js';
import { kafkaSource } from '../../sources/kafka.js';
import { testRun } from '../support/engine.js';
import { sighting, torrent } from '../support/events.js';
import { webServer } from '../support/hook.js';
import { scratch } from '../support/scratch.js';
import { describeWithServers, largeTorrent, range, sharedDatabase, sharedKafka } from '../support/servers.js';
import { parseLines, rows } from '../support/weir.js';

const execute = (run, pipeline) => withinRun(run, () => run.execute(pipeline));
const sourceOf = (run) =>
  defineSource({ name: 'test', summary: '', gives: [], options: {}, example: {}, run: (_, outlet) => run(outlet) })();

/** What every sink keeps of a sighting or torrent, in an order of its own. */
const essence = (events) =>
  events
    .map(({ infohash, name = '', files = [], address = '' }) => [
      infohash,
      name,
      files.map(({ path }) => path),
      address,
    ])
    .sort(([a], [b]) => a.localeCompare(b));

const STORED = `SELECT infohash, '' AS name, [] AS paths, address FROM sightings UNION ALL
  SELECT infohash, any(name), arraySort((_, size) -> size, groupArray(path), groupArray(files.size)), ''
  FROM torrents JOIN files USING infohash GROUP BY infohash`;
const fromStore = async (...place) =>
  (await rows('sql', STORED, ...place)).map((row) => ({ ...row, files: row.paths.map((path) => ({ path })) }));

describeWithServers('every sink', () => {
  let kafka, database;
  let places = 0;
  beforeAll(async () => void ([kafka, database] = await Promise.all([sharedKafka(), sharedDatabase()])));

  /** Each gives a fresh place to write to. */
  const targets = {
    jsonl() {
      const path = join(scratch(), 'out.jsonl');
      const read = () => parseLines(readFileSync(path, 'utf8')).map(fromJson);
      return { sink: (options) => jsonlSink({ path, ...options }), read };
    },
    kafka() {
      const where = { brokers: [kafka.address], topic: `sink-${places++}` };
      async function read() {
        const events = [];
        const source = kafkaSource({ ...where, group: `group-${places++}`, stop_at_end: true });
        await execute(testRun(), source.pipe(tap((event) => events.push(event))));
        return events;
      }
      return { sink: (options) => kafkaSink({ ...where, ...options }), read };
    },
    async http() {
      const hook = await webServer();
      const read = () => hook.requests.flatMap(({ body }) => parseLines(body).flat()).map(fromJson);
      return { sink: (options) => httpSink({ url: hook.url, ...options }), read };
    },
    clickhouse() {
      const data = scratch();
      return { sink: clickhouse, settings: { data }, read: () => fromStore('--data', data) };
    },
    'clickhouse server'() {
      const url = `${database}_${places++}`;
      return { sink: clickhouse, settings: { clickhouse: url }, read: () => fromStore('--clickhouse', url) };
    },
  };

  it('is in this suite', () => {
    const sinks = catalogue.filter(({ role }) => role === 'sink');
    expect(Object.keys(targets)).toEqual(expect.arrayContaining(sinks.map(({ name }) => name)));
  });

  describe.each(Object.keys(targets))('%s', (name) => {
    const sightings = range(500, 100).map((n) => sighting(n));

    it('has every event whole by the time that its source commits', async () => {
      const { sink, settings, read } = await targets[name]();
      const torrents = [torrent(1, { name: `山 🚀 '"\\ \t\n\0\u001b[2J\u2028 {x:String}` }), largeTorrent(2, 20_000)];
      let [commits, stored] = [0, undefined];
      const run = testRun(settings);
      const tokenized = [];
      await execute(
        testRun(),
        sourceOf((outlet) => outlet.deliver(torrents)).pipe(
          tokenize(),
          tap((event) => tokenized.push(event)),
        ),
      );
      const source = sourceOf(async (outlet) => {
        for (const events of [tokenized, sightings]) await outlet.deliver(events, () => commits++);
        expect(commits).toBe(0);
        await outlet.settled();
        stored = await read();
      });
      await execute(run, source.pipe(sink({ batch_rows: 200, batch_time: '1h', keep_addresses: true })));
      expect(commits).toBe(2);
      expect(essence(stored)).toEqual(essence([...torrents, ...sightings]));
    });

    it('writes what waits when the run stops, and no address unless asked', async () => {
      const { sink, settings, read } = await targets[name]();
      const run = testRun(settings);
      const source = sourceOf(async (outlet) => {
        sightings.forEach((event) => outlet.emit(event));
        run.stop();
      });
      await execute(run, source.pipe(sink({ batch_time: '1h' })));
      expect(essence(await read())).toEqual(essence(sightings.map((event) => ({ ...event, address: '' }))));
      expect(run.stages.find(({ role }) => role === 'sink')).toMatchObject({ in: 500, out: 500, failed: 0, queued: 0 });
    });
  });
});
