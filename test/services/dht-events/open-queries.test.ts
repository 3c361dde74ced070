import fc from 'fast-check';
import { expect, it } from 'vitest';
import { OpenQueries } from '../../../services/dht-events/open-queries.js';

const SECOND = 1e6;
const own = { address: '192.0.2.1', port: 6881 };
const node = (n) => ({ address: `10.${n >> 16}.${(n >> 8) & 255}.${n & 255}`, port: 65535 });
const t = Buffer.from('aa');
const ask = (open, n, time) => open.add(own, node(n), t, { time, method: 'ping', target: String(n) });

it('matches answers as a plain list of the queries would', () => {
  const end = fc.record({ address: fc.constantFrom('10.0.0.1', '::1'), port: fc.constantFrom(1, 65535) });
  const transaction = fc.constantFrom('', '\0', '\0\0', 'aa', 'sixsix', 'seven..', 'seven.!');
  const step = fc.tuple(fc.boolean(), end, fc.constant(own), transaction, fc.integer({ min: -2, max: 8 }));
  const property = fc.property(fc.array(step, { minLength: 60, maxLength: 200 }), (steps) => {
    const [open, list] = [new OpenQueries(), new Map()];
    let time = 1000 * SECOND;
    for (const [isQuery, asker, asked, text, seconds] of steps) {
      time += (seconds * SECOND) / 4;
      const key = JSON.stringify([asker, text]);
      const known = list.get(key);
      const isOpen = known?.due > 0 && time >= known.time && time < known.time + 30 * SECOND;
      if (isQuery) {
        open.add(asker, asked, Buffer.from(text), { time, method: 'ping', target: key });
        list.set(key, { time, due: isOpen ? 2 : 1 });
        continue;
      }
      const found = open.answer(asker, asked, Buffer.from(text), time);
      expect(found && [found.time, found.target]).toEqual(isOpen ? [known.time, key] : undefined);
      if (isOpen) known.due--;
    }
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});

it('keeps every query of the last 30 s through its sweeps', () => {
  const open = new OpenQueries(20_000);
  for (let n = 0; n < 40_000; n++) ask(open, n, n * 2500);
  const answered = (n) => open.answer(own, node(n), t, 100 * SECOND)?.target === String(n);
  expect(Array.from({ length: 40_000 }, (_, n) => n).filter(answered)).toHaveLength(11_999);
  expect(open.forgotten).toBe(0);
});

it('counts the queries that find it full, and takes more when others expire', () => {
  const open = new OpenQueries(2);
  for (const n of [1, 2, 3]) ask(open, n, 0);
  expect([open.forgotten, open.answer(own, node(3), t, 1)]).toEqual([1, undefined]);
  ask(open, 4, 30 * SECOND);
  expect([open.forgotten, open.answer(own, node(4), t, 31 * SECOND)?.target]).toEqual([1, '4']);
});
