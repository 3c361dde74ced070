import { expect, it } from 'vitest';
import { VirtualClock } from '../../../base/virtual-clock.js';
import { Health } from '../../../protocols/dht/health.js';

const times = (count, action) => Array.from({ length: count }, action);
const FAILURES = {
  'a firewall': (health, family) => times(5, () => health.noteSend(family, { code: 'EPERM' })),
  'a missing route': (health, family) => times(5, () => health.noteSend(family, { code: 'ENETUNREACH' })),
  silence: (health, family) => times(20, () => health.noteOutcome(family, false)),
};

it.each([
  ['a firewall', 6, 4, 'cannot send'],
  ['a missing route', 6, 4, 'cannot send'],
  ['a missing route', 4, 6, 'cannot send'],
  ['silence', 6, 4, 'no replies'],
])('after %s, pauses IPv%i for a minute, but only while IPv%i works', (failure, failing, working, cause) => {
  const clock = new VirtualClock(1e12);
  const health = new Health(clock);
  const pauses = () => [health.pauseOf(failing), health.pauseOf(working)];
  FAILURES[failure](health, failing);
  expect(pauses()).toEqual([undefined, undefined]);
  clock.advance(30_000);
  health.noteOutcome(working, true);
  expect(pauses()).toEqual([cause, undefined]);
  clock.advance(30_000);
  expect(pauses()).toEqual([undefined, undefined]);
});

it('takes a few forbidden addresses neither for an outage nor for a full table', () => {
  const health = new Health(new VirtualClock(1e12));
  health.noteOutcome(6, true);
  times(100, (_, n) => health.noteSend(4, n % 3 ? { code: 'EPERM' } : null));
  expect([health.pauseOf(4), health.families[4].isRefused]).toEqual([undefined, false]);
  times(5, () => health.noteSend(4, { code: 'EPERM' }));
  expect([health.families[4].isRefused, health.families[6].isRefused]).toEqual([true, false]);
});
