import { expect, it } from 'vitest';
import { RecentKeys } from '../../base/recent-keys.js';

it('keeps a key until its time, which setting it again extends', () => {
  const keys = new RecentKeys(10, 100);
  keys.set('a', 1, 0);
  keys.set('b', 2, 0);
  keys.set('a', 3, 50);
  expect([99, 100].map((now) => keys.get('b', now))).toEqual([2, undefined]);
  expect([149, 150].map((now) => keys.get('a', now))).toEqual([3, undefined]);
  expect(keys.size).toBe(0);
});

it('frees expired keys behind one that never expires', () => {
  const keys = new RecentKeys(1000, 10);
  for (let now = 0; now < 500; now++) for (const key of ['busy', String(now)]) keys.set(key, true, now);
  expect(keys.size).toBeLessThanOrEqual(21);
});

it('forgets the oldest key when it is full, and says so beforehand', () => {
  const keys = new RecentKeys(2, 100);
  for (const key of 'ab') keys.set(key, key, 0);
  expect([keys.hasCapacityFor('a'), keys.hasCapacityFor('c')]).toEqual([true, false]);
  keys.set('c', 'c', 1);
  expect([...'abc'].map((key) => keys.get(key, 1))).toEqual([undefined, 'b', 'c']);
});

it('starts afresh when the clock is set back', () => {
  const keys = new RecentKeys(2, 100);
  keys.set('a', 1, 5000);
  expect([keys.get('a', 4990), keys.get('a', 0), keys.size]).toEqual([1, undefined, 0]);
});
