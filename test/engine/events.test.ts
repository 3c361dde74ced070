import fc from 'fast-check';
import { expect, it } from 'vitest';
import { LATEST_TIME } from '../../base/time.js';
import { fromJson, toJson } from '../../engine/event-json.js';
import { sighting, torrent } from '../support/events.js';

const throughText = (event, keep) => JSON.parse(JSON.stringify(toJson(event, keep)));

it('the JSON form keeps every event to the microsecond', () => {
  const property = fc.property(
    fc.integer({ min: 0, max: LATEST_TIME }),
    fc.string({ unit: 'binary' }),
    (time, name) => {
      for (const event of [sighting(1, { time }), torrent(1, { time, name })])
        expect(fromJson(throughText(event, true))).toEqual(event);
    },
  );
  fc.assert(property, { seed: 1 });
});

it('the JSON form has no address unless asked', () => {
  const { address, port, ...rest } = sighting(1);
  expect(throughText({ address, port, ...rest })).toEqual({ ...rest, v: 1, time: '2026-01-01T00:00:00.000001Z' });
});

it('reading names the field at fault', () => {
  expect(() => fromJson({ ...throughText(sighting(1)), infohash: 'x' })).toThrow(
    'infohash: expected 40 lower-case hex digits',
  );
  expect(() => fromJson({ ...throughText(sighting(1)), v: 2 })).toThrow('v: written by a newer Weir');
});

it('reading takes a time in any form, but none that does not exist', () => {
  const read = (time) => fromJson({ ...throughText(sighting(1)), time });
  expect(read('2026-01-01 01:00:00.000001+01:00').time).toBe(sighting(1).time);
  for (const time of ['soon', '2026-02-30T00:00:00.000000Z', '2026-01-01T00:00:00.00000xZ'])
    expect(() => read(time)).toThrow(/^time: (expected a time|the zone)/);
});
