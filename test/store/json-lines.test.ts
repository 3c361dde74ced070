import fc from 'fast-check';
import { expect, it } from 'vitest';
import { LATEST_TIME } from '../../engine/events/fields.js';
import { toDateTime } from '../../store/connection.js';
import { JsonLines } from '../../store/json-lines.js';

it('writes what JSON.stringify would, whatever the text and however little room it starts with', () => {
  const text = fc.oneof(fc.string(), fc.string({ unit: 'binary' }));
  const integer = fc.oneof(fc.nat(1001), fc.integer({ min: -5, max: 2 ** 32 + 5 }));
  const rows = fc.array(fc.tuple(text, integer, fc.integer({ min: 0, max: LATEST_TIME })));
  fc.assert(
    fc.property(rows, fc.nat(50), (values, room) => {
      const lines = new JsonLines(room);
      for (const row of values) lines.beginRow().text(row[0]).integer(row[1]).time(row[2]).endRow();
      const expected = values.map((row) => `${JSON.stringify([row[0], row[1], toDateTime(row[2])])}\n`);
      expect(lines.toBuffer().toString()).toBe(expected.join(''));
    }),
    { seed: 7, numRuns: 300 },
  );
});
