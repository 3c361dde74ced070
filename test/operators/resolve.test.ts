import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { beforeEach, describe, expect, it, vi } from 'vitest';
import { resolve } from '../../operators/resolve.js';
import { systemClock } from '../../base/clock.js';
import { isContactable } from '../../protocols/endpoint.js';
import { parseInfo } from '../../protocols/torrent.js';
import { drive } from '../support/engine.js';
import { hashOf, sighting, T0, torrent, torrentFile } from '../support/events.js';
import { deadPeer, listen, seeder, torrentOf } from '../support/peers.js';
import { scratch } from '../support/scratch.js';

// Lookups are scripted here, so that their order shows. test/sources/magnets.test.ts uses the real DHT.
const dht = vi.hoisted(() => ({}));
vi.mock('../../services/dht.js', () => ({
  useDht: async (_, options) => ({
    async *findPeers(infohash, { from, mayWalk }) {
      dht.lookups.push({ infohash, from });
      if (mayWalk()) dht.walks.push(infohash);
      await dht.gate;
      yield* dht.peers;
    },
    mayContact: (peer) => isContactable(peer, options.allow_private),
    awaitConnection: async (origin) => void dht.dials.push(origin),
    returnPathTo: () => undefined,
    flows: options.flows,
    get isAnswering() {
      return dht.isAnswering;
    },
    get hasFlowsToSpare() {
      return dht.hasFlowsToSpare;
    },
    reportBacklog: (backlog) => ((dht.fullness = () => backlog().fullness), () => undefined),
  }),
}));
beforeEach(
  () =>
    void Object.assign(dht, {
      lookups: [],
      walks: [],
      dials: [],
      peers: [],
      gate: undefined,
      hasFlowsToSpare: true,
      isAnswering: true,
    }),
);

function holdLookups() {
  let open;
  dht.gate = new Promise((resolve) => (open = resolve));
  return open;
}

const start = (options = {}, settings = {}) =>
  drive(resolve({ bootstrap: [], allow_private: true, ...options }), { dry: true, ...settings });
const idle = ({ stage }) => expect.poll(() => stage.queued, { interval: 2 }).toBe(0);
const drops = ({ stage }) => Object.fromEntries(stage.drops);
const announce = (infohash, { address, port }, fields = {}) => sighting(1, { infohash, address, port, ...fields });
const bare = (n, fields = {}) => sighting(n, { kind: 'get_peers', ...fields });
const sample = (n, fields = {}) => sighting(n, { kind: 'sample', ...fields });
const lookedUp = () => dht.lookups.map(({ infohash }) => infohash);
const wanted = torrentOf('wanted', 3);

describe('from peers', () => {
  it('asks the announcer without a lookup, once, and stamps the time of the sighting', async () => {
    const peer = await seeder([wanted]);
    const run = start();
    run.emit(announce(wanted.infohash, peer), announce(wanted.infohash, peer, { time: T0 + 5 }));
    await idle(run);
    run.emit(announce(wanted.infohash, peer));
    expect(run.out).toEqual([{ type: 'torrent', time: T0 + 1, ...parseInfo(wanted.info) }]);
    expect([dht.lookups, peer.connections, drops(run)]).toEqual([[], 1, { duplicate: 1, 'already resolved': 1 }]);
  });

  it('goes on to the lookup when the announcer lies', async () => {
    const liar = await seeder([{ ...wanted, info: torrentOf('forged').info }]);
    dht.peers = [liar, await seeder([wanted])];
    const run = start();
    run.emit(announce(wanted.infohash, liar));
    await idle(run);
    expect([run.out.map(({ name }) => name), liar.connections]).toEqual([['wanted'], 1]);
  });

  it('does not wait out silent peers, and hangs up on them when one delivers', async () => {
    const silent = await listen((socket) => socket.resume());
    dht.peers = [await seeder([wanted])];
    const run = start({ timeout: '1h' }, { clock: systemClock });
    run.emit(announce(wanted.infohash, silent));
    await expect.poll(() => [run.out.length, silent.connections, silent.sockets.size]).toEqual([1, 1, 0]);
  });

  it('asks an announcer that turns up during the lookup', async () => {
    holdLookups();
    const run = start();
    run.emit(sample(1, { infohash: wanted.infohash }));
    await expect
      .poll(() => dht.lookups)
      .toEqual([{ infohash: wanted.infohash, from: { address: '127.9.0.1', port: 6881 } }]);
    run.emit(announce(wanted.infohash, await seeder([wanted])));
    await idle(run);
    expect(run.out).toHaveLength(1);
  });

  it.each([
    ['a private address, unless allowed', { allow_private: false }, {}, {}, 'no peers'],
    ['a host name', {}, {}, { address: 'localhost' }, 'no peers'],
    ['anyone offline', {}, { offline: true }, {}, 'offline'],
  ])('does not dial %s', async (_, options, settings, fields, reason) => {
    const peer = await seeder([wanted]);
    const run = start(options, settings);
    run.emit(announce(wanted.infohash, peer, fields));
    await idle(run);
    expect([peer.connections, drops(run)]).toEqual([0, { [reason]: 1 }]);
  });

  it('counts metadata that matches its hash but is no torrent', async () => {
    const junk = torrentFile({ name: 'no files' });
    const run = start();
    run.emit(announce(junk.infohash, await seeder([junk])));
    await idle(run);
    expect(drops(run)).toEqual({ 'not a torrent': 1 });
  });

  it('names the likely cause of a stall once, and not for bare hashes', async () => {
    const run = start();
    const failMany = async (make, from) => {
      run.emit(...Array.from({ length: 30 }, (_, n) => make(from + n)));
      await idle(run);
      await run.advance(61_000);
    };
    for (const from of [0, 100]) await failMany(bare, from);
    expect(run.run.logged).toEqual([]);
    for (const from of [200, 300, 400]) await failMany(sample, from);
    expect(run.run.logged).toEqual([expect.stringMatching(/31 of 31 hashes failed with "no peers".*UDP/)]);
    const alert = run.stage.alerts.get('no peer delivers');
    expect(alert().problem).toContain('90 of 90');
    run.emit(announce(wanted.infohash, await seeder([wanted])));
    await idle(run);
    expect(alert()).toBeUndefined();
  });
});

describe('retries', () => {
  it('backs off by event time, four times longer after each failure', async () => {
    const run = start({ retry_after: '10s' });
    const tried = [];
    for (const second of [0, 9, 10, 49, 50, 209, 210]) {
      run.emit(sample(1, { time: T0 + second * 1e6 }));
      await idle(run);
      if (dht.lookups.splice(0).length > 0) tried.push(second);
    }
    expect([tried, drops(run)]).toEqual([[0, 10, 50, 210], { 'no peers': 4, 'backing off': 3 }]);
  });

  it('tries an announce at once after a bare hash has failed', async () => {
    const run = start();
    run.emit(bare(1, { infohash: wanted.infohash }));
    await idle(run);
    run.emit(announce(wanted.infohash, await seeder([wanted])));
    await idle(run);
    expect(run.out).toHaveLength(1);
  });

  it('reports a link that fails, with its place and cause', async () => {
    const run = start();
    const link = { type: 'magnet', time: T0, infohash: hashOf(1), place: 'list.txt:7', peers: [] };
    const ticket = run.deliver(link);
    await idle(run);
    expect(run.run.letters).toMatchObject([
      { subject: link, reason: expect.stringMatching(/^list.txt:7: .*no peers/) },
    ]);
    expect(ticket.settled).toBe(true);
  });
});

describe('while flows are short', () => {
  const link = (infohash) => ({ type: 'magnet', time: T0, infohash, place: 'list.txt:1', peers: [] });
  beforeEach(() => void (dht.hasFlowsToSpare = false));

  it('asks only the node that gave a sample, skips a bare hash, and walks for a link', async () => {
    const run = start();
    run.emit(sample(1), bare(2));
    run.deliver(link(hashOf(3)));
    await idle(run);
    expect([lookedUp().sort(), dht.walks]).toEqual([[hashOf(1), hashOf(3)].sort(), [hashOf(3)]]);
    expect(drops(run)).toEqual({ 'no peers': 1, 'no flows to spare': 1 });
  });

  it("gives up on a sampled node whose peers deliver nothing, but not on another's or on an announcer", async () => {
    dht.peers = [await deadPeer()];
    const run = start({ connect_timeout: '100ms' }, { clock: systemClock });
    run.emit(...Array.from({ length: 30 }, (_, n) => sample(n)));
    await idle(run);
    expect(drops(run)['poor sample']).toBe(7);
    run.emit(sample(40), announce(hashOf(40), await deadPeer()), sample(41, { address: '127.9.0.2' }));
    await idle(run);
    expect(drops(run)['poor sample']).toBe(7);
  });

  it.each([
    ['a sample one transport', () => sample(1), 1],
    ['a link both transports', () => link(hashOf(1)), 2],
  ])('gives a dead peer of %s', async (_, lead, dials) => {
    dht.peers = [await deadPeer()];
    const run = start({ connect_timeout: '300ms' }, { clock: systemClock });
    run.emit(lead());
    await idle(run);
    expect(new Set(dht.dials).size).toBe(dials);
  });
});

it('skips a sighting past max_age, but not a link', async () => {
  const run = start({ max_age: '10m' });
  const minutesAgo = (minutes) => (run.run.clock.now() - minutes * 60_000) * 1000;
  const link = { type: 'magnet', time: minutesAgo(60), infohash: hashOf(3), place: 'list.txt:1', peers: [] };
  const ticket = run.deliver(sample(1, { time: minutesAgo(11) }), sample(2, { time: minutesAgo(9) }), link);
  await idle(run);
  expect([lookedUp().sort(), drops(run)['too old'], ticket.settled]).toEqual([[hashOf(2), hashOf(3)].sort(), 1, true]);
});

it('shows the torrents of the last minute', async () => {
  const run = start();
  const perMinute = run.stage.gauges.get('torrents_per_minute');
  for (const n of [1, 2]) {
    run.emit(torrent(n));
    await idle(run);
    await run.advance(20_000);
  }
  expect(perMinute()).toBe(2);
  await run.advance(30_000);
  expect(perMinute()).toBe(1);
});

it('keeps backing off from a failed hash after a restart, unless the fault was its own', async () => {
  const data = scratch();
  const crawl = async (...events) => {
    const run = start({ retry_after: '1h' }, { dry: false, data, clock: systemClock });
    run.emit(...events);
    await idle(run);
    run.subscription.unsubscribe();
    await run.run.close();
    return dht.lookups.splice(0).map(({ infohash }) => infohash);
  };
  expect(await crawl(sample(1))).toEqual([hashOf(1)]);
  dht.isAnswering = false;
  expect(await crawl(sample(1), sample(2))).toEqual([hashOf(2)]);
  expect(await crawl(sample(1), sample(2))).toEqual([hashOf(2)]);
});

describe('under load', () => {
  const unaddressed = (n) => sighting(n, { address: undefined });

  it('favours announces, then samples, and sheds bare hashes first', async () => {
    const open = holdLookups();
    const run = start({ concurrency: 1, queue: 3 });
    for (const event of [bare(0), bare(1), sample(2), bare(3), unaddressed(4)]) {
      run.emit(event);
      await run.advance(0);
    }
    expect([drops(run), dht.fullness()]).toEqual([{ 'queue full': 1 }, 1]);
    open();
    await idle(run);
    expect([lookedUp(), dht.fullness()]).toEqual([[0, 4, 2, 3].map(hashOf), 0]);
  });

  it('keeps slots free for announces while bare hashes flood in', async () => {
    holdLookups();
    const run = start({ concurrency: 20 });
    run.emit(...Array.from({ length: 100 }, (_, n) => bare(n)));
    await run.advance(0);
    run.emit(announce(wanted.infohash, await seeder([wanted])));
    await expect.poll(() => [run.out.length, dht.lookups.length]).toEqual([1, 2]);
  });

  it('never sheds under a ticket, and completes only when all is done', async () => {
    const open = holdLookups();
    const run = start({ concurrency: 2, queue: 1 });
    const ticket = run.deliver(...Array.from({ length: 50 }, (_, n) => bare(n)));
    run.emit(bare(100), bare(101));
    run.input.complete();
    await run.advance(0);
    expect([ticket.settled, run.completed, dht.lookups.length]).toEqual([false, false, 2]);
    open();
    await idle(run);
    expect([ticket.settled, run.completed, drops(run)]).toEqual([true, true, { 'no peers': 51, 'queue full': 1 }]);
  });

  it('holds a ticket that joins live work on the same hash', async () => {
    const open = holdLookups();
    const run = start();
    run.emit(bare(1));
    await run.advance(0);
    const ticket = run.deliver(bare(1));
    expect(ticket.settled).toBe(false);
    open();
    await idle(run);
    expect(ticket.settled).toBe(true);
  });

  it('leaves abandoned work uncommitted, and closes its connections', async () => {
    const silent = await listen((socket) => socket.resume());
    const run = start();
    const ticket = run.deliver(announce(hashOf(1), silent));
    await expect.poll(() => silent.connections).toBe(1);
    run.subscription.unsubscribe();
    await expect.poll(() => silent.sockets.size).toBe(0);
    expect([ticket.settled, silent.connections]).toEqual([false, 1]);
  });
});

describe('torrent events', () => {
  it('pass once, and end the search for their hash', async () => {
    holdLookups();
    const run = start();
    const ticket = run.deliver(sample(1));
    await run.advance(0);
    run.deliver(torrent(1), torrent(2), torrent(2), torrent(1));
    await idle(run);
    expect([run.out, ticket.settled]).toEqual([[torrent(1), torrent(2)], true]);
  });

  it('pass again when a live one may have been shed further on', async () => {
    const run = start();
    for (const time of [T0, T0 + 60e6, T0 + 3600e6]) {
      run.emit(torrent(1, { time }));
      await idle(run);
    }
    expect(run.out.map(({ time }) => time)).toEqual([T0, T0 + 3600e6]);
  });
});

describe('from a folder', () => {
  const tree = { both: { '': { length: 5 } } };
  const hybrid = torrentFile({ name: 'both', length: 5, 'meta version': 2, 'file tree': tree }, { comment: 'hello' });
  const secondHash = parseInfo(hybrid.info).infohash_v2.slice(0, 40);

  function folderWith(files) {
    const folder = scratch();
    for (const [name, bytes] of Object.entries(files)) writeFileSync(join(folder, name), bytes);
    return folder;
  }

  it('finds files of any name, a hybrid by either hash, and names a broken one', async () => {
    const folder = folderWith({ 'A.TORRENT': hybrid.bytes, 'b.torrent.gz': gzipSync(wanted.bytes), 'c.torrent': 'x' });
    const run = start({ folder }, { offline: true });
    await run.run.ready;
    run.deliver(...[secondHash, hybrid.infohash, wanted.infohash, hashOf(1)].map((infohash) => bare(1, { infohash })));
    await idle(run);
    expect(run.out.map(({ infohash }) => infohash).sort()).toEqual([hybrid.infohash, wanted.infohash].sort());
    expect(drops(run)).toEqual({ duplicate: 1, 'not in folder': 1 });
    expect(run.run.letters).toMatchObject([{ reason: expect.stringContaining('c.torrent') }]);
  });

  it('prefers the file, which has the comment', async () => {
    const run = start({ folder: folderWith({ 'a.torrent': hybrid.bytes }) });
    run.deliver({ type: 'torrent', time: T0, ...parseInfo(hybrid.info) });
    await idle(run);
    expect([run.out.map(({ comment }) => comment), dht.lookups]).toEqual([['hello'], []]);
  });

  it('ends the run if the folder is missing', async () => {
    const run = start({ folder: join(scratch(), 'nowhere') });
    await run.run.ready;
    expect(run.run.hasFailed).toBe(true);
  });
});
