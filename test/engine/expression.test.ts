import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { expression } from '../../engine/expression.js';
import { sighting, T0, torrent } from '../support/events.js';

const row = (fields) => ({ type: 'row', time: T0 + 7, key: '', fields });
const valueOf = (source, event) => expression.parse(source).evaluate(event);
const files = [
  { path: 'a.mkv', size: 3 },
  { path: 'b.EXE', size: 4 },
];
const film = torrent(1, { name: 'Ёлка 2020', size: 7, files });

describe('gives', () => {
  it.each([
    ['size / 2', 3.5],
    ['7 / 2 + 0.5 * size(files)', 4.5],
    ['size % 4 == 3 && size == 7.0 && file_count == 2u', true],
    ['10 - 2 - 3 - (1 - 4)', 8],
    ['-(1 + 2) * 0x10', -48],
    ['int(size / 2) / 2', 1.5],
    ['round(size / 3, 2) + max(floor(-0.5), abs(-2))', 4.33],
    ['size / 0', null],
    ['SIZE + File_Count', 9],
    ['type + ":" + string(size)', 'torrent:7'],
    ['name.lower().substring(0, name.indexOf(" "))', 'ёлка'],
    ['name.split(" ")[size(files) - 1]', '2020'],
    ['name.replace(" ", "$&")', 'Ёлка$&2020'],
    ['files.exists(f, f.path.matches("\\\\.exe$"))', false],
    ['files.exists(f, f.path.matches(r"(?i)\\.exe$"))', true],
    ['files.filter(size, size.size > 3).map(name, name.path)', ['b.EXE']],
    ['files.map(f, f.size).sum() == size', true],
    ['cel.bind(size, size + 1, size * 2)', 16],
    ['{"n": size(name), "first": files[0].size}', { n: 9, first: 3 }],
    ['time', '2026-01-01T00:00:00.000001Z'],
    ['time + duration("1d") > timestamp("2026-01-01 23:00")', true],
    ['time - timestamp("2025-12-31")', 86_400],
    ['time.getHours("Asia/Tokyo") / 2', 4.5],
    ['type(size) == int && type(name) == string', true],
  ])('%s', (source, value) => expect(valueOf(source, film)).toEqual(value));

  it.each([
    ['comment', null],
    ['comment.size() + 1', null],
    ['!(seeders > 1)', null],
    ['seeders > 1 || size > 1', true],
    ['seeders > 1 && size > 100', false],
    ['comment != "x" && !(comment in ["x"]) && comment == null', true],
    ['has(comment) ? comment : name', 'Ёлка 2020'],
    ['has(files[5].path) || has(a.b.c)', false],
    ['size > 100 ? name : null', null],
  ])('where a field is missing: %s', (source, value) => expect(valueOf(source, film)).toEqual(value));

  it("a row's fields, by any name, and nothing of JavaScript's", () => {
    const event = row({ 'user name': 'ann', in: { n: 2 }, list: [] });
    expect(valueOf('field("user name") + string(field("in").n)', event)).toBe('ann2');
    expect(valueOf('[constructor, field("in").constructor, list["length"]]', event)).toEqual([null, null, null]);
    expect(valueOf('time', event)).toBe('2026-01-01T00:00:00.000007Z');
    expect(valueOf('time.getFullYear()', row({ time: '2020-05-01 10:00' }))).toBe(2020);
  });

  it('an answer for a pattern that would backtrack for ever', () => {
    expect(valueOf('name.matches("^(a+)+$")', torrent(1, { name: `${'a'.repeat(5000)}!` }))).toBe(false);
  });

  it('an answer for a long chain', () => {
    expect(valueOf(Array.from({ length: 400 }, (_, n) => `id == ${n}`).join(' || '), sighting(399))).toBe(true);
  });

  it('what JavaScript gives for any arithmetic', () => {
    const { sum } = fc.letrec((tie) => ({
      sum: fc.oneof(
        { maxDepth: 5 },
        fc.constantFrom('a', 'b', '3', '0.25', '1e3', '7'),
        fc.tuple(tie('sum'), fc.constantFrom(...'+-*/%'), tie('sum')).map((parts) => parts.join(' ')),
        tie('sum').map((inner) => `-(${inner})`),
      ),
    }));
    const property = fc.property(sum, fc.integer(), fc.integer(), (source, a, b) => {
      const wanted = new Function('a', 'b', `return ${source}`)(a, b);
      expect(valueOf(source, row({ a, b }))).toBe(Number.isFinite(wanted) ? wanted : null);
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });

  it('the same by its shortcut as the library does, for fields of any type', () => {
    const operators = ['==', '!=', '<', '<=', '>', '>=', '&&', '||', ...'+-*/%'];
    const { term } = fc.letrec((tie) => {
      const made = (text, count, ...more) => fc.tuple(...Array(count).fill(tie('term')), ...more).map(text);
      return {
        term: fc.oneof(
          { maxDepth: 3 },
          fc.constantFrom('a', 'b', 'c', 'a', 'b', '0', '2', '"aB"', 'true', 'false', 'null', 'has(c)'),
          { weight: 4, arbitrary: made(([x, y, op]) => `(${x} ${op} ${y})`, 2, fc.constantFrom(...operators)) },
          made(([x, y, z]) => `(${x} ? ${y} : ${z})`, 3),
          made(([x, op]) => `${op}(${x})`, 1, fc.constantFrom('!', '-')),
          made(
            ([x, call]) => `(${x}).${call}`,
            1,
            fc.constantFrom('lower()', 'upper()', 'substring(1, 2)', 'substring(2, 1)'),
          ),
          made(([x, y, name]) => `(${x}).${name}(${y})`, 2, fc.constantFrom('contains', 'startsWith', 'endsWith')),
        ),
      };
    });
    const value = fc.constantFrom(0, 2, -1.5, NaN, '', 'a', 'aB', '2', '😀a', true, false, null, undefined, [2], {});
    const outcome = (work) => {
      try {
        return work();
      } catch (error) {
        return error.message;
      }
    };
    let shortened = 0;
    const rows = fc.array(fc.record({ a: value, b: value, c: value }).map(row), { minLength: 8, maxLength: 8 });
    const property = fc.property(term, rows, (source, events) => {
      const { data } = expression.safeParse(source);
      for (const event of data ? events : []) {
        if (data.shortcut?.(event) === undefined) continue;
        shortened++;
        expect(data.evaluate(event)).toEqual(outcome(() => data.interpret(event)));
      }
    });
    fc.assert(property, { seed: 1, numRuns: 3000 });
    expect(shortened).toBeGreaterThan(2000);
  });
});

it('fails on a value of the wrong type, and names itself', () => {
  expect(() => valueOf('n > 5', row({ n: '7' }))).toThrow("n > 5: can't work out string > number");
});

describe('refuses', () => {
  it.each([
    ['kind = "announce"', 'at "= "announce"": compare with =='],
    ['a > 1 and b', 'write &&, || and !'],
    ['not a', 'write &&, || and !'],
    ['size > 1GB', 'write a size in bytes'],
    ['kind == “announce”', 'use straight quotes'],
    ['size >', 'at its end'],
    ['name.startWith("a")', 'unknown function "startWith"; did you mean "startsWith"?'],
    ['name.matches("(")', 'not a valid pattern'],
    ['time > timestamp("yesterday")', 'not "yesterday"'],
    ['"a" + 1', "can't work out string + number"],
    ['field(name)', "takes a field's name in quotes"],
    ['('.repeat(5000) + ')'.repeat(5000), 'maxDepth'],
    ['max(1', 'a bracket is not closed'],
  ])('%.30s', (source, message) => expect(expression.safeParse(source).error.issues[0].message).toContain(message));

  it('or reads whatever is typed, and never throws', () => {
    const unit = fc.constantFrom(...'a1.,()[]{}?:!-+"\' ', '==', '&&', ' in ', 'has(', '.map(', 'size(', 'null');
    const property = fc.property(fc.string({ unit, maxLength: 8 }), (source) => {
      const { data, error } = expression.safeParse(source);
      const messages = data ? data.check(['torrent']).problems : error.issues.map(({ message }) => message);
      for (const message of messages) expect(message).not.toMatch(/field\d|bound_|_own|undefined|is not a function/);
    });
    fc.assert(property, { seed: 1, numRuns: 3000 });
  });
});
