import fc from 'fast-check';
import { beforeAll, describe, expect, it } from 'vitest';
import { withinRun } from '../../engine/run.js';
import { defineSource } from '../../engine/component.js';
import { clickhouse } from '../../sinks/clickhouse.js';
import { selectRows } from '../../store/connection/connection.js';
import { openStore } from '../../store/open.js';
import { testRun } from '../support/engine.js';
import { hashOf, sighting, T0 } from '../support/events.js';
import { atEnd, scratch } from '../support/scratch.js';
import { describeWithClickHouse, sharedDatabase } from '../support/servers.js';

const row = (fields) => ({ type: 'row', time: T0 + 1_500_001, key: '', fields });

function suite(placeOfStore) {
  let place, connection;
  let tables = 0;
  beforeAll(async () => {
    place = await placeOfStore();
    connection = await openStore(place);
    atEnd(() => connection.close());
  });
  const select = (sql) => selectRows(connection, { sql });

  /** Gives the dead letters' reasons. */
  async function write(options, events) {
    const run = testRun(place);
    const deliver = (_, outlet) => outlet.deliver(events);
    const source = defineSource({ name: 'test', summary: '', gives: [], options: {}, example: {}, run: deliver });
    await withinRun(run, () => run.execute(source().pipe(clickhouse(options))));
    return run.letters.map(({ reason }) => reason);
  }

  it('keeps the last row for each key, within a batch and across runs', async () => {
    const options = {
      table: 'scores',
      key: ['name', 'n'],
      columns: { name: 'String', n: 'Nullable(Int8)', score: 'Float64' },
    };
    await write(options, [
      row({ name: 'a', n: 1, score: 1 }),
      row({ name: 'a', n: 1, score: 2 }),
      row({ name: 'b', score: 1 }),
    ]);
    await write(options, [row({ name: 'b', score: 0.5 }), row({ name: 'a', n: 2 })]);
    expect(await select('SELECT * FROM scores ORDER BY ALL')).toEqual([
      { name: 'a', n: 1, score: 2 },
      { name: 'a', n: 2, score: 0 },
      { name: 'b', n: null, score: 0.5 },
    ]);
  });

  it('takes any event, in any letter case, with its time, and its address only if asked', async () => {
    const columns = { Time: 'DateTime64(6)', INFOHASH: 'String', Address: 'String' };
    await write({ table: 'seen', key: ['Time'], columns }, [sighting(1), row({})]);
    await write({ table: 'seen', key: ['Time'], columns, keep_addresses: true }, [sighting(2)]);
    expect(await select('SELECT * FROM seen ORDER BY ALL')).toEqual([
      { Time: '2026-01-01T00:00:00.000001Z', INFOHASH: hashOf(1), Address: '' },
      { Time: '2026-01-01T00:00:00.000002Z', INFOHASH: hashOf(2), Address: '127.9.0.1' },
      { Time: '2026-01-01T00:00:01.500001Z', INFOHASH: '', Address: '' },
    ]);
  });

  it.each([
    ['UInt8', [255, '7', true], ['255', '7', '1'], [256, -1, 1.5, '1x', '', [1]]],
    [
      'Int64',
      [-(2 ** 53 - 1), '9223372036854775807', 1500000000000000121n],
      ['-9007199254740991', '9223372036854775807', '1500000000000000121'],
      [1e19, '9223372036854775808'],
    ],
    ['Float64', [1e-7, '2.5'], ['1e-7', '2.5'], ['many', {}, 1500000000000000121n]],
    ['Float32', [0.5, 2 ** 30], ['0.5', '1073741800'], [1e39, 2 ** 24 + 1]],
    ['UInt128', [2n ** 100n + 1n], [String(2n ** 100n + 1n)], [-1]],
    ['Decimal(5, 2)', [1.25, 0.1 + 0.2, '-5e-2', 100], ['1.25', '0.3', '-0.05', '100'], [12345, 1.239]],
    ['Bool', [true, 0], ['true', 'false'], ['perhaps']],
    [
      'LowCardinality(String)',
      ["'); DROP --\n", 1.5, { a: [1] }, '\ud800'],
      ["'); DROP --\n", '1.5', '{"a":[1]}', '\ufffd'],
      [],
    ],
    ["Enum('a', 'it\\'s, (x', '200')", ['a', "it's, (x", 200, 1], ['a', "it's, (x", '200', 'a'], ['b', 0, undefined]],
    ["Nullable(Enum('a'))", [undefined], [null], ['b']],
    ['FixedString(2)', ['é'], ['é'], ['éa']],
    ['UUID', ['0123456789ABCDEF0123456789abcdef'], ['01234567-89ab-cdef-0123-456789abcdef'], ['z'.repeat(32)]],
    ['IPv4', ['10.0.0.1'], ['10.0.0.1'], ['::1']],
    ['Date', ['2026-03-01T23:30:00-02:00', '2026-03-01'], ['2026-03-02', '2026-03-01'], ['1969-12-31', '01/02/2026']],
    [
      "DateTime('Asia/Tokyo')",
      ['2026-03-01T00:00:00.9Z', 1772323201],
      ['2026-03-01 09:00:00', '2026-03-01 09:00:01'],
      ['2200-01-01', 5, '2026-02-30T00:00:00Z'],
    ],
    [
      'DateTime64(3)',
      ['2026-03-01 10:00:00.123456', 1772359200147, '1969-12-31 23:59:59.5'],
      ['2026-03-01 10:00:00.123', '2026-03-01 10:00:00.147', '1969-12-31 23:59:59.500'],
      ['soon'],
    ],
    [
      'DateTime64(9)',
      [1772359200123456789n, '2026-03-01T10:00:00.1234567Z'],
      ['2026-03-01 10:00:00.123456789', '2026-03-01 10:00:00.123456700'],
      [],
    ],
    ['Array(UInt8)', [[1, 2]], ['[1,2]'], [[300], [null], 1]],
    ['Map(UInt8, Array(UInt8))', [{ 1: [2] }], ['{1:[2]}'], [{ 1: [300] }, { 300: [] }, { 1: [], '01': [] }]],
    [
      'Tuple(a UInt8, `b c` Nullable(String))',
      [{ a: 1 }, [2, 'x']],
      ['(1,NULL)', "(2,'x')"],
      [{ a: 300 }, { a: 1, other: 2 }, [1]],
    ],
    ['Map(String, String)', [{ a: 'b' }], ["{'a':'b'}"], ['a']],
  ])('a column of %s holds what fits, and the rest goes to the dead letters', async (type, good, stored, bad) => {
    const table = `typed_${tables++}`;
    const events = [...bad, ...good].map((value, n) => row({ n, value }));
    const letters = await write({ table, key: ['n'], columns: { n: 'UInt8', value: type } }, events);
    const sql = `SELECT toString(value) AS text FROM ${table} ORDER BY n SETTINGS date_time_output_format = 'simple'`;
    expect((await select(sql)).map(({ text }) => text)).toEqual(stored);
    expect(letters).toEqual(bad.map(() => expect.stringMatching(/\bvalue\b/)));
  });

  it('keeps every digit of a double', async () => {
    const values = fc
      .sample(fc.double({ noNaN: true, min: -1e15, max: 1e15 }), { seed: 1, numRuns: 500 })
      .map((value, n) => value + n / 7);
    await write(
      { table: 'doubles', key: ['n'], columns: { n: 'UInt16', value: 'Float64' } },
      values.map((value, n) => row({ n, value })),
    );
    expect((await select('SELECT value FROM doubles ORDER BY n')).map(({ value }) => value)).toEqual(values);
  });

  it('refuses a key that would replace the row of another, and takes the same key again', async () => {
    const keys = [undefined, null, '', 200, '200', '404', 200];
    const options = { table: 'keyed', key: ['req.k'], columns: { 'req.k': 'String', n: 'UInt8' } };
    expect(
      await write(
        options,
        keys.map((k, n) => row({ req: { k }, n })),
      ),
    ).toEqual([
      expect.stringContaining('its key [""] would replace the row of another'),
      expect.stringContaining('its key ["200"] would replace the row of another'),
    ]);
    expect(await select('SELECT * FROM keyed ORDER BY n')).toEqual([
      { 'req.k': '', n: 1 },
      { 'req.k': '404', n: 5 },
      { 'req.k': '200', n: 6 },
    ]);
  });

  it('takes a time in a key however it is spelt, but not two that its column would merge', async () => {
    const events = ['2026-03-01 10:00:00', 1772359200000, '2026-03-01T10:00:00.5Z'].map((at) => row({ at }));
    expect(await write({ table: 'timed', key: ['at'], columns: { at: 'DateTime' } }, events)).toEqual([
      expect.stringContaining('00.5Z"] would replace'),
    ]);
  });

  it('sets bad rows aside and inserts the others once', async () => {
    const events = Array.from({ length: 1000 }, (_, id) => row({ id, n: id % 100 === 50 ? 'n/a' : id }));
    expect(await write({ table: 'once', key: ['id'], columns: { id: 'UInt32', n: 'UInt32' } }, events)).toHaveLength(
      10,
    );
    expect(await select('SELECT count() AS count, groupUniqArray(_part) AS parts FROM _own_once')).toEqual([
      { count: 990, parts: [expect.stringMatching(/^all_1_1_/)] },
    ]);
  });

  it('adds a new column, keeps one that is left out, and refuses any other change by name', async () => {
    const changed = (columns, key = ['a']) =>
      write({ table: 'changing', key, columns }, [row({ a: tables++, b: 'x', c: 1 })]);
    await changed({ a: 'Int32', b: 'String' });
    await changed({ a: 'INT', c: 'UInt8' });
    await expect(changed({ a: 'Int32', b: 'UInt8', d: 'UInt8' })).rejects.toThrow(
      'its column "b" is String, not UInt8',
    );
    await expect(changed({ a: 'Int32', b: 'String' }, ['b'])).rejects.toThrow('its key is [a], not [b]');
    await expect(changed({ a: 'Int32', e: 'Strng' })).rejects.toThrow('the column "e": ClickHouse has no type Strng');
    expect(await select('SELECT * EXCEPT a FROM changing ORDER BY a')).toEqual([
      { b: 'x', c: 0 },
      { b: '', c: 1 },
    ]);
  });

  it("leaves Weir's own names alone, and takes SQL's keywords as names", async () => {
    const options = { key: ['from'], columns: { from: 'UInt8', größe: 'UInt8' } };
    await expect(write({ ...options, table: 'torrents' }, [row({})])).rejects.toThrow(
      'already has a table or view named "torrents"',
    );
    for (const from of [1, 1])
      await write({ ...options, table: 'order', key: ['from', 'größe'] }, [row({ from, größe: 2 })]);
    expect(await select('SELECT * FROM `order`')).toEqual([{ from: 1, größe: 2 }]);
  });

  it('can be made by several sinks at once', async () => {
    const writeOwn = (n) =>
      write({ table: 'joint', key: ['n'], columns: { n: 'UInt8', [`c${n}`]: 'UInt8' } }, [row({ n, [`c${n}`]: 1 })]);
    await Promise.all([0, 1, 2, 3].map(writeOwn));
    expect(await select('SELECT sum(c0 + c1 + c2 + c3) AS cells FROM joint')).toEqual([{ cells: 4 }]);
  });
}

describe('a table of your own, embedded', () => suite(() => ({ data: scratch() })));

describeWithClickHouse('a table of your own, on a server', () =>
  suite(async () => ({ data: scratch(), clickhouse: await sharedDatabase() })),
);
