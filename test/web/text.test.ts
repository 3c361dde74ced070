import fc from 'fast-check';
import { expect, it } from 'vitest';
import { termsOf } from '../../store/search/filters.js';
import { plain, runsOf } from '../../web/views/text.js';

const marked = (text, query) =>
  runsOf(text, termsOf(query))
    .map(({ part, isMatch }) => (isMatch ? `[${part}]` : part))
    .join('');

it.each([
  ['Ubuntu 22.04', 'BUNT .0', 'U[bunt]u 22[.0]4'],
  ['ﬁne ﬁsh', 'fish', 'ﬁne [ﬁsh]'],
  ['Cafe\u0301 bar', 'café', '[Cafe\u0301] bar'],
  ['İİİ map', 'map', 'İİİ [map]'],
  ['ΟΔΟΣ 1', 'οδος', '[ΟΔΟΣ] 1'],
  ['ｶﾞｲﾄﾞ', 'イド', 'ｶﾞ[ｲﾄﾞ]'],
  ['banana', 'ana', 'b[anana]'],
])('marks %s where the search matched', (text, query, wanted) => {
  expect(marked(text, query)).toBe(wanted);
});

it('never changes the text that it marks, and leaves nothing that XML forbids', () => {
  const anyText = fc.string({ unit: fc.integer({ min: 0, max: 0xffff }).map((unit) => String.fromCharCode(unit)) });
  fc.assert(
    fc.property(fc.oneof(anyText, fc.string({ unit: 'binary' })), (raw) => {
      const text = plain(raw, 8);
      expect(text).not.toMatch(/[\p{Cc}\p{Surrogate}\ufffe\uffff]/u);
      expect(
        runsOf(text, termsOf(text.slice(1, 3)))
          .map(({ part }) => part)
          .join(''),
      ).toBe(text);
    }),
    { seed: 1, numRuns: 500 },
  );
});
