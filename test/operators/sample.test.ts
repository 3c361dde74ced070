import { expect, it } from 'vitest';
import { fromJson, toJson } from '../../engine/event-json.js';
import { sample } from '../../operators/sample.js';
import { drive } from '../support/engine.js';
import { hashOf, sighting, T0 } from '../support/events.js';

const sightings = Array.from({ length: 10_000 }, (_, n) => sighting(n, { infohash: hashOf(n % 1000) }));

function kept(options, events = sightings) {
  const operator = drive(sample(options));
  expect(operator.deliver(...events).settled).toBe(true);
  expect(operator.stage.dropped).toBe(events.length - operator.out.length);
  return operator.out;
}

it('keeps about the fraction, none at 0 and all at 1', () => {
  expect(Math.abs(kept({ fraction: 0.25 }).length - 2500)).toBeLessThan(150);
  expect(kept({ fraction: 0 })).toEqual([]);
  expect(kept({ fraction: 1 })).toHaveLength(10_000);
});

it('keeps the same events after a trip through JSON and under another peer key', () => {
  const travelled = sightings.map((event) => fromJson({ ...toJson(event), peer: 'f'.repeat(16) }));
  const ids = (events) => kept({ fraction: 0.1 }, events).map(({ id }) => id);
  expect(ids(travelled)).toEqual(ids(sightings));
});

it('keeps all or none of the events of one key, and passes those without it', () => {
  const out = kept({ fraction: 0.5, by: ['infohash'] });
  const hashes = new Set(out.map(({ infohash }) => infohash));
  expect(Math.abs(hashes.size - 500)).toBeLessThan(60);
  expect(out).toHaveLength(hashes.size * 10);
  const friendship = { type: 'friendship', time: T0, site: 's', user: 'a', friend: 'b' };
  expect(kept({ fraction: 0, by: ['infohash'] }, [friendship])).toEqual([friendship]);
});
