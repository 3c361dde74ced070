import fc from 'fast-check';
import { expect, it } from 'vitest';
import { hostKey } from '../../../protocols/dht/contact.js';
import { compareDistance, randomIdNear, sharedBits } from '../../../protocols/dht/node-id.js';
import { GOOD_FOR_MS, RoutingTable, standingOf } from '../../../protocols/dht/routing-table.js';
import { idOf } from '../../support/krpc.js';

const NOW = 1e12;
const contact = (n, id = idOf(n)) => ({ id, address: `11.0.${n >> 8}.${n & 255}`, port: 6881 });
const addresses = (entries) => entries.map(({ address }) => address).sort();
const fail = (table, node) => table.fail(node, hostKey(node));

function filled(count, id = idOf('own')) {
  const table = new RoutingTable(id);
  for (let n = 0; n < count; n++) table.add(contact(n), NOW);
  return table;
}

it('keeps the first 8 nodes at each distance, splitting only towards its own ID', () => {
  const table = filled(3000);
  const depths = new Map();
  for (let n = 0; n < 3000; n++) {
    const depth = sharedBits(table.id, idOf(n));
    depths.set(depth, [...(depths.get(depth) ?? []), contact(n)]);
  }
  expect(addresses(table.entries())).toEqual(addresses([...depths.values()].flatMap((nodes) => nodes.slice(0, 8))));
});

it('finds the same 8 nearest good nodes as a full sort', () => {
  const property = fc.property(fc.nat(600), fc.nat(), fc.nat(12), (count, seed, depth) => {
    const table = filled(count, idOf(`own ${seed}`));
    const bad = table.entries().filter((_, index) => (index + seed) % 3 === 0);
    for (const node of [...bad, ...bad]) fail(table, node);
    const target = randomIdNear(table.id, depth);
    const good = table.entries().filter((entry) => !bad.includes(entry));
    const sorted = good.sort((a, b) => compareDistance(target, a.id, b.id));
    expect(addresses(table.closest(target, NOW))).toEqual(addresses(sorted.slice(0, 8)));
  });
  fc.assert(property, { seed: 1, numRuns: 150 });
});

it('rates a node good, questionable or bad', () => {
  const table = filled(1);
  const [entry] = table.entries();
  const later = NOW + GOOD_FOR_MS;
  expect([standingOf(entry, later - 1), standingOf(entry, later)]).toEqual(['good', 'questionable']);
  expect([table.closest(idOf(0), later), table.closest(idOf(0), later, 'questionable')]).toEqual([[], [entry]]);
  table.touch(idOf(0), contact(1), later);
  expect(standingOf(entry, later), 'a query from elsewhere proves nothing').toBe('questionable');
  table.touch(idOf(0), contact(0), later);
  fail(table, entry);
  expect(standingOf(entry, later)).toBe('good');
  fail(table, entry);
  expect(standingOf(entry, later)).toBe('bad');
});

it('replaces a bad node in a full bucket, and no other', () => {
  const table = filled(200);
  const far = table.entries().filter(({ id }) => sharedBits(id, table.id) === 0);
  const newcomer = contact(5000, randomIdNear(far[0].id, 1));
  table.add(newcomer, NOW);
  expect(addresses(table.entries())).not.toContain(newcomer.address);
  fail(table, far[3]);
  fail(table, far[3]);
  table.add(newcomer, NOW);
  expect(addresses(table.entries())).toContain(newcomer.address);
  expect(table.entries()).not.toContain(far[3]);
});

it('holds one node for each public address, follows a changed ID, and never holds itself', () => {
  const table = filled(1);
  table.add({ ...contact(0, idOf('sybil')), port: 7000 }, NOW);
  table.add(contact(1, table.id), NOW);
  expect(table.entries().map(({ id }) => id)).toEqual([idOf(0)]);
  table.add(contact(0, idOf('reborn')), NOW);
  expect(table.entries().map(({ id }) => id)).toEqual([idOf('reborn')]);
});
