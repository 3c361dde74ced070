import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { toJson } from '../../engine/event-json.js';
import { sighting, torrentFile } from '../support/events.js';
import { scratch } from '../support/scratch.js';
import { fileWith, parseLines, sql, start, weir } from '../support/weir.js';

const saved = (name) => fileWith('a.torrent', torrentFile({ name, length: 1 }).bytes);

it('runs a pipeline with fan-in and fan-out, to a file and to standard output', async () => {
  const out = join(scratch(), 'out.jsonl');
  writeFileSync(out, '{"cut off');
  const pipeline = fileWith(
    'mine.yaml',
    `streams:
      left: { source: { torrent-files: { paths: ${saved('one')} } } }
      right: { source: { torrent-files: { paths: [${saved('one')}, ${saved('two\u009b')}] } } }
      both: { from: [left, right], sinks: [jsonl: { path: ${out} }] }
      distinct: { from: both, operators: [dedupe: { by: infohash }], sinks: [jsonl] }`,
  );
  const result = await weir('run', pipeline, '--data', scratch());
  expect(result.code).toBe(0);
  expect(result.out).not.toContain('\u009b');
  expect(parseLines(result.out).map(({ name }) => name)).toEqual(['one', 'two\u009b']);
  expect(parseLines(readFileSync(out, 'utf8').replace('{"cut off\n', ''))).toHaveLength(3);
  expect(result.err).toMatch(/distinct\/dedupe +3 +2 +1 +0\n/);
});

it('exits 0 on Ctrl-C even when nobody reads its output', async () => {
  const data = scratch();
  const paths = Array(200).fill(saved('long '.repeat(2000)));
  const run = start([
    'run',
    fileWith('p.yaml', `streams: { a: { source: { torrent-files: { paths: [${paths}] } }, sinks: jsonl } }`),
    '--data',
    data,
  ]);
  await new Promise((printing) => run.stdout.once('data', printing));
  run.stdout.pause();
  run.kill('SIGINT');
  await expect.poll(() => run.exitCode).toBe(0);
  expect(run.output.err).toContain('events were not written');
});

it('refuses a wrong pipeline before anything runs', async () => {
  const pipeline = fileWith('p.yaml', 'streams:\n  a:\n    source: torent-files\n    sinks: [jsonl]');
  expect(await weir('run', pipeline, '--data', scratch())).toEqual({
    code: 2,
    out: '',
    err: `${pipeline}:3:13: unknown source "torent-files"; did you mean "torrent-files"? If it is from a plug-in, list that under "plugins"\n`,
  });
});

it('keeps standard input from ClickHouse, which would read it as rows', async () => {
  const data = join(scratch(), 'odd {a,b} *?');
  const lines = Array.from({ length: 30_000 }, (_, n) => `${JSON.stringify(toJson(sighting(n)))}\n`);
  const run = start(['run', 'jsonl', '--set', 'paths=-', '--data', data]);
  run.stdin.end(lines.join(''));
  expect((await run.ended).code).toBe(0);
  expect(await sql(data, 'SELECT count() AS n FROM sightings')).toEqual([{ n: 30_000 }]);
});
