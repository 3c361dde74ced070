import { Socket } from 'node:dgram';
import { getEventListeners } from 'node:events';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it, vi } from 'vitest';
import { z } from 'zod';
import { isSecureId } from '../../protocols/dht/secure-id.js';
import { systemClock } from '../../base/clock.js';
import { networkOptions, sharedDht, useDht } from '../../services/dht.js';
import { MemoryFile } from '../../sources/dht/memory-file.js';
import { itWith } from '../support/needs.js';
import { testRun } from '../support/engine.js';
import { compact, fakeNode, idOf, startSource, text } from '../support/krpc.js';
import { atEnd, scratch } from '../support/scratch.js';

const hash = idOf('torrent');
const willing = (body = {}) => fakeNode({ respond: () => body });
const idsOf = ({ nodes }) => nodes.map(({ table }) => table.id);

/** For stalls that take minutes to be told. Time-outs are left long enough for a busy machine. */
function fastClock(factor) {
  const began = Date.now();
  return {
    now: () => began + (Date.now() - began) * factor,
    after: (ms, action) => systemClock.after(ms / factor, action),
  };
}

it('makes each of its nodes known to the router, with IDs all over the key space', async () => {
  const router = await willing();
  await startSource({ nodes: 4, bootstrap: [router.host] });
  const quarters = () => new Set(router.heard.map(({ a }) => a.id[0] >> 6));
  await expect.poll(() => quarters().size).toBe(4);
});

it('meets and samples the nodes that it hears of, and gives a sighting for each whole hash', async () => {
  const far = await fakeNode({
    respond: ({ method }) =>
      method === 'sample_infohashes' ? { samples: Buffer.concat([hash, idOf(2), Buffer.alloc(7)]), interval: 600 } : {},
  });
  const reserved = { id: idOf('reserved'), address: '127.20.0.1', port: 1 };
  const router = await willing({ nodes: Buffer.concat([compact(reserved), compact(far)]) });
  const weir = await startSource({ bootstrap: [router.host] });
  await expect.poll(() => weir.events.length).toBe(2);
  expect(weir.events).toMatchObject(
    [hash, idOf(2)].map((id) => ({
      kind: 'sample',
      infohash: id.toString('hex'),
      address: far.address,
      port: far.port,
    })),
  );
  expect([weir.gauge('table'), weir.gauge('nodes_sampled'), weir.gauge('reply_percent')]).toEqual([2, 1, 100]);
});

it('takes a reply only from the address that it asked', async () => {
  const forger = await fakeNode();
  const router = await fakeNode({
    respond: ({ t, from }) => void forger.send(from, { t, y: 'r', r: { id: forger.id } }),
  });
  const weir = await startSource({ bootstrap: [router.host] });
  await expect.poll(() => weir.stage.drops.get('late or unasked')).toBeGreaterThan(0);
  expect(weir.gauge('table')).toBe(0);
});

it('moves to BEP 42 IDs once replies agree on its public address', async () => {
  const ip = compact({ address: '84.124.73.14', port: 6881 });
  const voters = [];
  for (let n = 0; n < 6; n++) {
    const voter = await fakeNode({
      respond: ({ t, from }) => void voter.send(from, { t, y: 'r', ip, r: { id: voter.id } }),
    });
    voters.push(voter);
  }
  const weir = await startSource({ nodes: 3, bootstrap: voters.map(({ host }) => host) });
  await expect.poll(() => idsOf(weir).map((id) => isSecureId(id, '84.124.73.14'))).toEqual([true, true, true]);
  await expect.poll(() => weir.gauge('table')).toBe(6);
});

describe('between runs', () => {
  it('keeps its IDs and rejoins through its saved table, in a file for the owner only', async () => {
    const [data, friend, deadRouter] = [scratch(), await willing(), await fakeNode()];
    const first = await startSource({ nodes: 2, bootstrap: [friend.host] }, { data });
    await expect.poll(() => first.gauge('table')).toBe(1);
    await first.stop();
    const second = await startSource({ nodes: 2, bootstrap: [deadRouter.host] }, { data });
    expect(idsOf(second)).toEqual(idsOf(first));
    await expect.poll(() => second.gauge('table')).toBe(1);
    expect(statSync(join(data, 'dht/pipeline.json')).mode & 0o777).toBe(0o600);
  });

  it('samples no node again before its time, nor one whose reply was still due at the stop', async () => {
    const data = scratch();
    const slow = await fakeNode({ respond: ({ method }) => method !== 'sample_infohashes' && {} });
    const [quick, fresh] = [await willing({ samples: hash, interval: 600 }), await willing({ samples: hash })];
    const samplesOf = ({ heard }) => heard.filter(({ method }) => method === 'sample_infohashes').length;
    const options = { bootstrap: [slow.host, quick.host], samples_per_second: 1000 };
    const first = await startSource(options, { data });
    await expect.poll(() => [samplesOf(slow), first.gauge('nodes_sampled')]).toEqual([1, 1]);
    await first.stop();
    const second = await startSource({ ...options, bootstrap: [...options.bootstrap, fresh.host] }, { data });
    await expect.poll(() => [second.gauge('table'), second.gauge('nodes_sampled')]).toEqual([3, 1]);
    expect([slow, quick, fresh].map(samplesOf)).toEqual([1, 1, 1]);
  });

  it('goes on counting the entries that the last run has left in the router', async () => {
    const data = scratch();
    const first = await startSource({}, { data });
    // The budget only counts: nothing is sent.
    first.dht.settings.budget.spendOnAnswer(1, { address: '84.124.73.14', port: 9 }, false, Date.now());
    await first.stop();
    await (await startSource({}, { data })).stop();
    expect((await startSource({}, { data })).gauge('flows_in_use')).toBe(1);
  });

  it('forgets public nodes when the routers have been replaced', async () => {
    const stage = testRun().addStage('dht', 'source');
    const contacts = ['84.124.73.14', '127.0.0.2'].map((address) => ({ id: idOf(address), address, port: 9 }));
    await new MemoryFile(stage, ['a:1', 'b:2']).save({ ids: { 4: [], 6: [] }, contacts });
    expect((await new MemoryFile(stage, ['b:2', 'a:1']).load()).contacts).toEqual(contacts);
    expect((await new MemoryFile(stage, []).load()).contacts).toEqual([contacts[1]]);
  });

  it('starts afresh from a damaged file, and says so', async () => {
    const data = scratch();
    const path = join(data, 'dht/pipeline.json');
    await (await startSource({}, { data })).stop();
    writeFileSync(path, readFileSync(path).subarray(0, 30));
    const { run } = await startSource({}, { data });
    expect(run.logged).toContain(
      `dht: can't read ${path}: it is damaged, or from a newer Weir. Starting with new node IDs.`,
    );
  });
});

describe('explains', () => {
  const logOf = (weir) => expect.poll(() => weir.run.logged.join('\n'));

  it('a port that is taken', async () => {
    const { port } = await fakeNode({ address: '127.0.0.1' });
    await expect(startSource({ port })).rejects.toThrow(
      `can't listen on UDP 127.0.0.1:${port}: address already in use. Is a`,
    );
  });

  it('a private router, which it does not contact', async () => {
    const router = await willing();
    const weir = await startSource({ bootstrap: [router.host], allow_private: false }, { clock: fastClock(10) });
    await logOf(weir).toContain(`${router.host}: a private address, which needs allow_private`);
    expect(router.heard).toEqual([]);
  });

  it('a silent router, a lost connection and a closed port, and keeps trying', async () => {
    let isUp = false;
    const router = await fakeNode({ respond: () => isUp && {} });
    const weir = await startSource({ bootstrap: [router.host] }, { clock: fastClock(100) });
    const stopping = () => [...weir.stage.alerts].filter(([, read]) => read()?.stopsWork).map(([name]) => name);
    await logOf(weir).toContain(`no bootstrap node answers (${router.host}: no reply). Outgoing UDP may be blocked`);
    expect(stopping()).toEqual(['not joined']);
    isUp = true;
    await logOf(weir).toContain('joined the DHT');
    isUp = false;
    await logOf(weir).toContain('no node answers any more');
    expect(stopping()).toEqual(['no answers']);
    isUp = true;
    await logOf(weir).toContain('nodes answer again');
    await logOf(weir).toContain(`no stranger has reached UDP port ${weir.port}`);
    expect(weir.gauge('reachable')).toBe('no');
    expect(weir.stage.alerts.get('unreachable')().remedy).toContain('forward the ports');
  });
});

describe('a search for peers', () => {
  const peer = { address: '127.9.9.9', port: 9 };
  const values = [peer, peer, { ...peer, port: 1 }, { address: '224.0.0.1', port: 9 }].map(compact);
  const signal = new AbortController().signal;
  const options = z.object(networkOptions).parse({ host: '127.0.0.1', allow_private: true, bootstrap: [] });
  const all = async (peers, found = []) => {
    for await (const each of peers) found.push(each);
    return found;
  };

  it('costs one packet when the node that gave the sample knows a good peer', async () => {
    const [other, weir] = [await willing(), await startSource({ samples_per_second: 0 })];
    const sampler = await willing({ values, nodes: compact(other) });
    const peers = (await useDht(weir.stage, options)).findPeers(hash.toString('hex'), { signal, from: sampler });
    for await (const first of peers) {
      expect(first).toEqual(peer);
      break;
    }
    await sampler.ask(weir, 'ping');
    expect([sampler, other].map(({ heard }) => heard.filter(({ method }) => method === 'get_peers').length)).toEqual([
      1, 0,
    ]);
    expect(weir.events).toEqual([]);
  });

  it('leaves nothing behind when it is aborted and never resumed', async () => {
    const [sampler, weir] = [await willing({ values }), await startSource({ samples_per_second: 0 })];
    const { running } = await weir.stage.run.use(sharedDht);
    const access = await useDht(weir.stage, options);
    const listeners = () => getEventListeners(running.closed, 'abort').length;
    const before = listeners();
    for (let n = 0; n < 15; n++) {
      const search = new AbortController();
      const first = await access.findPeers(hash.toString('hex'), { signal: search.signal, from: sampler }).next();
      expect(first.value).toEqual(peer);
      search.abort();
    }
    // The nodes' own upkeep listens too, now and then.
    expect(listeners() - before).toBeLessThan(8);
  });

  it('runs on a read-only node where there is no source, and gives each contactable peer once', async () => {
    const holder = await willing({ values });
    const router = await willing({ nodes: compact(holder), values: [values[0]] });
    const run = testRun();
    const access = await useDht(run.addStage('resolve', 'operator'), { ...options, bootstrap: [router.host] });
    expect(await all(access.findPeers(hash.toString('hex'), { signal }))).toEqual([peer]);
    expect(access.isAnswering).toBe(true);
    await run.close();
    expect(holder.heard.map(({ a }) => text(a.info_hash ?? ''))).toContain(text(hash));
    expect(new Set([...router.heard, ...holder.heard].map(({ ro }) => ro))).toEqual(new Set([1]));
  });

  it('ends when no router answers, and sends nothing in an offline run', async () => {
    for (const offline of [true, false]) {
      const [router, run] = [await fakeNode(), testRun({ offline, clock: fastClock(10) })];
      const access = await useDht(run.addStage('resolve', 'operator'), { ...options, bootstrap: [router.host] });
      expect(await all(access.findPeers(hash.toString('hex'), { signal }))).toEqual([]);
      expect(access.isAnswering).toBe(false);
      await run.close();
      expect(router.heard.length > 0).toBe(!offline);
    }
  });
});

const hasIpv6 = Object.values(networkInterfaces()).some((addresses) =>
  addresses.some(({ address }) => address === '::1'),
);

itWith(hasIpv6, 'IPv6 on the loopback interface')(
  'finds the IPv6 network through an IPv4 router, and answers `want` from both tables',
  async () => {
    const six = await fakeNode({ address: '::1', respond: () => ({}) });
    const nodes6 = Buffer.concat([six.id, Buffer.alloc(15), Buffer.from([1, six.port >> 8, six.port & 255])]);
    const router = await fakeNode({ respond: ({ a }) => (a.want?.map(text).includes('n6') ? { nodes6 } : {}) });
    const weir = await startSource({ host: undefined, bootstrap: [router.host] });
    await expect.poll(() => weir.gauge('table')).toBe(2);
    const named = async (from, to, want) => {
      const { r } = await from.ask(to, 'find_node', { target: hash, ...(want && { want }) });
      return [r.nodes && text(r.nodes), r.nodes6 && text(r.nodes6)];
    };
    const [to4, to6] = weir.nodes.map(({ endpoint: { port }, family }) => ({
      port,
      address: family === 4 ? '127.0.0.1' : '::1',
    }));
    expect(await named(six, to6)).toEqual([undefined, text(nodes6)]);
    expect(await named(router, to4)).toEqual([text(compact(router)), undefined]);
    expect(await named(router, to4, ['n4', 'n6'])).toEqual([text(compact(router)), text(nodes6)]);
  },
);

itWith(hasIpv6, 'IPv6 on the loopback interface')(
  'goes on sampling in IPv4 when a firewall drops IPv6, and says so',
  async () => {
    const { send } = Socket.prototype;
    const firewall = vi.spyOn(Socket.prototype, 'send').mockImplementation(function (...args) {
      if (this.type === 'udp4') return send.apply(this, args);
      setImmediate(args.at(-1), Object.assign(new Error('send EPERM'), { code: 'EPERM' }));
    });
    atEnd(() => firewall.mockRestore());
    const nodes6 = Buffer.concat(
      [1, 2, 3, 4, 5, 6].flatMap((n) => [idOf(`six ${n}`), Buffer.alloc(15), Buffer.from([1, 9, n])]),
    );
    // Each node names only the next, so every sample needs a new flow.
    let next;
    for (let n = 0; n < 20; n++) next = await willing({ nodes: next && compact(next), nodes6, samples: idOf(n) });
    const weir = await startSource({ host: undefined, bootstrap: [next.host], samples_per_second: 100 });
    await expect.poll(() => weir.run.logged.join('\n')).toContain('a firewall on this machine drops IPv6');
    await expect.poll(() => weir.gauge('nodes_sampled')).toBe(20);
    expect(weir.run.logged.join('\n')).not.toContain('lower flows');
  },
);
