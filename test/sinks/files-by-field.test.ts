import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { jsonlSink } from '../../sinks/jsonl.js';
import { asNamePart } from '../../sinks/jsonl/name-parts.js';
import { FileNames, VALUE } from '../../sinks/jsonl/names.js';
import { scratch } from '../support/scratch.js';
import { row, writeAll } from '../support/sinks.js';
import { parseLines } from '../support/weir.js';

const filesIn = (folder) =>
  readdirSync(folder, { recursive: true })
    .filter((name) => /\.(jsonl|parquet)$/.test(name))
    .sort();
const rowsOf = (...values) => values.map((value) => row({ req: { path: value } }));

it('writes a file for each value and period, within its folder', async () => {
  const folder = scratch();
  const sink = jsonlSink({ path: join(folder, '{{ req.path }}/%Y.jsonl'), rotate_every: '1d' });
  await writeAll(sink, rowsOf('a', '../b', '%Y', 'a', null, 7));
  expect(filesIn(folder)).toEqual(['%25Y', '%2E.%2Fb', '7', 'a', 'none'].map((name) => `${name}/2026.jsonl`));
  expect(parseLines(readFileSync(join(folder, 'a/2026.jsonl'), 'utf8'))).toHaveLength(2);
});

it('writes Parquet for each value, and knows its pending files again', async () => {
  const folder = scratch();
  await writeAll(jsonlSink({ path: join(folder, 'path={{ req.path }}/a.parquet') }), rowsOf('/x', '/'.repeat(500)));
  expect(filesIn(folder)).toEqual([expect.stringMatching(/^path=(%2F)+~\w{12}\/a.parquet$/), 'path=%2Fx/a.parquet']);
  const names = new FileNames(`/out/p=${VALUE}/%H.parquet`, { path: '', rotate_every: 3_600_000 });
  expect([names.root, ...['/out/p=x/07', '/out/q=x/07', '/out/p=x/y/07'].map((series) => names.owns(series))]).toEqual([
    '/out',
    true,
    false,
    false,
  ]);
});

it('sets aside the events for files past its bound', async () => {
  const folder = scratch();
  const { letters } = await writeAll(
    jsonlSink({ path: join(folder, '{{ req.path }}.jsonl'), max_files: 2 }),
    rowsOf('a', 'b', 'c', 'a'),
  );
  expect(filesIn(folder)).toEqual(['a.jsonl', 'b.jsonl']);
  expect(letters).toMatchObject([
    { subject: { fields: { req: { path: 'c' } } }, reason: expect.stringContaining('max_files (2)') },
  ]);
});

it('makes one short, plain name of any value, and another of another', () => {
  const value = fc.oneof(
    fc.string({ unit: 'binary', minLength: 1, maxLength: 200, size: 'max' }),
    fc.string({ unit: fc.constantFrom(...'./\\%2E\0-'), minLength: 1 }),
  );
  const property = fc.property(value, value, (a, b) => {
    expect(asNamePart(a)).toMatch(/^[^-./\\\p{C}][^/\\\p{C}]*$/u);
    expect(Buffer.byteLength(asNamePart(a))).toBeLessThanOrEqual(150);
    expect(asNamePart(a) === asNamePart(b)).toBe(a === b);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

it('refuses a URL', () => {
  expect(() => jsonlSink({ path: 's3://bucket/x.parquet' })).toThrow('this is a URL');
});
