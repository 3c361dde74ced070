import { expect, it } from 'vitest';
import { PacketIds } from '../../events/packet-ids.js';
import { packetId } from '../../services/dht-events/sightings-of.js';

const T0 = Date.UTC(2026, 0, 1) * 1000;
const range = (count) => Array.from({ length: count }, (_, n) => n);
const addresses = range(2 ** 16).map((n) => `203.0.${n >> 8}.${n & 255}`);
const sighting = (time, id, infohash = 'a') => ({ type: 'sighting', kind: 'announce', infohash, time, id });
const idOf = (ids, address, transaction, time) =>
  ids.idOf(sighting(time, packetId(address, 6881, Buffer.from(transaction))));

it('any number of ids leaves many addresses of a /16 possible, even if their transactions are known', () => {
  const ids = new PacketIds();
  const idsOf = (address) => range(6).map((n) => idOf(ids, address, [n, 7 * n], T0 + n));
  const known = idsOf('203.0.113.77').join();
  expect(addresses.filter((address) => idsOf(address).join() === known).length).toBeGreaterThanOrEqual(8);
});

it('any address can have any id, if its transaction is not known', () => {
  for (const address of ['203.0.113.77', '2001:db8::1']) {
    const ids = new PacketIds();
    expect(new Set(range(2 ** 16).map((n) => idOf(ids, address, [n >> 8, n], T0 + n))).size).toBe(4096);
  }
});

it('tells apart all senders of one microsecond, and gives a repeated packet its id again', () => {
  const ids = new PacketIds();
  const [first, again] = [0, 1].map(() => addresses.slice(0, 20_000).map((address) => idOf(ids, address, 'aa', T0)));
  expect(new Set(first).size).toBe(20_000);
  expect(again).toEqual(first);
  expect(ids.idOf(sighting(T0, 4097, 'another hash'))).toBe(1);
});
