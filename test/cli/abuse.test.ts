import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { loadPipeline, shippedPipelines } from '../../cli/pipelines.js';
import { hashOf } from '../support/events.js';
import { scratch } from '../support/scratch.js';
import { fileWith, set, sql, weir } from '../support/weir.js';

// A catalogue's two subject headings, which the list takes for a match. MARK shows where the name went.
const { sexual, minor } = parse(readFileSync('blocklists/abuse.yaml', 'utf8'));
const NAME = `MARK ${[sexual, minor].map(({ possible }) => possible.split(',')[0]).join('; ')}`;
const row = (n, name, more = {}) => JSON.stringify({ infohash: hashOf(n), name, size: 1, ...more });
const escaped = (text) => text.replace(/; ./, (part) => `; \\u00${part.charCodeAt(2).toString(16)}`);
const dump = fileWith(
  'dump.jsonl',
  [row(1, 'Heron'), row(2, NAME), row(3, 'Egret', { files: [{ path: NAME, size: 1 }] })].join('\n'),
);

it('counts a match, also in a row that is refused, and leaves its name nowhere', async () => {
  const data = scratch();
  const broken = fileWith('broken.jsonl', `${row(4, 'Coot')}\n${escaped(row(5, NAME, { size: 'big' }))}\n`);
  const { code, err } = await weir('import', dump, broken, '--data', data);
  expect({ code, err }).toEqual({ code: 0, err: expect.stringMatching(/blocked 1[^]*blocked 2/) });
  expect(await sql(data, 'SELECT name FROM torrents ORDER BY name')).toEqual([{ name: 'Coot' }, { name: 'Heron' }]);
  const files = readdirSync(data, { recursive: true }).map((name) => join(data, name));
  const texts = files.filter((path) => statSync(path).isFile()).map((path) => readFileSync(path, 'latin1'));
  expect([err, ...texts].filter((text) => text.includes('MARK'))).toEqual([]);
});

it('finds those that are stored, and purges them without printing their names', async () => {
  const data = scratch();
  await weir('import', dump, ...set({ block_abuse: false }), '--data', data);
  expect(await weir('doctor', '--data', data)).toMatchObject({
    code: 1,
    out: expect.stringMatching(/2 stored torrents match builtin:abuse\n.*weir purge builtin:abuse/),
  });
  const watch = set({ search: 'mark', existing: true, stop_at_end: true, url: 'http://127.0.0.1:9/' });
  expect(await weir('run', 'watch', ...watch, '--data', data)).toMatchObject({
    code: 0,
    err: expect.stringContaining('blocked 1'),
  });
  const { out } = await weir('purge', 'builtin:abuse', '--data', data);
  expect(out.trim().split('\n').sort()).toEqual([2, 3].map((n) => `${hashOf(n)}  (name withheld)`).sort());
  expect(await weir('doctor', '--data', data)).toMatchObject({ code: 0 });
});

it('is applied by every shipped pipeline that has torrents, whatever its other lists', async () => {
  const given = { paths: dump, search: 'a', url: 'http://127.0.0.1:9/', blocklists: 'builtin:fakes' };
  const checked = [];
  for (const name of shippedPipelines()) {
    const text = readFileSync(`pipelines/${name}.yaml`, 'utf8');
    if (!/- (tokenize|resolve)|^ +search:$/m.test(text)) continue;
    const params = Object.entries(given).filter(([param]) => param in parse(text).params);
    const { streams } = await loadPipeline(name, Object.fromEntries(params));
    const blocks = streams
      .flatMap(({ operators }) => operators)
      .filter(({ definition }) => definition.name === 'block');
    expect(new Set(blocks.map(({ options }) => options.abuse)), name).toEqual(new Set([true]));
    checked.push(name);
  }
  expect(checked).toEqual(expect.arrayContaining(['dht', 'import', 'split-store', 'watch']));
});
