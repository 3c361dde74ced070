import bencode from 'bencode';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { ABSENT, BencodeScanner, ROOT } from '../../protocols/bencode.js';
import { FormatError } from '../../protocols/format-error.js';

const scanner = new BencodeScanner({ depth: 20, values: 5000 });
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    fc.maxSafeInteger(),
    fc.uint8Array(),
    fc.array(tie('value'), { maxLength: 4 }),
    fc.dictionary(fc.stringMatching(/^[a-z ]{0,4}$/), tie('value'), { maxKeys: 4, noNullPrototype: true }),
  ),
}));

function rebuild(span) {
  if (scanner.isList(span)) return scanner.items(span).map(rebuild);
  if (!scanner.isDictionary(span)) return scanner.integer(span) ?? new Uint8Array(scanner.bytes(span));
  const keys = scanner.entries(span).map(([key]) => scanner.text(key, 'utf8'));
  return Object.fromEntries(keys.map((key) => [key, rebuild(scanner.get(span, key))]));
}

it('reads what the bencode package wrote', () => {
  const property = fc.property(value, (original) => {
    const bytes = Buffer.from(bencode.encode(original));
    expect(scanner.scan(Buffer.concat([bytes, Buffer.from('trailing')]))).toBe(bytes.length);
    expect(rebuild(ROOT)).toEqual(original);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

it('refuses every cut, and ends on any damage', () => {
  const property = fc.property(value, fc.nat(), fc.constantFrom(...'-:0e9dli'), (original, at, character) => {
    const bytes = Buffer.from(bencode.encode(original));
    expect(() => scanner.scan(bytes.subarray(0, at % bytes.length))).toThrow(FormatError);
    bytes.write(character, at % bytes.length);
    try {
      expect(scanner.scan(bytes)).toBeLessThanOrEqual(bytes.length);
    } catch (error) {
      expect(error).toBeInstanceOf(FormatError);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

it.each([
  ['l-3:e', 'byte 1: not bencode'],
  ['d1:a99999999999:e', 'byte 4: a string runs past the end'],
  ['di1ei2ee', 'byte 1: a dictionary key is not a string'],
  ['d1:ae', 'byte 4: not bencode'],
  ['i1.5e', 'byte 2: a malformed integer'],
  ['l'.repeat(100), 'byte 20: nested more than 20 deep'],
  [`l${'0:'.repeat(5000)}e`, 'byte 9999: more than 5000 values'],
])('names place and cause (%#)', (text, message) => expect(() => scanner.scan(Buffer.from(text))).toThrow(message));

it('gives nothing for a missing key or an integer that it would round', () => {
  scanner.scan(Buffer.from('d1:ai9007199254740993ee'));
  expect([scanner.integer(scanner.get(ROOT, 'a')), scanner.get(scanner.get(ROOT, 'b'), 'c')]).toEqual([
    undefined,
    ABSENT,
  ]);
});
