import fc from 'fast-check';
import { expect, it } from 'vitest';
import { printable, printableJson } from '../../base/log.js';

it('makes many lines of JSON as printable as each one alone', () => {
  const unit = fc.constantFrom(...'a\n\0\x1b\x7f\x9bé\u2028\u202e\u2069😀');
  const property = fc.property(fc.array(fc.string({ unit, maxLength: 2 }), { maxLength: 3 }), (texts) => {
    const lines = texts.map((text) => JSON.stringify({ text }));
    expect(printableJson(lines.join('\n'))).toBe(lines.map(printable).join('\n'));
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});
