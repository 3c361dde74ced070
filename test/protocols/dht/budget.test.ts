import { setMaxListeners } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import { describe, expect, it, vi } from 'vitest';
import { Budget } from '../../../protocols/dht/budget.js';
import { VirtualClock } from '../../../base/virtual-clock.js';

vi.mock('node:os', () => ({ networkInterfaces: () => ({ eth0: [{ address: '84.124.73.14' }] }) }));

function start(limits = {}) {
  const clock = new VirtualClock(1e12);
  const budget = new Budget(
    { flows: 1e6, router: 'linux', packetsPerSecond: 0, destinationsPerSecond: 0, packetsPerAddress: 45, ...limits },
    clock,
  );
  const stop = new AbortController();
  setMaxListeners(0, stop.signal);
  const passed = [];
  const note = (what) => stop.signal.aborted || passed.push({ what, time: clock.now() });
  return {
    clock,
    budget,
    stop,
    passed,
    count: (what) => passed.filter((pass) => pass.what === what).length,
    query: (address, lane = 'lookup', port = 1) =>
      budget.awaitQuery(port, { address, port: 9 }, lane, stop.signal).then(() => note(lane)),
    connect: (origin = 'tcp', address = '12.0.0.1') =>
      budget
        .awaitFlow(origin, { address, port: 9 }, 'connection', stop.signal)
        .then((flow) => (note('connection'), flow)),
    answer: (address, what = 'answer') =>
      budget.spendOnAnswer(1, { address, port: 9 }, what === 'announce', clock.now()) ?? note(what),
    async pass(ms, eachStep = () => undefined) {
      for (let step = 0; step < ms / 20; step++) {
        eachStep(step);
        await setImmediate();
        clock.advance(20);
      }
    },
  };
}
const times = (count, action) => Array.from({ length: count }, (_, n) => action(n));
const address = (n) => `11.${n >> 16}.${(n >> 8) & 255}.${n & 255}`;
const mostIn10s = (passed) =>
  Math.max(
    ...passed.map(({ time: from }) => passed.filter(({ time }) => time >= from && time <= from + 10_000).length),
  );

it.each([0, 1, 25, 400])(
  'sends an address at most 45 packets in any 10 s, with a query from it every %i steps',
  async (period) => {
    const { query, answer, pass, passed } = start();
    times(300, (n) => query('11.0.0.1', 'lookup', n % 8));
    await pass(30_000, (step) => step % period === 0 && times(period > 100 ? 50 : 1, () => answer('11.0.0.1')));
    expect(mostIn10s(passed)).toBeLessThanOrEqual(45);
    expect(passed.length).toBeGreaterThan(100);
  },
);

it('still answers an address that it has many queries for', async () => {
  const { query, answer, pass, count } = start();
  times(300, () => query('11.0.0.1'));
  await pass(10_000, (step) => step % 50 === 0 && answer('11.0.0.1'));
  expect(count('answer')).toBe(10);
});

it('lets a flood of common queries crowd out neither announces nor its own queries', async () => {
  const { query, answer, pass, passed, count } = start({ packetsPerSecond: 100 });
  await pass(10_000, (step) => {
    times(50, (n) => answer(address(step * 100 + n)));
    if (step % 5 === 0) answer(address(step * 100 + 50), 'announce');
    if (step % 5 === 0) query(address(step * 100 + 51), 'sample');
  });
  expect([count('announce'), count('sample')]).toEqual([100, 100]);
  expect(passed.length).toBeLessThanOrEqual(100 * 10 + 101);
});

it('keeps a share of the packets for answers, however many queries wait', async () => {
  const { query, answer, pass, count } = start({ packetsPerSecond: 100 });
  times(2000, (n) => query(address(n)));
  await pass(10_000, (step) => step % 3 === 0 && answer(address(5000 + step)));
  expect(count('answer')).toBe(167);
});

it('shares new destinations between the kinds of work, and counts a known one as free', async () => {
  const { query, connect, pass, passed, count } = start({ destinationsPerSecond: 10 });
  times(500, (n) => query(address(n)));
  times(500, () => connect());
  await pass(10_000);
  expect(passed.length).toBeLessThanOrEqual(111);
  expect(count('connection')).toBeGreaterThanOrEqual(49);
  expect(count('lookup')).toBeGreaterThanOrEqual(49);
  await query(address(0), 'direct');
  expect(count('direct')).toBe(1);
});

describe('flows', () => {
  it('holds no more than allowed, and opens more as the router forgets them', async () => {
    const { query, budget, pass, count } = start({ flows: 100 });
    let most = 0;
    times(500, (n) => query(address(n)));
    await pass(29_000);
    expect(count('lookup')).toBe(97);
    await pass(31_000, () => (most = Math.max(most, budget.flowsInUse)));
    expect(most).toBe(97);
    expect(count('lookup')).toBeGreaterThan(185);
  });

  it('charges many waiting queries to one node once', async () => {
    const { query, pass, count } = start({ destinationsPerSecond: 1, packetsPerAddress: 0 });
    times(3, (n) => query(address(n)));
    times(20, () => query('12.0.0.1', 'direct'));
    await pass(2500);
    expect(count('direct')).toBe(20);
  });

  it.each([
    ['a silent datagram', 'linux', 5, 1000, false, 30],
    ['a silent datagram', 'openwrt', 5, 1000, false, 60],
    ['a short exchange', 'linux', 5, 1000, true, 30],
    ['a short exchange', 'auto', 5, 1000, true, 60],
    ['a conversation', 'linux', 5, 3000, true, 120],
    ['a conversation', 'openwrt', 5, 3000, true, 180],
    ['a silent SYN', 'linux', 'tcp', 1000, false, 120],
    ['a long connection that was reset', 'openwrt', 'tcp', 200_000, true, 10],
  ])('counts %s as long as the router does: %s', async (_, router, origin, lasts, wasAnswered, seconds) => {
    const { connect, budget, clock } = start({ router });
    const end = (await connect(origin)).hold(clock);
    clock.advance(lasts);
    expect(budget.flowsInUse).toBe(1);
    end(wasAnswered);
    clock.advance(seconds * 1000 - 500);
    expect(budget.flowsInUse).toBe(1);
    clock.advance(500);
    expect(budget.flowsInUse).toBe(0);
  });

  it.each([
    ['auto', ['84.124.73.14'], 0],
    ['auto', ['84.124.73.1'], 1],
    ['auto', ['84.124.73.14', '84.124.73.1'], 1],
    ['openwrt', ['84.124.73.14'], 1],
    ['linux', ['84.124.73.1'], 0],
  ])('with router=%s and seen as %j, counts %i of a datagram after 45 s', async (router, seenAs, count) => {
    const { query, budget, clock } = start({ router });
    await query('12.0.0.1');
    for (const address of seenAs) budget.notePublicIpv4(address);
    clock.advance(45_000);
    expect(budget.flowsInUse).toBe(count);
  });

  it.each([
    [100, [60, 60, 20, 0]],
    [31, [30, 30, 10, 0]],
  ])("with flows=%i, counts an earlier run's entries until they end", async (flows, held) => {
    const earlier = start();
    times(40, (n) => earlier.answer(address(n)));
    await earlier.query('192.168.0.1');
    earlier.clock.advance(10_000);
    times(20, (n) => earlier.answer(address(100 + n)));
    const { budget, clock } = start({ flows });
    budget.inheritFlows(earlier.budget.flowExpiries(), clock.now());
    expect([0, 19_000, 1000, 10_000].map((ms) => (clock.advance(ms), budget.flowsInUse))).toEqual(held);
  });

  it('leaves private addresses out, which no router sees', async () => {
    const { query, budget, pass, count } = start({ flows: 100 });
    times(200, (n) => query(`192.168.0.${n}`));
    await pass(20);
    expect([count('lookup'), budget.flowsInUse]).toEqual([200, 0]);
  });

  it('gives strangers half at most, and goes on answering those that have a flow', async () => {
    const { answer, query, pass, count } = start({ flows: 100 });
    expect(times(60, (n) => answer(address(n))).slice(50)).toEqual(Array(10).fill('flow budget'));
    answer(address(0), 'announce');
    times(100, (n) => query(address(100 + n)));
    await pass(20_000);
    expect([count('answer'), count('announce'), count('lookup')]).toEqual([50, 1, 47]);
  });
});

it('opens nothing new in a family for a while after the system has refused it, and goes on in the other', async () => {
  const { budget, connect, pass, count } = start({ destinationsPerSecond: 1 });
  times(2, () => connect());
  // One is already waiting for its turn, and one comes later.
  connect('tcp', '2a01::1');
  budget.backOff(6);
  connect('tcp', '2a01::2');
  connect();
  await pass(4900);
  expect(count('connection')).toBe(3);
  await pass(200);
  expect(count('connection')).toBe(5);
});

it('lets waiters go on abort, and leaves no timer', async () => {
  const { query, stop, clock, budget } = start({ destinationsPerSecond: 1 });
  const waits = times(50, (n) => query(address(n % 25)));
  await setImmediate();
  stop.abort();
  await Promise.all(waits);
  expect([clock.untilNext(), budget.waiting]).toEqual([undefined, { packets: 0, flows: 0 }]);
});

it('goes on answering after the clock is set back', () => {
  const { budget } = start({ packetsPerSecond: 10 });
  times(50, () => budget.spendOnAnswer(1, { address: '11.0.0.1', port: 9 }, false, 1e12));
  expect(budget.spendOnAnswer(1, { address: '11.0.0.1', port: 9 }, false, 1e12)).toBe('packet budget');
  expect(budget.spendOnAnswer(1, { address: '11.0.0.1', port: 9 }, false, 1e12 - 3_600_000)).toBeUndefined();
});
