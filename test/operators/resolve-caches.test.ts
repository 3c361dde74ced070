import { once } from 'node:events';
import { createServer } from 'node:http';
import { gzipSync } from 'node:zlib';
import { expect, it } from 'vitest';
import { resolve } from '../../operators/resolve.js';
import { itWith } from '../support/needs.js';
import { drive } from '../support/engine.js';
import { hashOf, sighting } from '../support/events.js';
import { torrentOf } from '../support/peers.js';
import { atEnd } from '../support/scratch.js';

const wanted = torrentOf('wanted');

async function cache(answer) {
  const paths = [];
  const server = createServer((request, response) => (paths.push(request.url), answer(response, request.url)));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  atEnd(() => (server.closeAllConnections(), server.close()));
  const origin = `http://127.0.0.1:${server.address().port}`;
  return { paths, origin, url: `${origin}/{hash}` };
}

const start = (caches, options = {}) =>
  drive(resolve({ via: ['caches'], caches, bootstrap: [], ...options }), { dry: true });
const idle = ({ stage }) => expect.poll(() => stage.queued, { interval: 2 }).toBe(0);
const seen = sighting(1, { infohash: wanted.infohash });

it('tries caches in order, fills in the template, and takes gzip that is not declared', async () => {
  const first = await cache((response) => response.end('<html>Not found</html>'));
  const second = await cache((response) => response.end(gzipSync(wanted.bytes)));
  const third = await cache((response) => response.end(wanted.bytes));
  const run = start([first.url, `${second.origin}/{FIRST2}/{last2}/{HASH}.torrent`, third.url]);
  run.emit(seen);
  await idle(run);
  const upper = wanted.infohash.toUpperCase();
  expect(run.out.map(({ name }) => name)).toEqual(['wanted']);
  expect([first.paths, second.paths, third.paths]).toEqual([
    [`/${wanted.infohash}`],
    [`/${upper.slice(0, 2)}/${wanted.infohash.slice(-2)}/${upper}.torrent`],
    [],
  ]);
});

itWith(process.platform === 'linux', 'Linux, for several loopback addresses')(
  'connects from the address that host names',
  async () => {
    const senders = [];
    const { url } = await cache(
      (response) => (senders.push(response.socket.remoteAddress), response.end(wanted.bytes)),
    );
    const run = start([url], { host: '127.8.0.1' });
    run.emit(seen);
    await idle(run);
    expect([run.out.length, senders]).toEqual([1, ['127.8.0.1']]);
  },
);

it.each([
  ['another torrent', 'bad hash', (response) => response.end(torrentOf('other').bytes)],
  ['status 404', 'not in cache', (response) => response.writeHead(404).end()],
  ['status 500', 'cache failed', (response) => response.writeHead(500).end()],
  ['a body without an end', 'too large', (response) => response.write(Buffer.alloc(100_000))],
  ['a gzip bomb', 'not in cache', (response) => response.end(gzipSync(Buffer.alloc(10_000_000)))],
  ['a redirect loop', 'cache failed', (response) => response.writeHead(302, { location: '/again' }).end()],
])('counts %s as "%s"', async (_, reason, answer) => {
  const run = start([(await cache(answer)).url], { max_size: '64KiB' });
  run.emit(seen);
  await idle(run);
  expect([run.out, [...run.stage.drops]]).toEqual([[], [[reason, 1]]]);
});

it('gives up on a cache that never answers', async () => {
  const silent = await cache(() => undefined);
  const run = start([silent.url]);
  run.emit(seen);
  await expect.poll(() => silent.paths.length).toBe(1);
  await run.advance(15_000);
  await idle(run);
  expect(run.run.logged).toEqual([expect.stringContaining('no whole answer in time')]);
});

it('follows a redirect on the same server, and none to another', async () => {
  const other = await cache((response) => response.end(wanted.bytes));
  const away = await cache((response) => response.writeHead(302, { location: other.origin }).end());
  const near = await cache((response, path) =>
    path === '/moved' ? response.end(wanted.bytes) : response.writeHead(301, { location: '/moved' }).end(),
  );
  const run = start([away.url, near.url]);
  run.emit(seen);
  await idle(run);
  expect([run.out.length, other.paths]).toEqual([1, []]);
});

it('keeps to its rate: a ticket waits, and live hashes past the time-out skip the cache', async () => {
  const empty = await cache((response) => response.writeHead(404).end());
  const run = start([empty.url], { cache_rate: '1/10s' });
  const ticket = run.deliver(sighting(1), sighting(2), sighting(3));
  await expect.poll(() => run.stage.dropped).toBe(1);
  run.emit(sighting(4), sighting(5, { kind: 'get_peers' }));
  for (const dropped of [3, 4]) {
    await expect.poll(() => run.stage.dropped).toBe(dropped);
    expect(empty.paths).toHaveLength(dropped - 2);
    await run.advance(10_000);
  }
  await idle(run);
  expect([empty.paths, ticket.settled]).toEqual([[1, 2, 3].map((n) => `/${hashOf(n)}`), true]);
  expect(Object.fromEntries(run.stage.drops)).toEqual({ 'not in cache': 3, 'cache busy': 1, 'not asked': 1 });
});

it('leaves a cache alone for as long as it asks', async () => {
  const busy = await cache((response) => response.writeHead(429, { 'retry-after': '120' }).end());
  const run = start([busy.url]);
  for (const n of [1, 2, 3]) {
    run.emit(sighting(n));
    await idle(run);
    await run.advance(70_000);
  }
  expect(busy.paths).toEqual([1, 3].map((n) => `/${hashOf(n)}`));
});

it.each([
  [{ caches: ['https://example.org/x.torrent'] }, '{hash} or {HASH}'],
  [{ caches: ['https://example.org/{infohash}'] }, '{infohash} is not one of'],
  [{ caches: ['example.org/{hash}'] }, 'http://'],
  [{ caches: ['https://example.org/{hash}'], via: ['peers'] }, 'never asked'],
  [{ via: ['caches'] }, 'no cache to ask'],
])('refuses %j', (options, message) => expect(() => resolve(options)).toThrow(message));
