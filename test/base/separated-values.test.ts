import fc from 'fast-check';
import { expect, it } from 'vitest';
import { escapeCells } from '../../base/separated-values.js';

it('starts no cell with a formula, whichever separator the spreadsheet expects', () => {
  const text = fc.string({ unit: fc.constantFrom(...'a =+-@;,"\t\n') });
  const hasNoFormula = (row, format) => {
    const line = escapeCells(row, () => false, format).join(format === 'csv' ? ',' : '\t');
    expect(line.split(/[;\t\n]/).filter((cell) => /^[\s"]*[=+\-@]/.test(cell))).toEqual([]);
  };
  fc.assert(fc.property(fc.array(text), fc.constantFrom('csv', 'tsv'), hasNoFormula), { seed: 1, numRuns: 2000 });
});

it('leaves other text and lists of numbers as they are', () => {
  expect(escapeCells(['a; b-c', '[1,-2]', 'x;=1'], () => false, 'tsv')).toEqual(['a; b-c', '[1,-2]', "x;'=1"]);
});
