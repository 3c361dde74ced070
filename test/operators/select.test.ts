import { pipe } from 'rxjs';
import { expect, it } from 'vitest';
import { toJson } from '../../engine/event-json.js';
import { select } from '../../operators/select.js';
import { drive } from '../support/engine.js';
import { hashOf, sighting, torrent } from '../support/events.js';

function lines(operator, ...events) {
  const driven = drive(operator);
  driven.deliver(...events);
  return driven.out.map((row) => JSON.stringify(toJson(row)));
}

it('gives the fields in order under their new names, with null for one that is lacking', () => {
  const operator = select({ fields: ['size', 'time', 'kind'], rename: { size: 'bytes' } });
  expect(lines(operator, torrent(1))).toEqual(['{"bytes":2,"time":"2026-01-01T00:00:00.000001Z","kind":null}']);
});

it("keeps the event's key, and drops an event that has none of the fields", () => {
  const operator = drive(select({ fields: ['name', 'constructor'] }));
  operator.deliver(sighting(1), torrent(2));
  expect(operator.out).toMatchObject([{ key: hashOf(2), fields: { name: 'torrent 2', constructor: null } }]);
  expect([...operator.stage.drops]).toEqual([['none of the fields', 1]]);
});

it('takes fields in any letter case, and the count of files', () => {
  expect(lines(select({ fields: ['Size', 'file_count'] }), torrent(1))).toEqual([
    `{"Size":2,"file_count":${torrent(1).files.length}}`,
  ]);
  expect(() => select({ fields: ['Address'] })).toThrow('keep_addresses: true');
});

it('selects from a row', () => {
  const twice = pipe(select({ fields: ['name', 'size'], rename: { name: 'title' } }), select({ fields: ['title'] }));
  expect(lines(twice, torrent(1))).toEqual(['{"title":"torrent 1"}']);
});

it('gives addresses only with keep_addresses', () => {
  expect(() => select({ fields: ['address'], rename: { address: 'a' } })).toThrow('keep_addresses: true');
  expect(() => select({ fields: ['port'] })).toThrow('keep_addresses: true');
  expect(lines(select({ fields: ['address'], keep_addresses: true }), sighting(1))).toEqual([
    '{"address":"127.9.0.1"}',
  ]);
});

it('refuses names that would be lost', () => {
  expect(() => select({ fields: ['name', 'size'], rename: { size: 'name' } })).toThrow(
    'two fields would be named "name"',
  );
  expect(() => select({ fields: ['size'], rename: { bytes: 'size' } })).toThrow('"old: new"');
});
