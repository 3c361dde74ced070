import fc from 'fast-check';
import { describe, expect, it, vi } from 'vitest';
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

  it("a row's Unix time as a number or as a time, whichever is asked for", () => {
    const sources = ['time / 1000', 'time.getHours()', 'time > timestamp("2026-03-01")'];
    expect(sources.map((source) => valueOf(source, row({ time: 1772359200000 })))).toEqual([1772359200, 10, true]);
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
    const property = fc.property(
      sum,
      fc.integer({ min: -999, max: 999 }),
      fc.integer({ min: -999, max: 999 }),
      (source, a, b) => {
        const wanted = new Function('a', 'b', `return ${source}`)(a, b);
        expect(valueOf(source, row({ a, b }))).toBe(Number.isFinite(wanted) ? wanted : null);
      },
    );
    fc.assert(property, { seed: 1, numRuns: 500 });
  });
});

describe('a whole number beyond 2^53', () => {
  const id = 1500000000000000121n;
  const event = row({ id, top: 2n ** 64n - 1n, ns: 1772359200123456789n, small: 9007199254740991, req: { id } });

  it.each([
    ['id', id],
    ['req.id + 1', id + 1n],
    ['id - 1500000000000000120', 1],
    ['id % 1000', 121],
    ['-id', -id],
    ['top * 2', 2n ** 65n - 2n],
    ['small + 2', 9007199254740993n],
    ['(id - 1) / 2', (id - 1n) / 2n],
    ['floor(1500000000000000999 / 1000)', 1500000000000000],
    ['id == 1500000000000000121 && id != 1500000000000000122 && id > 1.5e18 && id != 1.5e18', true],
    ['id in [1, 1500000000000000121] && !(id in [1500000000000000122])', true],
    ['string(id) + string(int("1500000000000000122"))', '15000000000000001211500000000000000122'],
    ['[abs(-id), round(id), max(id, id + 1), min(id, 2), [id, id, 1].sum()]', [id, id, id + 1n, 2, 2n * id + 1n]],
    ['max(id, 1) == 1500000000000000122 || int("1500000000000000121") == 1.5e18', false],
    ['type(id) == int', true],
    ['timestamp(ns)', '2026-03-01T10:00:00.123456Z'],
    ['double(id) / 2', 7.5e17],
    ['id / 0', null],
  ])('%s', (source, value) => expect(valueOf(source, event)).toEqual(value));

  it.each(['id / 2', 'id + 0.5', 'id % 0.5'])('fails in %s', (source) => {
    expect(() => valueOf(source, event)).toThrow("can't be worked out exactly");
  });

  it('adds, subtracts and multiplies as BigInt does', () => {
    const whole = fc.oneof(fc.bigInt(-(2n ** 64n), 2n ** 64n), fc.bigInt(-(2n ** 53n), 2n ** 53n));
    const usual = (value) => (Number.isSafeInteger(Number(value)) ? Number(value) : value);
    const property = fc.property(whole, whole, (a, b) => {
      const values = valueOf('[a + b, a - b, a * b + 0]', row({ a: usual(a), b: usual(b) }));
      expect(values).toEqual([a + b, a - b, a * b].map(usual));
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });
});

describe('reads text', () => {
  const event = row({ line: 'GET /a 200', body: '{"id":1500000000000000121,"tags":["x"]}', 'a.b': 5 });

  it.each([
    ['line.capture(r"(?P<method>\\w+) (?P<path>\\S+)")', { method: 'GET', path: '/a' }],
    ['int(line.capture(r"(\\d+)$")[1]) + 1', 201],
    ['line.capture("^get")', null],
    ['json(body).id', 1500000000000000121n],
    ['json(body).tags[0] + json("null")', null],
    ['json(absent)', null],
    ['timestamp("01/Mar/2026:11:00:05 +0100")', '2026-03-01T10:00:05.000000Z'],
    ['timestamp("01/03/2026", "dmy") == timestamp(1772323200000)', true],
    ['a.b', 5],
  ])('%s', (source, value) => expect(valueOf(source, event)).toEqual(value));

  it('into a keyed hash, whose key is in no message', () => {
    vi.stubEnv('TEST_KEY', 'Jefe');
    // RFC 4231, test case 2.
    expect(valueOf('hmac("what do ya want for nothing?", env("TEST_KEY"))', event)).toMatch(/^5bdcc146bf60754e6a04/);
    expect(valueOf('hmac(absent, env("TEST_KEY"))', event)).toBeNull();
    expect(expression.safeParse('hmac(line, "Jefe")').error.message).toContain('the name of its key');
    expect(expression.safeParse('hmac(line, env("UNSET_KEY"))').error.message).toContain('UNSET_KEY, which is not set');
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
    ['time > now()', 'unknown function "now"; choose from'],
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
