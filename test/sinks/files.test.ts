import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { merge } from 'rxjs';
import { describe, expect, it, vi } from 'vitest';
import { selectFromFile, THE_FILE } from '../../protocols/input/file-query.js';
import { jsonlSink } from '../../sinks/jsonl.js';
import { mistakes, through } from '../support/config.js';
import { hashOf, sighting, T0, torrent } from '../support/events.js';
import { project } from '../support/project.js';
import { scratch } from '../support/scratch.js';
import { producing, row, runToEnd, writeAll } from '../support/sinks.js';
import { parseLines, start } from '../support/weir.js';

const HOUR = 3_600_000_000;
const range = (count, from = 0) => Array.from({ length: count }, (_, n) => from + n);
const rows = (count, from) => range(count, from).map((n) => row({ n, hash: hashOf(n) }));
const filesIn = (folder) =>
  readdirSync(folder, { recursive: true })
    .filter((name) => statSync(join(folder, name)).isFile())
    .sort();
/** GNU gzip is the judge, and fails on a damaged file. */
const textOf = (path) => String(path.endsWith('.gz') ? execFileSync('gzip', ['-dc', path]) : readFileSync(path));
const numbersIn = (path) => parseLines(textOf(path)).map(({ n }) => n);
const parquet = (path, columns = '*') =>
  selectFromFile(
    path,
    `SELECT formatRowNoNewline('JSONEachRow', ${columns}) FROM file(${THE_FILE}, Parquet)`,
    new AbortController().signal,
  );

describe('gzip', () => {
  it('is added to by later runs, and by two sinks at once', async () => {
    const path = join(scratch(), 'new', 'a.jsonl.gz');
    await writeAll(jsonlSink({ path }), []);
    expect(textOf(path)).toBe('');
    const writing = (from) =>
      producing((outlet) => outlet.deliver(rows(20, from))).pipe(jsonlSink({ path, batch_rows: 3 }));
    await runToEnd(merge(writing(0), writing(20)));
    expect(numbersIn(path).sort((a, b) => a - b)).toEqual(range(40));
  });

  it('stays whole wherever a crash cut it', async () => {
    const path = join(scratch(), 'a.gz');
    await writeAll(jsonlSink({ path }), rows(1));
    const committed = statSync(path).size;
    await writeAll(jsonlSink({ path }), rows(1, 1));
    const whole = readFileSync(path);
    for (let length = 0; length < whole.length; length += 7) {
      writeFileSync(path, whole.subarray(0, length));
      await writeAll(jsonlSink({ path }), rows(1, 2));
      expect(numbersIn(path).join(), `cut at ${length}`).toMatch(length < committed ? /^(0,)?2$/ : /^0,(1,)?2$/);
    }
    writeFileSync(path, Buffer.concat([whole, gzipSync('{"n":9}\n'), Buffer.alloc(100)]));
    await writeAll(jsonlSink({ path }), rows(1, 2));
    expect(numbersIn(path)).toEqual([0, 1, 2]);
  });

  it("adds to another program's file, and leaves plain text of that name alone", async () => {
    const { path, folder } = project({ 'a.gz': gzipSync('{"n":0}'), 'b.jsonl.gz': '{"n":0}\n' });
    await writeAll(jsonlSink({ path: path('a.gz') }), rows(1, 1));
    expect(numbersIn(path('a.gz'))).toEqual([0, 1]);
    const { logged } = await writeAll(jsonlSink({ path: path('b.jsonl.gz') }), rows(1, 1));
    expect(logged).toEqual([expect.stringMatching(/b.jsonl.gz is left as it is, since it is not gzip/)]);
    expect(filesIn(folder)).toEqual(['a.gz', 'b.00002.jsonl.gz', 'b.jsonl.gz']);
    expect(readFileSync(path('b.jsonl.gz'), 'utf8')).toBe('{"n":0}\n');
    expect(numbersIn(path('b.00002.jsonl.gz'))).toEqual([1]);
  });
});

describe('rotation', () => {
  it.each(['a.jsonl', 'a.jsonl.gz'])('fills %s up to a size, and goes on in a later run', async (name) => {
    const folder = scratch();
    const write = (events) => writeAll(jsonlSink({ path: join(folder, name), rotate_size: '10kB' }), events);
    await write(rows(600));
    const [first] = filesIn(folder);
    expect(first).toBe(name.replace('a.', 'a.00001.'));
    const moved = numbersIn(join(folder, first));
    rmSync(join(folder, first));
    await write(rows(600, 600));
    const paths = filesIn(folder).map((file) => join(folder, file));
    expect([...moved, ...paths.flatMap(numbersIn)]).toEqual(range(1200));
    const sizes = paths.map((path) => statSync(path).size);
    expect(Math.max(...sizes)).toBeLessThanOrEqual(10_000);
    expect(Math.min(...sizes.slice(0, -1))).toBeGreaterThan(9000);
  });

  it('gives a line that is over the size a file of its own', async () => {
    const folder = scratch();
    const events = [row({ n: 0 }), row({ n: 1, text: 'x'.repeat(5000) }), row({ n: 2 })];
    await writeAll(jsonlSink({ path: join(folder, 'a.jsonl'), rotate_size: 1000 }), events);
    expect(filesIn(folder).map((file) => numbersIn(join(folder, file)))).toEqual([[0], [1], [2]]);
  });

  it.each([
    ['a.jsonl', '1h', { 'a.2026-01-01T00.jsonl': [0, 2], 'a.2026-01-01T01.jsonl': [1], 'a.2026-01-02T00.jsonl': [3] }],
    ['day=%Y-%m-%d/a.gz', '1d', { 'day=2026-01-01/a.gz': [0, 1, 2], 'day=2026-01-02/a.gz': [3] }],
  ])('sorts events into %s by their own time, each %s', async (name, rotate_every, wanted) => {
    const folder = scratch();
    const events = [0, HOUR, HOUR - 1, 24 * HOUR].map((time, n) => row({ n }, T0 + time));
    await writeAll(jsonlSink({ path: join(folder, name), rotate_every }), events);
    expect(Object.fromEntries(filesIn(folder).map((file) => [file, numbersIn(join(folder, file))]))).toEqual(wanted);
  });

  it.each([
    ['rotate_every: 1h', /needs the name of a file/],
    ['path: out/, rotate_size: 1GB', /needs the name of a file/],
    ["path: '%y.jsonl', rotate_every: 1d", /unknown code "%y"/],
    ['path: a, rotate_size: 100', /at least 1kB/],
  ])('%s is a mistake', async (options, message) => {
    expect(await mistakes(through('sighting', ['dedupe: { by: id }'], `jsonl: { ${options} }`))).toEqual([
      expect.stringMatching(message),
    ]);
  });
});

it.each(['a.parquet', 'a.gz', '%H.jsonl'])('refuses %s in a folder that cannot be, before any event', async (name) => {
  const { path } = project({ file: '' });
  const { error, letters } = await writeAll(jsonlSink({ path: path('file', name), rotate_every: '1h' }), rows(1));
  expect(error.message).toMatch(/^can't write to .*file\//);
  expect(letters).toEqual([]);
});

describe('Parquet', () => {
  it("has typed columns for Weir's events, and no addresses or search tokens", async () => {
    const path = join(scratch(), 'a {b}*.parquet');
    const events = [sighting(1), torrent(2, { name: '2026-01-01', size: 2 ** 40, search: { name: 'x' } })];
    expect((await writeAll(jsonlSink({ path }), events)).error).toBeUndefined();
    const [first, second] = await parquet(path, '*, toTypeName((time, size)) AS types');
    expect(first).toMatchObject({
      type: 'sighting',
      time: '2026-01-01T00:00:00.000001Z',
      kind: 'announce',
      name: null,
    });
    expect(second).toMatchObject({ name: '2026-01-01', files: [{ path: '2026-01-01', size: 2 ** 40 }], comment: null });
    expect(first.types).toBe("Tuple(Nullable(DateTime64(6, 'UTC')), Nullable(Int64))");
    expect(Object.keys(first).filter((name) => /address|port|search/.test(name))).toEqual([]);
  });

  it('keeps rows whose fields vary, and never replaces a file', async () => {
    const { path, folder } = project({ 'a.parquet': 'earlier' });
    const events = [
      { n: 1, mixed: 1, 'a.b `c`': true, list: [], map: { 'x y': 1 }, time: '2026-02-30T00:00:00Z', nothing: null },
      { n: 2.5, mixed: [1], list: ['\ud800', 2], late: { a: [{ b: 1 }, null] }, map: {}, text: 'é\0"' },
    ].map((fields) => row(fields));
    expect((await writeAll(jsonlSink({ path: path('a.parquet') }), events)).error).toBeUndefined();
    expect(filesIn(folder)).toEqual(['a.00002.parquet', 'a.parquet']);
    expect(await parquet(path('a.00002.parquet'))).toMatchObject([
      { n: 1, mixed: '1', 'a.b `c`': true, list: [], map: '{"x y":1}', time: '2026-02-30T00:00:00Z', nothing: null },
      { n: 2.5, mixed: '[1]', list: ['\\ud800', '2'], late: { a: [{ b: 1 }, { b: null }] }, text: 'é\0"', time: null },
    ]);
  });

  it('finishes a period while the run goes on, and rotates by size', async () => {
    const folder = scratch();
    const sink = jsonlSink({
      path: join(folder, '%Y/%S.parquet'),
      rotate_every: '1s',
      rotate_size: 2000,
      batch_time: '1ms',
    });
    const source = producing(async (outlet) => {
      await outlet.deliver(rows(50));
      await vi.waitUntil(() => existsSync(join(folder, '2026/00.00002.parquet')), 60_000);
    });
    expect((await runToEnd(source.pipe(sink))).error).toBeUndefined();
    expect(filesIn(folder)).toEqual(['2026/00.00001.parquet', '2026/00.00002.parquet']);
    const parts = await Promise.all(filesIn(folder).map((file) => parquet(join(folder, file))));
    expect(parts.flat().map(({ n }) => n)).toEqual(range(50));
  });

  it('is finished by the next run after a kill', async () => {
    const user = project({
      'p.yaml': `streams: { a: { source: { jsonl: { paths: ['-'], types: [row] } },
                 sinks: [{ jsonl: { path: out/a.parquet, batch_time: 10ms } }] } }`,
      'out/_ab.1-00000000.pending': '{"n":7}\n',
    });
    const killed = start(['run', 'p.yaml'], { cwd: user.folder });
    killed.stdin.write('{"n":1}\n{"n":2}\n');
    const pending = await vi.waitUntil(() => {
      const name = filesIn(user.path('out')).find((file) => file.startsWith('_a.'));
      return name && statSync(user.path('out', name)).size === 16 && name;
    }, 60_000);
    await killed.stop('SIGKILL');
    writeFileSync(user.path('out', pending), '{"n":', { flag: 'a' });
    expect((await writeAll(jsonlSink({ path: user.path('out/a.parquet') }), [])).error).toBeUndefined();
    expect(filesIn(user.path('out'))).toEqual(['_ab.1-00000000.pending', 'a.parquet']);
    expect(await parquet(user.path('out/a.parquet'))).toEqual([{ n: 1 }, { n: 2 }]);
  });

  it('keeps rows that it cannot convert, and fails', async () => {
    const { path, folder } = project({ '_a.1-00000000.pending': '{"n":1}\noops\n' });
    const { error } = await writeAll(jsonlSink({ path: path('a.parquet') }), []);
    expect(error.message).toMatch(/can't make Parquet of .*_a.1-00000000.pending: line 2 is not JSON/);
    expect(filesIn(folder)).toEqual(['_a.1-00000000.pending']);
  });
});
