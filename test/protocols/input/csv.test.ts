import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { CsvSplitter } from '../../../protocols/input/csv.js';
import { inChunks } from '../../support/compression.js';

function rowsOf(text, width = undefined, size = Infinity) {
  const [splitter, bytes] = [new CsvSplitter({ delimiter: ',', width }), Buffer.from(text)];
  return [...inChunks(bytes, Math.min(size, bytes.length)), undefined].flatMap((chunk) => [...splitter.rows(chunk)]);
}

it('reads proper CSV as csv-parse does, however its bytes arrive', () => {
  const cell = fc.string({ unit: fc.constantFrom(...'a",\n\r é🚀\\') });
  const written = (text) => (/[",\n\r]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);
  const table = fc.array(fc.tuple(cell, fc.constant('x'), cell), { minLength: 1 });
  const property = fc.property(
    table,
    fc.constantFrom('\n', '\r\n', '\r'),
    fc.integer({ min: 1, max: 20 }),
    (rows, end, size) => {
      const text = rows.map((cells) => cells.map(written).join() + end).join('');
      expect(rowsOf(text, 3, size).map(({ cells }) => cells)).toEqual(parse(text, { record_delimiter: end }));
    },
  );
  fc.assert(property, { seed: 1, numRuns: 500 });
});

it('reads any text the same however its bytes arrive', () => {
  const text = fc.string({ unit: fc.constantFrom(...'a"",\n\r '), minLength: 1, maxLength: 30, size: 'max' });
  const property = fc.property(text, fc.integer({ min: 1, max: 5 }), (text, size) => {
    expect(rowsOf(text, 2, size)).toEqual(rowsOf(text, 2));
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});

it.each([
  ['""Reeds" Live, At The Mill"', '"Reeds" Live, At The Mill'],
  ['"Atlas "Second Edition""', 'Atlas "Second Edition"'],
  ['"Mud 12""', 'Mud 12"'],
  ['Mud 12" Single', 'Mud 12" Single'],
  ['"Reeds" Live', '"Reeds" Live'],
  ['"a \\"b\\" c"', 'a "b" c'],
])('reads %s, and the row below it', (written, cell) => {
  expect(rowsOf(`1,${written},"x"\n2,"b",y`, 3)).toEqual([
    { line: 1, cells: ['1', cell, 'x'] },
    { line: 2, cells: ['2', 'b', 'y'] },
  ]);
});

it('loses one row to a quote that is never closed', () => {
  expect(rowsOf('1,"open\n2,b\n3,"c"', 2)).toMatchObject([
    { line: 1, problem: 'a quote is never closed', text: '1,"open' },
    { line: 2, cells: ['2', 'b'] },
    { line: 3, cells: ['3', 'c'] },
  ]);
});
