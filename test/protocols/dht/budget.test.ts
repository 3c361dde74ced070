import { setMaxListeners } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { Budget } from '../../../protocols/dht/budget.js';
import { VirtualClock } from '../../../base/virtual-clock.js';

function start(limits = {}) {
  const clock = new VirtualClock(1e12);
  const budget = new Budget({ packetsPerSecond: 0, destinationsPerSecond: 0, packetsPerAddress: 45, ...limits }, clock);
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
    connect: () => budget.awaitConnection(stop.signal).then(() => note('connection')),
    answer: (address, what = 'answer') => budget.spendOnAnswer(address, what === 'announce', clock.now()) ?? note(what),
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
  async (gap) => {
    const { query, answer, pass, passed } = start();
    times(300, (n) => query('11.0.0.1', 'lookup', n % 8));
    await pass(30_000, (step) => step % gap === 0 && times(gap > 100 ? 50 : 1, () => answer('11.0.0.1')));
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
  times(500, connect);
  await pass(10_000);
  expect(passed.length).toBeLessThanOrEqual(111);
  expect(count('connection')).toBeGreaterThanOrEqual(49);
  expect(count('lookup')).toBeGreaterThanOrEqual(49);
  await query(address(0), 'direct');
  expect(count('direct')).toBe(1);
});

it('opens nothing new for a while after the system has refused a packet', async () => {
  const { budget, connect, pass, count } = start();
  budget.backOff();
  connect();
  await pass(4900);
  expect(count('connection')).toBe(0);
  await pass(200);
  expect(count('connection')).toBe(1);
});

it('lets waiters go on abort, and leaves no timer', async () => {
  const { query, stop, clock, budget } = start({ destinationsPerSecond: 1 });
  const waits = times(50, (n) => query(address(n % 25)));
  await setImmediate();
  stop.abort();
  await Promise.all(waits);
  expect([clock.untilNext(), budget.waiting]).toEqual([undefined, { packets: 0, destinations: 0 }]);
});

it('goes on answering after the clock is set back', () => {
  const { budget } = start({ packetsPerSecond: 10 });
  times(50, () => budget.spendOnAnswer('11.0.0.1', false, 1e12));
  expect(budget.spendOnAnswer('11.0.0.1', false, 1e12)).toBe('packet budget');
  expect(budget.spendOnAnswer('11.0.0.1', false, 1e12 - 3_600_000)).toBeUndefined();
});
