import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import iconv from 'iconv-lite';
import { pipe, tap } from 'rxjs';
import { describe, expect, it } from 'vitest';
import { stringifyJson } from '../../base/json.js';
import {
  csvSource,
  filterEvents,
  jsonlSink,
  jsonlSource,
  linesSource,
  mapFields,
  parquetSource,
  select,
} from '../../index.js';
import { zstdOf } from '../support/compression.js';
import { project } from '../support/project.js';
import { scratch } from '../support/scratch.js';
import { row, runToEnd, writeAll } from '../support/sinks.js';
import { fileWith, parseLines, weir } from '../support/weir.js';

async function read(source, content, options = {}, operators = pipe()) {
  const events = [];
  const given = source({
    paths: [fileWith('in', content)],
    ...(source === jsonlSource && { types: ['row'] }),
    ...options,
  });
  const { letters, logged, error } = await runToEnd(
    given.pipe(
      operators,
      tap((event) => events.push(event)),
    ),
  );
  expect(error).toBeUndefined();
  const reasons = letters.map(({ reason }) => reason.replace(/^\S*\//, ''));
  return { rows: events.map(({ fields }) => fields), times: events.map(({ time }) => time), reasons, logged };
}
const SECONDS = 1772359200;

describe('the same rows come back equal', () => {
  const text = fc.string({ unit: fc.constantFrom(...'a",;\t|\n \\é€'), maxLength: 8 }).map((inner) => `<${inner}>`);
  const record = fc.record(
    {
      id: fc.oneof(fc.nat(), fc.bigInt(2n ** 53n, 2n ** 64n - 1n)),
      at: fc.integer({ min: SECONDS, max: SECONDS + 1e6 }),
      name: fc.option(text),
      ratio: fc.integer().map((number) => number / 7),
    },
    { noNullPrototype: true },
  );
  const asCsv = (delimiter) => (rows) => {
    const cellOf = (value) => (typeof value === 'string' ? `"${value.replaceAll('"', '""')}"` : (value ?? ''));
    return [['Id', 'At', 'Name', 'Ratio'], ...rows.map((row) => Object.values(row).map(cellOf))].map((cells) =>
      cells.join(delimiter),
    );
  };
  const formats = [
    [jsonlSource, (rows) => rows.map(stringifyJson)],
    ...[...',;\t|'].map((one) => [csvSource, asCsv(one)]),
  ];
  const encodings = [
    ['utf8'],
    ['utf8', true],
    ['utf16le', true],
    ['utf16be', true],
    ['windows-1252', false, 'windows-1252'],
  ];
  const inTwoMembers = (bytes) => Buffer.concat([gzipSync(bytes.subarray(0, 9)), gzipSync(bytes.subarray(9))]);
  const compressions = [(bytes) => bytes, gzipSync, inTwoMembers, zstdOf];

  it('from each text format, line ending, encoding and compression', async () => {
    const ways = [formats, ['\n', '\r\n'], encodings, compressions].map((choices) => fc.constantFrom(...choices));
    const property = fc.asyncProperty(
      fc.array(record),
      ...ways,
      async (rows, [source, linesOf], end, [charset, addBOM, encoding], compress) => {
        const bytes = compress(iconv.encode(linesOf(rows).join(end), charset, { addBOM }));
        const times = rows.map(({ at }) => at * 1e6);
        expect(await read(source, bytes, { time: 'at', encoding })).toEqual({ rows, times, reasons: [], logged: [] });
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 200 });
  });

  it('from Parquet, plain or compressed', async () => {
    const rows = fc
      .sample(record, { seed: 1, numRuns: 300 })
      .map((one) => ({ ...one, more: { debt: -(2n ** 62n) - 1n } }));
    const path = join(scratch(), 'a.parquet');
    await writeAll(
      jsonlSink({ path }),
      rows.map((fields) => row(fields)),
    );
    for (const bytes of [readFileSync(path), gzipSync(readFileSync(path))]) {
      expect(await read(parquetSource, bytes, { time: 'at' })).toMatchObject({
        rows,
        times: rows.map(({ at }) => at * 1e6),
      });
    }
    expect((await read(parquetSource, 'a,b')).reasons).toEqual(['in: it is not Parquet']);
  });
});

describe('CSV', () => {
  const clean = 'Seen At,Path,Bytes\n2026-03-01 10:00,/a,10\n2026-03-01 10:01,/b,\n';
  const rows = [
    { seen_at: '2026-03-01 10:00', path: '/a', bytes: 10 },
    { seen_at: '2026-03-01 10:01', path: '/b', bytes: null },
  ];

  it.each([
    ['under a title', `Visits, March\nExported:,2026-03-02\n\n${clean}`],
    ['from a spreadsheet', `sep=;\r\nVisits;;\r\n;;\r\n${clean.replaceAll(',', ';')};;\r\n`],
    ['as typed', clean.replaceAll(',', ', ')],
    ['with a delimiter at the end of each line', clean.replaceAll('\n', ',\n')],
    ['joined from two files', clean.replace('10\n', '10\nSeen At,Path,Bytes\n')],
    ['without a header', clean.replace(/.*\n/, ''), { columns: Object.keys(rows[0]) }],
  ])('%s', async (_, text, options = {}) => {
    const times = [SECONDS * 1e6, (SECONDS + 60) * 1e6];
    expect(await read(csvSource, text, { time: 'Seen At', ...options })).toMatchObject({ rows, times, reasons: [] });
  });

  it('keeps as text what only looks like a number', async () => {
    const { rows } = await read(csvSource, ';a;b;c;d;e\n0;007;12e34;1.10;1.234,5;+49', {
      text: ['c'],
      decimal_comma: true,
    });
    expect(rows).toEqual([{ column_1: 0, a: '007', b: '12e34', c: '1.10', d: 1234.5, e: '+49' }]);
  });

  it.each([
    ['a;b\n31.000;0,5', 31_000],
    ['a;b\n31.000;0.5', 31],
    ['a,b\n31.000,1', 31],
    ['a,b\n1500000000000000121.0,1', 1500000000000000121n],
  ])('reads the first number of %j', async (text, a) =>
    expect((await read(csvSource, text)).rows).toMatchObject([{ a }]),
  );

  it.each([
    ['a;b\n31.000;1', 'in:2: a: 31.000 may be thousands or a fraction'],
    ['/a,10\n/b,20', "in: can't tell its header"],
    ['a,b\nx,y,z\nu,v,w', "in: can't tell its header"],
    ['a,A\n1,2', 'in: line 1: two columns are named "a"'],
    ['time,a\n,1', 'in:2: time: expected a time'],
    [
      'time,a\n01/03/2026,1',
      'in:2: time: in "01/03/2026", the day or the month could come first; give the source "dates',
    ],
    ['PK\x03\x04', 'in: it is a ZIP archive or a workbook'],
  ])('refuses %j', async (text, reason) => {
    expect(await read(csvSource, text)).toMatchObject({ rows: [], reasons: [expect.stringContaining(reason)] });
  });
});

it('gives lines as they are, and names one that is not text', async () => {
  const { rows, reasons } = await read(linesSource, Buffer.from(' one \r\n\r\ntw\ro\né\nlast', 'latin1'));
  expect(rows).toEqual([{ line: ' one ' }, { line: 'tw\ro' }, { line: 'last' }]);
  expect(reasons).toEqual([expect.stringContaining('in:4: not UTF-8')]);
});

it('reads the files of a glob in their order', async () => {
  const folder = scratch();
  for (const number of [10, 2, 1]) writeFileSync(join(folder, `log-${number}.txt`), String(number));
  const { rows } = await read(linesSource, '', { paths: [join(folder, 'log-*.txt')] });
  expect(rows.map(({ line }) => line)).toEqual(['1', '2', '10']);
});

describe("a row's time", () => {
  const lines = `{"time":${SECONDS}000,"at":{"s":${SECONDS + 1}}}\n{"time":0.25}`;

  it("is in the field that is named, and one that can't be read is not the present", async () => {
    expect(await read(jsonlSource, lines)).toMatchObject({
      times: [SECONDS * 1e6],
      reasons: [expect.stringMatching(/^in:2: time: .* not 0.25/)],
    });
    const { times } = await read(jsonlSource, lines, { time: 'at.s' });
    expect(times).toEqual([(SECONDS + 1) * 1e6, expect.closeTo(Date.now() * 1000, -8)]);
    expect((await read(jsonlSource, lines, { time: 'none' })).rows).toHaveLength(2);
  });

  it('can be read again from the dead letters once the pipeline is mended', async () => {
    const [data, input] = [scratch(), fileWith('in.csv', 'time,id\n01/03/2026,1500000000000000121')];
    const text = (more) =>
      `streams: { s: { source: { csv: { paths: ${input}${more} } }, operators: [map: { set: { next: id + 1 } }], sinks: jsonl } }`;
    const pipeline = fileWith('p.yaml', text(''));
    expect((await weir('run', pipeline, '--data', data)).code).toBe(1);
    writeFileSync(pipeline, text(', dates: dmy'));
    const { out } = await weir('dead-letters', 'retry', '--data', data);
    expect(out).toContain('{"time":"2026-03-01T00:00:00.000000Z","id":1500000000000000121,"next":1500000000000000122}');
    expect(parseLines(out)).toHaveLength(1);
  });
});

it('keeps the digits of a long id that a pipeline or its test spells out', async () => {
  const [a, b] = ['1500000000000000121', '1500000000000000122'];
  const user = project({
    'p.yaml': `streams: { s: { source: { csv: { paths: in.csv } }, operators: [filter: { keep: { id: ${a} } }, map: { set: { next: id + 1 } }], sinks: jsonl } }`,
    'p.test.yaml': `tests: [{ name: ids, input: { s: [{ type: row, fields: { id: ${b} } }, { type: row, fields: { id: ${a} } }] }, expect: { s: [{ next: ${b} }] } }]`,
  });
  expect(await user.weir('test', 'p.test.yaml')).toMatchObject({ code: 0 });
});

describe('a nested field', () => {
  const lines = '{"req":{"path":"/a","user":"ann"},"tags":["x"]}\n{"req":{"path":"/b"}}';

  it('is read, set and removed wherever a field is named', async () => {
    const operators = pipe(
      filterEvents({ keep: [{ 'req.path': '/a' }] }),
      mapFields({ set: { 'req.size': 'size(req.path)', 'geo.city': '"Kiel"' }, remove: ['req.user'] }),
      select({ fields: ['req', 'geo.city', 'tags.0'] }),
      mapFields({ set: { city: 'geo.city.upper()' } }),
    );
    expect(await read(jsonlSource, lines, {}, operators)).toMatchObject({
      rows: [
        {
          req: expect.toSatisfy((req) => JSON.stringify(req) === '{"path":"/a","size":2}'),
          'geo.city': 'Kiel',
          'tags.0': 'x',
          city: 'KIEL',
        },
      ],
      logged: [],
    });
  });

  it('that no row has had is a warning with the nearest name', async () => {
    const operators = pipe(
      filterEvents({ where: 'has(extra) || req.pth != ""' }),
      select({ fields: ['path', 'tags'] }),
    );
    expect((await read(jsonlSource, lines, { time: 'ts' }, operators)).logged).toEqual([
      'jsonl: time: no row has had a field "ts"; they have req, req.path, req.user, tags',
      'filter: no row has had a field "req.pth"; did you mean "req.path"?',
      'select: no row has had a field "path"; did you mean "req.path"?',
    ]);
  });
});
