import { get } from 'node:http';
import { beforeAll, describe, expect, it } from 'vitest';
import { selectRows } from '../../store/connection/connection.js';
import { writerId } from '../../store/sightings/origins.js';
import { expireDays } from '../../store/sightings/retention.js';
import { LIMITS, limitQueries } from '../../web/limits.js';
import { parseAddress } from '../../web/server.js';
import { hashOf } from '../support/events.js';
import { rows, weir } from '../support/weir.js';
import { filledStore, NASTY, serving, V2 } from './site.js';

let store, url;
const json = async (path) => (await fetch(`${url}/api/v1${path}`)).json();
const text = async (path) => (await fetch(url + path)).text();
const titles = async (query) =>
  [...(await text(`/api?${query}`)).matchAll(/<item>\s*<title>(.*)</g)].map(([, title]) => title);

beforeAll(async () => {
  store = await filledStore();
  ({ url } = await serving(['serve', '--port', '0', '--data', store.data]));
});

describe('JSON', () => {
  it('searches, with the rows that the command gives', async () => {
    const torrents = await rows('search', 'almanac', '--limit', '2', '--data', store.data);
    expect(await json('/search?q=almanac&limit=2')).toEqual({ torrents, total: 30, is_total_exact: true });
    expect(await json('/search?q=almanac&offset=500')).toEqual({ torrents: [], total: 30, is_total_exact: true });
  });

  it('gives a torrent by either hash, and names as they were written', async () => {
    expect(await json(`/torrents/${V2}?offset=2`)).toMatchObject({
      infohash: hashOf(2),
      announces: 4,
      files: [{ path: 'cover.jpg', size: 1024 }],
    });
    expect((await json(`/torrents/${hashOf(3)}`)).name).toBe(NASTY);
  });

  it('gives a path, or suggestions', async () => {
    const chains = [
      ['Otter', 'Badger', 'Fox'],
      ['Otter', 'Heron', 'Fox'],
    ];
    expect(await json('/path?user=FOX')).toEqual({
      users: [
        { site: 'zoo.test', name: 'Fox', level: 2, path: chains[0], status: 'fetched', chain_count: '2', chains },
      ],
    });
    expect((await json('/path?user=herron')).suggestions).toEqual([{ site: 'zoo.test', name: 'Heron' }]);
  });

  it.each([
    ['/search?limit=101', 400, 'limit: expected a whole number from 1 to 100'],
    ['/search?sort=size;DROP', 400, 'sort: expected one of'],
    ['/search?regex=(', 400, 'not valid RE2'],
    [`/search?q=${'山'.repeat(4097)}`, 400, 'up to 4096 characters'],
    ['/path', 400, 'user: expected a name'],
    ['/torrents/nonsense', 404, 'No stored torrent'],
    ['/reports/..%2Fpackage', 404, 'unknown report'],
    ['/sql?query=SELECT+1', 404, 'nothing at this address'],
  ])('refuses case %#', async (path, status, message) => {
    const reply = await fetch(`${url}/api/v1${path}`);
    expect([reply.status, await reply.json()]).toEqual([status, { error: expect.stringContaining(message) }]);
  });
});

describe('Torznab', () => {
  it('answers what Sonarr and Radarr ask', async () => {
    const daily = ['Daily.News.2026.01.31.mp4'];
    const episode = ['Harbour.Lights.S01E02.1080p.mkv'];
    expect(await titles('t=search&limit=1000')).toHaveLength(35);
    expect(await titles('t=tvsearch&cat=5030,5040&extended=1&offset=0')).toEqual([...daily, ...episode]);
    expect(await titles('t=tvsearch&q=harbour+lights&season=1&ep=2')).toEqual(episode);
    expect(await titles('t=tvsearch&q=harbour&season=2')).toEqual([]);
    expect(await titles('t=tvsearch&cat=5045,100001')).toEqual([]);
    expect(await titles('t=tvsearch&q=news&season=2026&ep=01/31')).toEqual(daily);
    expect(await titles('t=movie')).toEqual([]);
  });

  it('uses only declared categories, and names seeders only when known', async () => {
    const [caps, feed] = [await text('/api?t=caps'), await text('/api?t=search')];
    for (const [, id] of feed.matchAll(/name="category" value="(\d+)"/g)) expect(caps).toContain(`id="${id}"`);
    expect(feed.match(/name="seeders" value="\d+"/g)).toEqual(['name="seeders" value="4"']);
    expect(await text('/api?t=dance')).toContain('<error code="202"');
  });
});

describe('access', () => {
  const statusFor = (host) =>
    new Promise((done) => get(url, { headers: { host } }, (reply) => done(reply.resume().statusCode)));

  it("answers only to this machine's names", async () => {
    const hosts = ['localhost:1', '[::1]:1', 'rebound.test', '127.0.0.1.rebound.test', 'localhost.rebound.test'];
    expect(await Promise.all(hosts.map(statusFor))).toEqual([200, 200, 403, 403, 403]);
  });

  it('sets a strict policy, on error pages too', async () => {
    for (const path of ['/', '/nothing']) {
      const policy = (await fetch(url + path)).headers.get('content-security-policy');
      expect(policy).toMatch(/^default-src 'none'(; [a-z-]+ '(self|none)'( 'nonce-[\w+/=]+')?)+$/);
    }
  });

  it('needs a token for any other address', () => {
    for (const host of ['0.0.0.0', '::', '', '127.example.test'])
      expect(() => parseAddress('', host)).toThrow('set WEIR_TOKEN');
    expect(() => parseAddress('', '0.0.0.0', 'short')).toThrow('too short');
    expect(() => parseAddress('65536')).toThrow('expected a port');
  });

  it('takes the token in three ways', async () => {
    const token = 'a:long-enough-token';
    const guarded = await serving(['serve', '--port', '0', '--data', store.data], { WEIR_TOKEN: token });
    const ask = (path, authorization = '') => fetch(guarded.url + path, { headers: { authorization } });
    const refused = [ask('/'), ask('/metrics'), ask('/api/v1/search', 'Bearer wrong'), ask('/search.rss?apikey=')];
    const allowed = [
      ask('/healthz'),
      ask('/', `Basic ${btoa(`me:${token}`)}`),
      ask('/metrics', `Bearer ${token}`),
      ask(`/api?t=caps&apikey=${token}`),
    ];
    for (const reply of await Promise.all(refused)) expect(reply.status).toBe(401);
    for (const reply of await Promise.all(allowed)) expect(reply.status).toBe(200);
    expect((await ask('/')).headers.get('www-authenticate')).toMatch(/^Basic/);
    expect(await (await ask('/api?t=caps')).text()).toContain('<error code="100"');
    expect((await guarded.stop()).code).toBe(0);
  });

  it('says that a port is taken', async () => {
    const { port } = new URL(url);
    expect(await weir('serve', '--port', port, '--data', store.data)).toMatchObject({
      code: 1,
      err: `weir: can't serve on 127.0.0.1:${port}: address already in use\n`,
    });
  });
});

describe('limits', () => {
  const ENDLESS = {
    sql: 'SELECT count() FROM system.numbers WHERE NOT sleepEachRow(0.001) SETTINGS max_block_size = 10',
  };
  const limited = (limits) => limitQueries(store.connection, store, { ...LIMITS, ...limits });

  it('ends a query that takes too long or too much memory', async () => {
    await expect(selectRows(limited({ seconds: 1 })(), ENDLESS)).rejects.toThrow('took over 1 s');
    const greedy = { sql: 'SELECT uniqExact(number) FROM numbers(20000000)' };
    await expect(selectRows(limited({ bytes: 2e7 })(), greedy)).rejects.toThrow('too much memory');
  });

  it("refuses past the queue, lets a pipeline's statements by, and frees the slots of visitors who left", async () => {
    const [open, visitor] = [limited({ waiting: 2 }), new AbortController()];
    const stuck = Promise.allSettled([1, 2, 3, 4].map(() => selectRows(open(visitor.signal), ENDLESS)));
    await expect(selectRows(open(), ENDLESS)).rejects.toThrow('Too many queries');
    await store.add([]);
    visitor.abort();
    await stuck;
    expect(await selectRows(open(), { sql: 'SELECT 1 AS one' })).toEqual([{ one: 1 }]);
  });
});

it("charts a torrent's announces after retention has dropped the raw rows", async () => {
  const announces = async () =>
    (await json(`/torrents/${hashOf(2)}`)).sightings.buckets.map(({ announce }) => announce);
  expect((await announces()).filter(Boolean)).toEqual([2, 2]);
  await expireDays(store.connection, await writerId(store.connection, 'test'), Date.UTC(2100, 0));
  expect(await announces()).toEqual([4]);
});
