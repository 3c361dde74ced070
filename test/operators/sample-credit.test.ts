import { setImmediate } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { VirtualClock } from '../../base/virtual-clock.js';
import { SampleCredit } from '../../operators/resolve/sample-credit.js';

const { signal } = new AbortController();
const node = (n, port = 6881) => ({ address: `12.0.${n >> 8}.${n & 255}`, port });

/** Asks for `count` dials at once, of which those that `delivers` picks give metadata. Gives how many were made. */
async function dialsFor(credit, from, count, delivers = () => false) {
  let dials = 0;
  const dial = () => setImmediate(delivers(++dials) ? Buffer.alloc(1) : 'timed out');
  await Promise.all(Array.from({ length: count }, () => credit.spend(from, signal, dial)));
  return dials;
}

it('stops dialling for a node whose peers deliver nothing, on any of its ports, and forgives it later', async () => {
  const clock = new VirtualClock(1e12);
  const credit = new SampleCredit(clock);
  expect(await dialsFor(credit, node(1), 300)).toBe(23);
  expect(await dialsFor(credit, node(1, 7000), 300)).toBe(0);
  expect(await dialsFor(credit, node(2), 10)).toBe(10);
  clock.advance(3_600_000);
  expect(await dialsFor(credit, node(1), 10)).toBe(10);
});

it('holds further dials back until a torrent has earned them', async () => {
  expect(await dialsFor(new SampleCredit(new VirtualClock()), node(1), 300, (n) => n % 20 === 0)).toBe(300);
});

it('gives a liar little for one true hash', async () => {
  const credit = new SampleCredit(new VirtualClock());
  await dialsFor(credit, node(1), 2000, (n) => n % 10 === 0);
  expect(await dialsFor(credit, node(2), 1000, (n) => n === 1)).toBeLessThan(80);
});

it('learns to be patient where few peers are reachable, but not from liars', async () => {
  const credit = new SampleCredit(new VirtualClock());
  for (let n = 0; n < 50; n++) await dialsFor(credit, node(n), 100);
  expect(await dialsFor(credit, node(50), 300)).toBe(23);
  for (let n = 100; n < 150; n++) await dialsFor(credit, node(n), 100, (dial) => dial % 40 === 1);
  expect(await dialsFor(credit, node(150), 300)).toBeGreaterThan(60);
});

it('does not charge a node for dials that were called off', async () => {
  const credit = new SampleCredit(new VirtualClock());
  for (let n = 0; n < 50; n++) {
    const stop = new AbortController();
    await credit.spend(node(1), stop.signal, async () => (stop.abort(), 'timed out'));
  }
  expect(await dialsFor(credit, node(1), 300)).toBe(23);
});
