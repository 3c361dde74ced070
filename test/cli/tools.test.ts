import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { toJson } from '../../engine/event-json.js';
import { sighting } from '../support/events.js';
import { project } from '../support/project.js';
import { parseLines, weir } from '../support/weir.js';

describe('init', () => {
  it('writes templates that pass their tests and run, in an empty folder', async () => {
    const user = project();
    for (const args of [[], ['plugin', '--name', 'formats.yaml'], ['REPLAY']]) {
      expect((await user.weir('init', ...args)).code).toBe(0);
    }
    expect(readdirSync(user.folder).filter((name) => !name.includes('.test.'))).toEqual([
      'formats.mjs',
      'formats.yaml',
      'my-replay.yaml',
      'pipeline.yaml',
    ]);
    expect(await user.weir('test')).toMatchObject({ code: 0, err: '7 passed, 0 failed\n' });
    expect(parseLines((await user.weir('run', 'pipeline.yaml')).out)).toContainEqual({
      name: 'Saltmarsh Survey Maps',
      bytes: 35324,
    });
    const [, schema] = /\$schema=(.*)/.exec(readFileSync(user.path('pipeline.yaml'), 'utf8'));
    expect(JSON.parse(readFileSync(schema, 'utf8')).title).toBe('Weir pipeline');
  });

  it('writes nothing if one of the files exists', async () => {
    const user = project({ 'pipeline.test.yaml': 'mine' });
    expect(await user.weir('init')).toMatchObject({
      code: 1,
      err: expect.stringContaining('pipeline.test.yaml exists'),
    });
    expect(readdirSync(user.folder)).toEqual(['pipeline.test.yaml']);
    expect(await user.weir('init', 'plugn')).toMatchObject({ code: 2, err: expect.stringContaining('"plugin"?') });
  });
});

it('check reports every mistake of every file, and passes over test files', async () => {
  const user = project({
    'a.yaml': 'streams:\n  s:\n    source: dht\n    operators: [dedup]\n    sinks: [{ jsonl: { pth: x } }]\n',
    'b.yaml': 'streams:\n  s: { from: t, sinks: jsonl }\n',
    'a.test.yaml': 'tests: []',
  });
  const { code, err } = await user.weir('check', 'dht', 'a.yaml', 'a.test.yaml', 'b.yaml');
  expect(code).toBe(2);
  expect(
    err
      .trim()
      .split('\n')
      .map((line) => line.split(' ')[0]),
  ).toEqual(['dht:', 'a.yaml:4:17:', 'a.yaml:5:24:', 'b.yaml:2:14:']);
  expect(readdirSync(user.folder)).toHaveLength(3);
});

describe('list', () => {
  it('names components and pipelines', async () => {
    expect((await weir('list')).out).toMatch(
      /Sources:[^]*\n {2}dht .*[^]*Operators:[^]*Sinks:[^]*Pipelines:[^]*\n {2}friends /,
    );
    expect(await weir('list', 'dedup')).toMatchObject({ code: 2, err: expect.stringContaining('"dedupe"?') });
  });

  it("shows options, defaults and an example, and a pipeline's parameters", async () => {
    const { out } = await weir('list', 'Rate_Limit');
    for (const text of ['rate (rate; required)', 'mode (wait | drop; default wait)', '- rate-limit:\n'])
      expect(out).toContain(text);
    expect((await weir('list', 'dht')).out).toMatch(/^dht \(source\)[^]*\ndht \(pipeline\)[^]*\n {2}port: 6881 # /);
  });
});

it('graph draws every connection, and keeps names as text', async () => {
  const user = project({
    'p.yaml': `streams:
  'a"]<b>': { source: dht }
  two: { from: 'a"]<b>', only: sighting, operators: resolve, sinks: [jsonl, { kafka: { brokers: 'h:1', topic: t } }] }`,
  });
  expect((await user.weir('graph', 'p.yaml')).out).toBe(`flowchart LR
  subgraph s1["a#34;#93;#60;b#62;"]
    n1(["dht"])
  end
  subgraph s2["two"]
    n2{{"only sighting"}}
    n3["resolve"]
    n4[("jsonl")]
    n5[("kafka")]
  end
  n1 --> n2
  n2 --> n3
  n3 --> n4
  n3 --> n5
`);
});

it('a dry run prints what each sink would get, opens none and leaves nothing behind', async () => {
  const user = project({
    'in.jsonl': `${JSON.stringify(toJson(sighting(1), true))}\nnot JSON\n`,
    'p.yaml': `streams:
  s:
    source: { jsonl: { paths: in.jsonl, types: sighting } }
    sinks: [clickhouse, { jsonl: { path: out.jsonl } }, { kafka: { brokers: 'localhost:1', topic: t, keep_addresses: true } }]`,
  });
  const { code, out } = await user.weir('run', 'p.yaml', '--dry-run');
  expect(code).toBe(1);
  expect(Object.fromEntries(parseLines(out).map(({ sink, event }) => [sink, [event.id, event.address]]))).toEqual({
    's/clickhouse': [1, undefined],
    's/jsonl-2': [1, undefined],
    's/kafka': [1, '127.9.0.1'],
  });
  expect(readdirSync(user.folder)).toEqual(['in.jsonl', 'p.yaml']);
});

it('completes commands and flags in a shell', async () => {
  expect((await weir('completion')).out).toContain('--get-yargs-completions');
  expect((await weir('--get-yargs-completions', 'weir', '')).out).toMatch(/^graph/m);
  expect((await weir('--get-yargs-completions', 'weir', 'run', 'dht', '--dr')).out).toContain('--dry-run');
});
