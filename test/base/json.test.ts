import fc from 'fast-check';
import { expect, it } from 'vitest';
import { parseJson, stringifyJson } from '../../base/json.js';

it('reads back what it writes, long whole numbers and text that looks like them included', () => {
  const long = fc.oneof(fc.bigInt(2n ** 53n, 2n ** 128n), fc.bigInt(-(2n ** 64n), -(2n ** 53n)));
  const text = fc.oneof(fc.string(), fc.constantFrom('":1500000000000000121', ',NaN', '\\'));
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      long,
      text,
      fc.maxSafeInteger(),
      fc.constantFrom(null, 0.1234567890123456, 1e300),
      fc.array(tie('value')),
      fc.dictionary(text, tie('value')),
    ),
  }));
  fc.assert(
    fc.property(value, (json) => void expect(parseJson(stringifyJson(json))).toEqual(json)),
    { seed: 1, numRuns: 500 },
  );
});

it('keeps a long whole number that is written with a point', () => {
  expect(parseJson('[1500000000000000121.0]')).toEqual([1500000000000000121n]);
});

it("takes Python's NaN for null", () => {
  expect(parseJson('{"a": NaN, "b": "NaN", "c": [NaN]}')).toEqual({ a: null, b: 'NaN', c: [null] });
});

it.each([
  ['{"a":1500000000000000121,}', 'position 25'],
  ['{"a":NaN,1500000000000000121:2}', 'not valid JSON'],
  ['[1e999]', 'too large'],
  ['[01500000000000000121]', 'position 2'],
  [`[${'9'.repeat(100_000)}]`, 'up to 78 digits'],
])('refuses %.30s', (text, cause) => expect(() => parseJson(text)).toThrow(cause));
