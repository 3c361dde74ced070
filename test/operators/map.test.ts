import { expect, it } from 'vitest';
import { toJson } from '../../events/index.js';
import { mapFields } from '../../operators/map.js';
import { drive } from '../support/engine.js';
import { hashOf, sighting, T0, torrent } from '../support/events.js';

function mapped(options, ...events) {
  const operator = drive(mapFields(options));
  operator.deliver(...events.map(Object.freeze));
  return operator;
}
const row = (fields) => ({ type: 'row', time: T0, key: 'k', fields: Object.freeze(fields) });

it('sets fields in order, then removes, and leaves the event that it was given as it was', () => {
  const options = { set: { kb: 'size / 1000', large: 'kb > 1', NAME: 'name.upper()' }, remove: ['kb', 'Comment'] };
  const { out } = mapped(options, torrent(1, { size: 1500, comment: 'x', search: {} }));
  expect(out).toStrictEqual([{ ...torrent(1, { size: 1500 }), name: 'TORRENT 1', large: true }]);
});

it("works on a row's fields, and takes its time from one named time", () => {
  const { out } = mapped(
    { set: { time: 'timestamp(seen)', n: 'n + 1' }, remove: ['seen'] },
    row({ seen: 1772375405, n: 1 }),
  );
  expect(out).toEqual([{ ...row({ n: 2, time: '2026-03-01T14:30:05.000000Z' }), time: 1772375405e6 }]);
});

it('makes a row of an event that loses what its type needs, without the address', () => {
  const { out } = mapped({ remove: ['peer', 'id'] }, sighting(1), torrent(2));
  expect(out.map(({ type }) => type)).toEqual(['row', 'torrent']);
  expect(toJson(out[0], true)).toEqual({
    time: '2026-01-01T00:00:00.000001Z',
    kind: 'announce',
    infohash: hashOf(1),
    client: 'LT',
  });
  expect(mapped({ remove: ['peer'], keep_addresses: true }, sighting(1)).out[0].fields.address).toBe('127.9.0.1');
});

it('sends only the event at fault to the dead letters, as it came', () => {
  const events = [torrent(1, { size: 3 }), torrent(2, { size: 4 })];
  const { out, run } = mapped({ set: { a: '1', size: 'size / 2' } }, ...events);
  expect(out.map(({ size }) => size)).toEqual([2]);
  expect(run.letters).toMatchObject([{ subject: events[0], reason: expect.stringMatching(/^size: .*expected int/) }]);
});

it('refuses to copy an address unless asked', () => {
  expect(() => mapFields({ set: { ip: 'Address' } })).toThrow('keep_addresses');
  expect(mapped({ set: { ip: 'address' }, keep_addresses: true }, sighting(1)).out[0].ip).toBe('127.9.0.1');
});
