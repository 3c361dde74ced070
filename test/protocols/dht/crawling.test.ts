import { once, setMaxListeners } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { Embargoes } from '../../../protocols/dht/embargoes.js';
import { lookUp, MAX_QUERIES } from '../../../protocols/dht/lookup.js';
import { compareDistance } from '../../../protocols/dht/node-id.js';
import { RoutingTable } from '../../../protocols/dht/routing-table.js';
import { Sampler } from '../../../protocols/dht/sampler.js';
import { AddressFilter } from '../../../protocols/dht/swarm-size.js';
import { VirtualClock } from '../../../base/virtual-clock.js';
import { idOf } from '../../support/krpc.js';

const contact = (n) => ({ id: idOf(n), address: `11.${n >> 8}.${n & 255}.1`, port: 6881 });
const network = Array.from({ length: 1000 }, (_, n) => contact(n));
const tables = new Map();
/** What a node that has met everyone would answer. */
function nodesNear(target, { id, address }) {
  if (!tables.has(address)) {
    const table = new RoutingTable(id);
    for (const offset of network.keys()) {
      const other = network[(offset + id.readUInt16BE(4)) % network.length];
      table.add(other, 1, other.address);
    }
    tables.set(address, table);
  }
  return tables.get(address).closest(target, 1);
}

describe('a lookup', () => {
  async function asksOf(target, answer, signal = new AbortController().signal) {
    const asked = [];
    const ask = async (to) => (asked.push(to), answer(to));
    await lookUp({ target, seeds: network.slice(0, 8), routers: [], ask, clock: new VirtualClock(), signal });
    return asked;
  }

  it.each([1, 2, 3])('reaches the nearest live nodes with few queries and asks none twice (%i)', async (seed) => {
    const target = idOf(`target ${seed}`);
    const isDead = ({ id }) => id[10] < 80;
    const asked = await asksOf(target, (to) => (isDead(to) ? undefined : nodesNear(target, to)));
    const addresses = asked.map(({ address }) => address);
    const nearest = network.toSorted((a, b) => compareDistance(target, a.id, b.id)).slice(0, 8);
    expect(addresses).toEqual(expect.arrayContaining(nearest.map(({ address }) => address)));
    expect(new Set(addresses).size).toBe(asked.length);
    expect(asked.length).toBeLessThan(40);
  });

  it('gives up when nobody names a closer node', async () => {
    const target = idOf('target');
    const farthest = network.toSorted((a, b) => compareDistance(target, b.id, a.id));
    expect(await asksOf(target, () => farthest.splice(0, 1))).toHaveLength(8);
  });

  it('is not led on for ever by ever closer lies', async () => {
    let lies = 0;
    const lie = () => ({ ...contact(2000 + ++lies), id: Buffer.from(String(1e9 - lies).padStart(40, '0'), 'hex') });
    expect(await asksOf(Buffer.alloc(20), () => [lie()])).toHaveLength(MAX_QUERIES);
  });

  it('takes only one of the nodes that a reply invents next to the target', async () => {
    const target = idOf('target');
    const invented = Array.from({ length: 8 }, (_, n) => ({
      ...contact(2000 + n),
      id: Buffer.concat([target.subarray(0, 4), idOf(n).subarray(4)]),
    }));
    const asked = await asksOf(target, (to) => (to === network[0] ? invented : []));
    expect(asked.filter((to) => invented.includes(to))).toHaveLength(1);
  });

  it.each([
    ['public /24', (n) => `12.0.0.${n}`, 1],
    ['public /64', (n) => `2a01:1:2:3::${n}`, 1],
    ['private /24', (n) => `10.0.0.${n}`, 8],
  ])('limits the part of one %s', async (_, addressOf, count) => {
    const nearest = network.toSorted((a, b) => compareDistance(idOf('target'), a.id, b.id)).slice(0, 8);
    const crowd = nearest.map(({ id }, n) => ({ id, address: addressOf(n + 1), port: 6881 }));
    const asked = await asksOf(idOf('target'), () => crowd);
    expect(asked.filter((to) => crowd.includes(to))).toHaveLength(count);
  });

  it('asks the next node when one is silent for a second, and still takes the late reply', async () => {
    const clock = new VirtualClock();
    const target = network[99].id;
    const replies = new Map();
    const ask = (to, onSent) => new Promise((resolve) => (onSent(), replies.set(to, resolve)));
    void lookUp({ target, seeds: network.slice(0, 8), routers: [], ask, clock, signal: new AbortController().signal });
    clock.advance(999);
    expect(replies.size).toBe(3);
    clock.advance(1);
    expect(replies.size).toBe(6);
    [...replies.values()][0]([network[99]]);
    await setImmediate();
    clock.advance(1000);
    expect(replies.has(network[99])).toBe(true);
  });

  it('asks no further once aborted', async () => {
    const stop = new AbortController();
    expect(await asksOf(idOf('target'), () => (stop.abort(), network), stop.signal)).toHaveLength(1);
  });
});

describe('the sampler', () => {
  async function sampleFor(seconds, reply, options = {}) {
    const { perSecond = 50, backlog = () => 0, isAlone = false, first = network[0] } = options;
    const clock = new VirtualClock(1e12);
    const asked = [];
    const ask = async (to, { target }, { onSent, signal }) => {
      asked.push({ ...to, second: (clock.now() - 1e12) / 1000 });
      await (options.isOverBudget && once(signal, 'abort'));
      onSent();
      if (!isAlone) for (const near of nodesNear(target, to)) sampler.offer(near);
      return typeof reply === 'string' ? reply : { reply };
    };
    const sampler = new Sampler({
      rpc: { ask },
      embargoes: new Embargoes(),
      clock,
      perSecond: () => perSecond,
      backlog,
      knownContacts: () => [first],
    });
    const stop = new AbortController();
    setMaxListeners(0, stop.signal);
    for (const node of isAlone ? [first, ...(options.others ?? [])] : network.slice(0, 30)) sampler.offer(node);
    const running = sampler.run(stop.signal);
    for (let step = 0; step < seconds * 10; step++) await setImmediate(clock.advance(100));
    stop.abort();
    await running;
    return asked;
  }
  const samples = Buffer.alloc(20);

  it('spreads from a few nodes over the whole key space, asking each once', async () => {
    const asked = await sampleFor(25, { samples, interval: 21_600 });
    expect(new Set(asked.map(({ address }) => address)).size).toBe(asked.length);
    expect(asked.length).toBeGreaterThan(950);
  });

  it.each([
    ['its interval', { samples, interval: 100 }, 100, 2],
    ['10 s where the interval is 0', { samples, interval: 0 }, 10, 10],
    ['hours of silence, since a reply with an interval may have been lost', 'silent', 21_600, 1],
    ['hours without support', {}, 21_600, 1],
    ['hours after an error', 'refused', 21_600, 1],
  ])('asks a node again only after %s', async (_, reply, pause, count) => {
    const seconds = (await sampleFor(145, reply, { isAlone: true })).map(({ second }) => second);
    expect(seconds.filter((second, index) => second - seconds[index - 1] < pause)).toEqual([]);
    expect(seconds).toHaveLength(count);
  });

  it('asks a silent node of a private network again after a minute', async () => {
    const first = { ...network[0], address: '10.0.0.1' };
    expect(await sampleFor(145, 'silent', { isAlone: true, first })).toHaveLength(3);
  });

  it("leaves a node's neighbours alone once it has given a sample, since they hold the same torrents", async () => {
    const near = (n) => ({ ...contact(n), id: Buffer.concat([network[0].id.subarray(0, 3), idOf(n).subarray(3)]) });
    const options = { isAlone: true, perSecond: 1, others: [near(1), near(2), network[3]] };
    const askedAfter = async (reply) => (await sampleFor(10, reply, options)).map(({ address }) => address).sort();
    expect(await askedAfter({ samples })).toEqual([network[0].address, network[3].address]);
    expect(await askedAfter({})).toHaveLength(4);
  });

  it('lets only a few queries wait for the budget', async () => {
    expect(await sampleFor(5, { samples }, { isOverBudget: true })).toHaveLength(10);
  });

  it.each([
    [0, 100],
    [0.25, 50],
    [0.5, 0],
  ])('with a backlog of %d, asks %i nodes in 10 s', async (fullness, count) => {
    const asked = await sampleFor(10, { samples }, { perSecond: 10, backlog: () => fullness });
    expect(Math.abs(asked.length - count)).toBeLessThanOrEqual(count / 20);
  });
});

it("estimates BEP 33's example of 1,256 addresses as the BEP does, and ignores a full filter", () => {
  const filter = new AddressFilter();
  for (let n = 0; n < 256; n++) filter.add(`192.0.2.${n}`);
  for (let n = 0; n < 1000; n++) filter.add(`2001:db8::${n.toString(16)}`);
  filter.merge(Buffer.alloc(256, 0xff));
  expect(filter.estimate()).toBeCloseTo(1224.93, 2);
});
