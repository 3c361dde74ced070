import fc from 'fast-check';
import { expect, it } from 'vitest';
import { dedupe } from '../../operators/dedupe.js';
import { drive } from '../support/engine.js';
import { hashOf, sighting, T0, torrent } from '../support/events.js';

const at = (seconds, n, fields) => sighting(n, { time: T0 + seconds * 1e6, id: seconds, ...fields });
const ids = ({ out }) => out.map(({ id }) => id);

it("judges by the events' time, from when a key last passed", () => {
  const operator = drive(dedupe({ by: ['infohash'], window: '1m' }));
  operator.emit(at(0, 1), at(30, 1), at(31, 2), at(59, 1), at(60, 1), at(61, 1), at(91, 2));
  expect(ids(operator)).toEqual([0, 31, 60, 91]);
  expect(operator.stage).toMatchObject({ in: 7, out: 4, dropped: 3 });
});

it('keeps the announce that follows a get_peers', () => {
  const operator = drive(dedupe({ by: ['InfoHash', 'kind'] }));
  operator.emit(at(0, 1, { kind: 'get_peers' }), at(1, 1), at(2, 1));
  expect(ids(operator)).toEqual([0, 1]);
});

it("doesn't confuse fields, or events without them", () => {
  const operator = drive(dedupe({ by: ['name', 'comment'] }));
  operator.emit(
    torrent(1, { name: 'a,', comment: 'b' }),
    torrent(2, { name: 'a', comment: ',b' }),
    sighting(1),
    sighting(2),
  );
  expect(operator.out).toHaveLength(4);
});

it('stays within its capacity, and drops only true repeats', () => {
  const events = fc.array(fc.tuple(fc.nat(200), fc.nat(12)), { maxLength: 80 });
  const property = fc.property(events, fc.integer({ min: 1, max: 8 }), (pairs, capacity) => {
    const operator = drive(dedupe({ by: ['infohash'], window: '1m', capacity }), { data: 'unused' });
    for (const [seconds, n] of pairs) {
      const isRepeat = operator.out.some(({ infohash, id }) => infohash === hashOf(n) && Math.abs(id - seconds) < 60);
      const before = operator.out.length;
      operator.emit(at(seconds, n));
      expect(isRepeat || operator.out.length > before).toBe(true);
      expect(operator.stage.gauges.get('keys')()).toBeLessThanOrEqual(capacity);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 50 });
});

it('passes on the end of its input, an error and an unsubscription', () => {
  const [empty, failing, left] = [0, 1, 2].map(() => drive(dedupe({ by: ['infohash'] })));
  empty.input.complete();
  failing.input.error('cause');
  left.subscription.unsubscribe();
  expect([empty.completed, failing.error, left.input.observed]).toEqual([true, 'cause', false]);
});
