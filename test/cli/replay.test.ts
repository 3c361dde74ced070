import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { beforeAll, describe, expect, it } from 'vitest';
import { dhtHashes } from '../../protocols/torrent.js';
import { play, SAMPLE } from '../support/captures.js';
import * as build from '../support/packets.mjs';
import { atEnd, scratch } from '../support/scratch.js';
import { fileWith, parseLines, sql, start, weir } from '../support/weir.js';
import { viewsOf } from '../support/views.js';
import { serving } from '../web/site.js';

const sample = gunzipSync(readFileSync(SAMPLE));
/** Stores that share a key give a peer the same hash. */
const keyedStore = () => dirname(fileWith('peer-key', 'a key for comparing stores'));
const replay = async (data, ...args) =>
  expect(await weir('replay', ...args, '--data', data)).toMatchObject({ code: 0 });

describe('weir replay', () => {
  const data = keyedStore();
  let undisturbed;
  beforeAll(async () => {
    await replay(data, SAMPLE);
    undisturbed = await viewsOf(data);
  });

  it('fills the views, and adds nothing when the same packets come again through a pipe', async () => {
    expect([undisturbed.sightings.length, undisturbed.torrents.length]).toEqual([1533, 28]);
    expect(undisturbed.dht_traffic.reduce((sum, { messages }) => sum + messages, 0)).toBe(2748);
    const piped = start(['replay', '-', '--data', data]);
    piped.stdin.end(sample);
    expect(await piped.ended).toMatchObject({ code: 0, err: expect.stringContaining('3,647 packets') });
    expect(await viewsOf(data)).toEqual(undisturbed);
  });

  it('ends with the same rows after kill -9, and after Ctrl-C', async () => {
    const store = keyedStore();
    const count = async () => (await sql(store, 'SELECT count() AS n FROM sightings'))[0].n;
    let stored = 0;
    for (const [signal, bytes, code] of [
      ['SIGKILL', 300_000, 'SIGKILL'],
      ['SIGINT', 600_000, 0],
    ]) {
      const child = start(['replay', '-', '--origin', 'base.pcap.gz', '--data', store]);
      child.stdin.write(sample.subarray(0, bytes));
      await expect.poll(count, { timeout: 110_000, interval: 1000 }).toBeGreaterThan(stored);
      const ended = await child.stop(signal);
      expect(ended.code).toBe(code);
      expect(ended.err).not.toMatch('truncated');
      stored = await count();
    }
    expect(stored).toBeLessThan(undisturbed.sightings.length);
    await replay(store, SAMPLE);
    expect(await viewsOf(store)).toEqual(undisturbed);
  });

  it('adds up the traffic of spans that split a minute', async () => {
    const store = scratch();
    await replay(store, SAMPLE, '--from', '2026-12-25 15:23:20');
    await replay(store, SAMPLE, '--to', '2026-12-25 16:23:20+01:00');
    expect((await viewsOf(store)).dht_traffic).toEqual(undisturbed.dht_traffic);
  });

  it('resolves more with --torrents, less what a block list names', async () => {
    const [a, b] = ['198.51.100.7', '203.0.113.9'].map((address) => ({ address, port: 6881 }));
    const torrents = ['wanted title', 'unwanted title'].map((name) => build.metadata(name));
    const asks = torrents.map(({ infohash }) => build.query('get_peers', { info_hash: Buffer.from(infohash, 'hex') }));
    const capture = fileWith('a, b.pcap', build.pcap(build.timed(asks.map((ask) => build.udp(a, b, ask)))));
    const folder = scratch();
    for (const { name, info } of torrents)
      writeFileSync(join(folder, `${name}.torrent`), build.join('d4:info', info, 'e'));
    const store = scratch();
    await replay(store, capture, '--torrents', folder, '--set', `blocklists=${fileWith('list.txt', 'unwanted\n')}`);
    expect(await sql(store, 'SELECT name, added FROM torrents')).toEqual([
      { name: 'wanted title', added: '2026-03-01T12:00:00.000000Z' },
    ]);
  });

  it.each([
    [[fileWith('notes.txt', 'no packets here')], 1, 'notes.txt: it is not a capture'],
    [[SAMPLE, '--speed', 'fast'], 2, '--speed: expected a number'],
    [[SAMPLE, '--from', 'noon'], 2, '--from: expected a time such as'],
    [[SAMPLE, '--from', '2026-03-02', '--to', '2026-03-01'], 2, '--to: the span must end later than it starts'],
    [[SAMPLE, '--pipeline', 'replay', '--set', 'paths=x'], 2, 'needs one "dht" source to replace, and has 0'],
  ])('names a mistake (%#)', async (args, code, message) => {
    expect(await weir('replay', ...args, '--data', data)).toMatchObject({
      code,
      err: expect.stringContaining(message),
    });
  });
});

describe('weir replay --serve', () => {
  it('shows what is stored so far, and how many of the packets a paced replay has played', async () => {
    const [a, b] = ['198.51.100.7', '203.0.113.9'].map((address) => ({ address, port: 6881 }));
    const records = [0, 0, 0, 3600].map((seconds, index) => ({
      time: build.NOON + seconds * 1e6 + index,
      packet: build.udp(a, b, build.query('ping', {})),
    }));
    const args = [fileWith('paused.pcap', build.pcap(records)), '--speed', '1', '--set', 'messages=true'];
    const child = await serving(['replay', ...args, '--serve', '0', '--data', scratch()]);
    const get = (path) => fetch(child.url + path);
    await expect.poll(async () => (await get('/pipeline/status')).text()).toMatch('75% done');
    await expect
      .poll(async () => (await (await get('/api/v1/reports/talkers')).json()).rows)
      .toMatchObject([{ messages: 3 }]);
    expect((await child.stop()).code).toBe(0);
  });
});

describe('weir replay --pipeline', () => {
  it("lets the pipeline's own operators decide which captured torrents pass, and dials nothing", async () => {
    let requests = 0;
    const cache = createServer((_, response) => (requests++, response.writeHead(404).end()));
    await new Promise((listening) => cache.listen(0, '127.0.0.1', listening));
    atEnd(() => cache.close());
    const { sightings, torrents } = await play([SAMPLE]);
    const [blocked, ...rest] = torrents;
    const pipeline = fileWith(
      'mine.yaml',
      `streams:
         seen:
           source: { dht: { host: 127.0.0.1, port: 0, bootstrap: [] } }
           sinks: [jsonl]
         named:
           from: seen
           operators:
             - block: { lists: ['${fileWith('list.txt', dhtHashes(blocked).join('\n'))}'] }
             - dedupe: { by: [infohash, kind], window: 1m }
             - rate-limit: { rate: 2000/s }
             - resolve: { via: [caches], caches: ['http://127.0.0.1:${cache.address().port}/{hash}'], allow_private: true }
           sinks: [jsonl]`,
    );
    const { code, out } = await weir('replay', SAMPLE, '--pipeline', pipeline, '--data', scratch());
    const hashesOf = (type) => parseLines(out).flatMap((event) => (event.type === type ? event.infohash : []));
    expect([code, requests]).toEqual([0, 0]);
    expect(hashesOf('sighting')).toEqual(sightings.map(({ infohash }) => infohash));
    expect(hashesOf('torrent').sort()).toEqual(rest.map(({ infohash }) => infohash).sort());
  });
});

describe('weir sample', () => {
  it('fills a folder of its own, searches it, and can be run again', async () => {
    const cwd = scratch();
    const run = () =>
      start(['sample'], { cwd, env: { WEIR_DATA: 'mine', WEIR_CLICKHOUSE: 'http://127.0.0.1:1' } }).ended;
    for (const { code, out, err } of [await run(), await run()]) {
      expect(code).toBe(0);
      expect(err).toMatch('The store holds 1,533 sightings, 28 torrents, 655 files.');
      expect(out).toMatch('Harbour.Lights.Field.Recordings.2019.FLAC');
    }
    expect(readdirSync(cwd)).toEqual(['weir-sample-data']);
  });
});
