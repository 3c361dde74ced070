// Runs each recipe as docs/recipes.md has it, with its query, and works the answer out again from the sample capture.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { Reader } from 'mmdb-lib';
import { beforeAll, describe, expect, it, vi } from 'vitest';
import { play, SAMPLE } from '../support/captures.js';
import { webServer } from '../support/hook.js';
import { project } from '../support/project.js';
import { hashOf, sighting, torrent, torrentFile } from '../support/events.js';
import { range } from '../support/servers.js';
import { testStore } from '../support/stored.js';
import { runStream } from '../support/streams.js';
import { describeWithLibtorrent, startSwarm } from '../support/swarm.js';
import { fileWith, parseLines, root, set, sql, start } from '../support/weir.js';

const sections = readFileSync(join(root, 'docs/recipes.md'), 'utf8').split(/^## /m);
let sample;
let announces;
let store;
beforeAll(async () => {
  store = await testStore();
  sample = await play([SAMPLE]);
  announces = sample.sightings.filter(({ kind }) => kind === 'announce');
});

/** `flags` go to each command. */
function recipe(file, ...flags) {
  const section = sections.find((text) => text.includes(`file=${file}`));
  const user = project({ [file]: /```yaml.*\n([^]*?)```/.exec(section)[1] });
  const succeed = async (...args) => {
    const result = await user.weir(...args, ...flags);
    expect(result).toMatchObject({ code: 0 });
    return result.out;
  };
  return {
    folder: user.folder,
    succeed,
    replay: (params = {}) => succeed('replay', SAMPLE, '--pipeline', file, ...set(params)),
    run: (params) => succeed('run', file, ...set(params)),
    query: async () => parseLines(await succeed('sql', /weir sql "(.*)"/.exec(section)[1], '--format', 'jsonl')),
  };
}

function grouped(events, keyOf) {
  const groups = {};
  for (const event of events) (groups[keyOf(event)] ??= []).push(event);
  return groups;
}
const counted = (events, keyOf) =>
  Object.fromEntries(Object.entries(grouped(events, keyOf)).map(([key, { length }]) => [key, length]));
const isoOf = ({ time }) => new Date(time / 1000).toISOString();

it('alerts on a keyword, once', async () => {
  const hook = await webServer();
  const word = /[a-z]{5,}/i.exec(sample.torrents.map(({ name }) => name).join(' '))[0].toLowerCase();
  const wanted = new Set(
    sample.torrents.filter(({ name }) => name.toLowerCase().includes(word)).map(({ infohash }) => infohash),
  );
  const { replay } = recipe('alert.yaml');
  await replay({ word, hook: hook.url });
  expect(
    hook
      .accepted()
      .map(({ text }) => text.slice(-40))
      .sort(),
  ).toEqual([...wanted].sort());
  await replay({ word, hook: hook.url });
  expect(hook.requests).toHaveLength(wanted.size);
});

it('finds the trending hashes of each minute', async () => {
  const { replay, query } = recipe('trending.yaml');
  await replay();
  const peersIn = (events) => new Set(events.map(({ peer }) => peer)).size;
  const minutes = grouped(announces, (event) => isoOf(event).slice(0, 16));
  const wanted = Object.keys(minutes)
    .sort()
    .reverse()
    .flatMap((minute) => {
      const peers = Object.values(grouped(minutes[minute], ({ infohash }) => infohash)).map(peersIn);
      return peers
        .filter((count) => count >= 2)
        .sort((a, b) => b - a)
        .slice(0, 3)
        .map((count) => `${minute} ${count}`);
    });
  const found = await query();
  expect(found.map(({ time, peers }) => `${time.slice(0, 16)} ${peers}`)).toEqual(wanted);
  const [first] = found;
  expect(first.announces).toBe(counted(minutes[first.time.slice(0, 16)], ({ infohash }) => infohash)[first.infohash]);
});

it('counts announces by country', async () => {
  const database = join(root, 'sample/networks.mmdb');
  const reader = new Reader(readFileSync(database));
  const { replay, query } = recipe('countries.yaml');
  await replay({ database });
  const totals = Object.fromEntries((await query()).map(({ country, total }) => [country, total]));
  expect(totals).toEqual(counted(announces, ({ address }) => reader.get(address)?.country?.iso_code ?? ''));
  expect(totals.DE).toBeGreaterThan(0);
});

it('keeps a feed in a table', async () => {
  const item = (day) =>
    `<item><title>Day ${day}</title><link>/${day}</link><pubDate>0${day} Mar 2026 12:00 GMT</pubDate></item>`;
  const site = await webServer(() => [200, {}, `<rss version="2.0"><channel>${item(2)}${item(1)}</channel></rss>`]);
  const { folder, query } = recipe('feed.yaml');
  const run = start(['run', 'feed.yaml', ...set({ url: site.url })], { cwd: folder });
  await vi.waitUntil(() => existsSync(join(folder, 'weir-data/positions')), 60_000);
  expect((await run.stop()).code).toBe(0);
  expect(await query()).toEqual(
    [2, 1].map((day) => ({ time: `2026-03-0${day}T12:00:00Z`, title: `Day ${day}`, link: `${site.url}/${day}` })),
  );
});

it("counts a web server's log, whose older lines are in a later file", async () => {
  const { folder, run, query } = recipe('log.yaml');
  const line = (day, path) =>
    `192.0.2.${day} - - [0${day}/Mar/2026:10:00:05 +0100] "GET ${path} HTTP/1.1" 200 512 "-" "curl"\n`;
  writeFileSync(join(folder, 'access.log'), line(2, '/a') + line(2, '/b'));
  writeFileSync(join(folder, 'access.log.1.gz'), gzipSync(line(1, '/a')));
  await run({ paths: 'access.log*' });
  expect(await query()).toEqual([
    { path: '/a', total: 2 },
    { path: '/b', total: 1 },
  ]);
});

it('writes Parquet by the hour', async () => {
  const { replay, query } = recipe('hours.yaml');
  await replay();
  const files = Object.fromEntries((await query()).map(({ _file, sightings }) => [_file, sightings]));
  expect(files).toEqual(counted(sample.sightings, (event) => `${isoOf(event).slice(0, 13)}.parquet`));
});

it('resolves the links in a feed', async () => {
  const { bytes, infohash } = torrentFile({ name: 'Heron Atlas', length: 5 });
  const item = `<item><title>Atlas</title><enclosure url="magnet:?xt=urn:btih:${infohash}&amp;dn=Atlas"/></item>`;
  const { url } = await webServer(() => [200, {}, `<rss version="2.0"><channel>${item}</channel></rss>`]);
  const { folder, succeed, query } = recipe('links.yaml');
  writeFileSync(join(folder, 'atlas.torrent'), bytes);
  // A replay asks a folder in place of the DHT.
  await runStream({ source: { http: { url, delay: 0, stop_at_end: true } } }, { record: join(folder, 'feed.warc.gz') });
  await succeed('replay', 'feed.warc.gz', '--pipeline', 'links.yaml', '--torrents', '.', ...set({ url }));
  expect(await query()).toEqual([{ name: 'Heron Atlas' }]);
});

describe('on a store', () => {
  const files = ['a.mkv', 'b.SRT'].map((path) => ({ path, size: 5 }));
  const torrents = range(12).map((n) => torrent(n, n === 0 ? { files, size: 10 } : {}));
  beforeAll(async () => {
    const yesterday = (Date.now() - 86_400_000) * 1000;
    const announces = range(12).flatMap((n) => range(n).map((k) => sighting(n, { time: yesterday, id: k })));
    await store.add([...torrents, ...announces]);
  });

  it('tags everything, and again by a changed rule', async () => {
    const { run, query, succeed } = recipe('tag.yaml', '--data', store.data);
    await run({ large: 1 });
    await run({ large: 11 });
    expect(await query()).toEqual([{ name: 'torrent 10' }, { name: 'torrent 11' }]);
    const found = await succeed('search', '--field', 'subtitles=true', '--format', 'jsonl');
    expect(parseLines(found)).toMatchObject([{ infohash: hashOf(0) }]);
  });

  it('writes one row for each file', async () => {
    const { run, query } = recipe('files.yaml', '--data', store.data);
    await run({});
    const sorted = torrents.toSorted((a, b) => (a.infohash < b.infohash ? -1 : 1));
    expect(await query()).toEqual(
      sorted.flatMap(({ infohash, files }) => files.map((file) => ({ infohash, ...file }))),
    );
  });

  it("posts yesterday's top ten, once", async () => {
    const hook = await webServer();
    const { run } = recipe('top.yaml', '--data', store.data);
    for (let time = 0; time < 2; time++) await run({ hook: hook.url, now: true });
    const lines = hook.accepted().map(({ text }) => text.split('\n').slice(1));
    expect(lines).toEqual([range(10).map((place) => `${11 - place} torrent ${11 - place}`)]);
  });
});

describeWithLibtorrent('the swarms pipeline', () => {
  it('keeps a history of each link, without its metadata', async () => {
    const [{ bootstrap, torrents }, { data }] = [await startSwarm({ nodes: 8, torrents: 1 }), store];
    const [{ infohash }] = torrents;
    const paths = fileWith('links.txt', `magnet:?xt=urn:btih:${infohash}`);
    const network = { bootstrap: bootstrap[0], host: '127.0.0.1', allow_private: true };
    const run = start(['run', 'swarms', ...set({ paths, every: '1s', ...network }), '--data', data]);
    const query = /weir sql "(.*)"/.exec(sections.find((text) => text.startsWith('Follow swarms')))[1];
    const history = async () => (await sql(data, query)).filter(({ estimates }) => estimates > 1);
    await expect.poll(history, { interval: 2000 }).toMatchObject([{ infohash, most: 1 }]);
    expect((await run.stop()).code).toBe(0);
  });
});
