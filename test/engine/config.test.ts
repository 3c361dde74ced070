import fc from 'fast-check';
import { describe, expect, it, vi } from 'vitest';
import { z } from 'zod';
import { defineSource } from '../../engine/component.js';
import { byteSize, duration, rate } from '../../base/quantities.js';
import * as config from '../support/config.js';

const probe = defineSource({
  name: 'probe',
  summary: '',
  gives: ['sighting'],
  example: {},
  options: {
    port: z.int().max(65535).default(1),
    text: z.string().optional(),
    hosts: z.array(z.string()).default(['default']),
    flag: z.boolean().default(false),
    delay: duration.prefault('4s'),
    headers: z.record(z.string(), z.string()).optional(),
  },
  run: async () => {},
});

const load = (text, overrides) => config.load(text, overrides, [probe]);
const mistakes = (text, overrides) => config.mistakes(text, overrides, [probe]);
const withProbe = (options, params = '') =>
  `params: {${params}}\nstreams:\n  a:\n    source:\n      probe: ${options}\n    sinks: [jsonl]\n`;
const optionsOf = async (...args) => (await load(withProbe(args[0], args[1]), args[2])).streams[0].source.options;
const withOperator = (operator) =>
  `streams:\n  a:\n    source: probe\n    operators:\n      - ${operator}\n    sinks: [jsonl]\n`;

describe('mistakes are placed and named', () => {
  it.each([
    [
      'dedup',
      '5:9: unknown operator "dedup"; did you mean "dedupe"? If it is from a plug-in, list that under "plugins"',
    ],
    ['dedupe: { by: kind, windw: 1m }', '5:29: unknown dedupe option "windw"; did you mean "window"?'],
    ['dedupe: { by: [kind, infohsh] }', '5:30: dedupe.by.1: unknown field "infohsh"; did you mean "infohash"?'],
    ['dedupe', '5:9: dedupe.by: needs a value'],
    [
      'dedupe: { by: kind, window: 60 }',
      '5:37: dedupe.window: expected a time with its unit, such as 500ms, 4s, 10m, 2h or 30d, not "60"',
    ],
    ['rate-limit: { rate: 5/s, mode: drp }', '5:40: unknown rate-limit.mode "drp"; did you mean "drop"?'],
    ['rate-limit: { rate: ${rate} }', '5:29: unknown parameter "rate"; there are none'],
    [
      'tokenize',
      `5:9: tokenize can't take sighting events; it takes torrent. A stream's "only" picks the types it keeps`,
    ],
    ['clickhouse', '5:9: "clickhouse" is a sink, not an operator'],
    ['dedupe:\n        by: kind', '6:9: "by" stands beside "dedupe"; indent it if it is an option'],
    ['filter: { keep: { kind: { contans: a } } }', '5:35: unknown filter option "contans"; did you mean "contains"?'],
    [
      'filter: { keep: { kind: { matches: "(" } } }',
      '5:44: filter.keep.0.kind.matches: not a valid pattern: missing closing ): `(`',
    ],
  ])('%s', async (operator, message) => expect(await mistakes(withOperator(operator))).toEqual([message]));

  it('all at once', async () => {
    const text =
      'stream: 1\nstreams:\n  a: { from: c, sinks: [jsnl] }\n  b: { from: a }\n  c: { from: [b, d] }\n  e: { sorce: probe }\n';
    expect(await mistakes(text)).toEqual([
      '1:1: unknown pipeline key "stream"; did you mean "streams"?',
      expect.stringContaining('3:25: unknown sink "jsnl"; did you mean "jsonl"?'),
      '4:14: the streams form a cycle: a → b → c → a',
      expect.stringMatching(/^5:18: unknown stream "d"/),
      '6:8: unknown stream key "sorce"; did you mean "source"?',
    ]);
  });

  it('torrents that reach ClickHouse without tokenize, through any branch', async () => {
    const text = `streams:
      a: { source: { torrent-files: { paths: x } } }
      b: { from: a, operators: [tokenize, dedupe: { by: name }], sinks: [clickhouse] }
      c: { from: [a, b], sinks: [clickhouse] }`;
    expect(await mistakes(text)).toEqual([expect.stringMatching(/^4:34: clickhouse needs torrents to be tokenized/)]);
  });

  it('parameters', async () => {
    expect(await mistakes(withProbe('{ port: ${prot} }', 'port: 1'))).toEqual([
      '5:22: unknown parameter "prot"; did you mean "port"?',
    ]);
    expect(await mistakes(withProbe('{}', 'port: 1'), { prot: '2' })).toEqual([
      ' --set: unknown parameter "prot"; did you mean "port"?',
    ]);
    expect(await mistakes(withProbe('{ port: ${port} }', 'port: 1'), { port: 'x' })).toEqual([
      '5:22: probe.port: expected number, received string (from the parameter "port")',
    ]);
    expect(await mistakes(withProbe('{ text: ${a} }', 'a: ${b}, b: ${a}'))).toEqual([
      '1:22: the parameter "a" refers to itself',
    ]);
    expect(await mistakes(`params: { by: }\n${withOperator('dedupe: { by: ${by} }')}`)).toEqual([
      '6:23: dedupe.by: needs a value; pass --set by=…',
    ]);
    expect(await mistakes(withProbe('{ text: ${env.WEIR_UNSET} }'))).toEqual([
      '5:22: the environment variable WEIR_UNSET is not set',
    ]);
  });

  it.each([
    ['', /^1:1: a pipeline needs "streams"/],
    ['```yaml\nstreams:\n```', /^1:1: a Markdown fence/],
    ['streams:\r  a:\u00a01', /^2:5: a no-break space/],
    ['streams:\n\ta: 1', /^2:1: Tabs are not allowed/],
    ['streams:\n  a: { source: probe }', /^1:1: no enabled stream has a sink/],
    ['streams: &a { b: *a }', /nested more than 64 deep/],
    [Buffer.from('\ufeffstreams:', 'utf16le'), /save it as UTF-8/],
  ])('the file itself: %j', async (text, message) =>
    expect(await mistakes(text)).toEqual([expect.stringMatching(message)]),
  );

  it('whatever is typed over a pipeline', async () => {
    const whole = withOperator('dedupe: { by: [kind], window: 1m }');
    const typed = fc.string({ unit: fc.constantFrom(...'{}[]:,-&*!|>"\'#$ \n\tax1'), maxLength: 4 });
    const property = fc.asyncProperty(fc.nat(whole.length), fc.nat(6), typed, async (at, cut, text) => {
      for (const line of await mistakes(whole.slice(0, at) + text + whole.slice(at + cut)))
        expect(line).toMatch(/^\d+:\d+: /);
    });
    await fc.assert(property, { seed: 1, numRuns: 300 });
  });
});

describe('values', () => {
  const ALL = [
    '{ port: ${port}, text: ${text}, hosts: ${hosts}, flag: ${flag}, delay: ${delay} }',
    'port: 5, text: , hosts: [a], flag: true, delay: 1m',
  ];

  it("come from the parameters' defaults", async () => {
    expect(await optionsOf(...ALL)).toEqual({ port: 5, hosts: ['a'], flag: true, delay: 60_000 });
  });

  it('from --set mean what the option needs', async () => {
    expect(await optionsOf(...ALL, { port: '80', text: '007', hosts: 'a:1, b:2', flag: 'False', delay: '0' })).toEqual({
      port: 80,
      text: '007',
      hosts: ['a:1', 'b:2'],
      flag: false,
      delay: 0,
    });
    expect(await optionsOf(...ALL, { hosts: '', port: '', delay: '' })).toMatchObject({
      hosts: [],
      port: 1,
      delay: 4000,
    });
    expect(await optionsOf(...ALL, { hosts: ['a,b'], text: '${port}' })).toMatchObject({
      hosts: ['a,b'],
      text: '${port}',
    });
  });

  it('from the environment stand in text, with a fallback and an escape', async () => {
    vi.stubEnv('WEIR_TOKEN', 'secret');
    const options = await optionsOf(
      '{ headers: { X-Token: "a ${env.WEIR_TOKEN} ${env.WEIR_UNSET:-b} $${c}", N: 1.0 } }',
    );
    expect(options.headers).toEqual({ 'X-Token': 'a secret b ${c}', N: '1.0' });
  });

  it.each([
    [duration, { '500ms': 500, '1.5 S': 1500, '2h': 7_200_000, 0: 0, 5: undefined, '-1s': undefined }],
    [byteSize, { '1KiB': 1024, '2 gb': 2e9, 77: 77, '1 constructor': undefined }],
    [rate, { '50/s': 50, '30/m': 0.5, '1/4s': 0.25, '0/s': undefined, 50: undefined }],
  ])('have units', (schema, cases) => {
    for (const [text, value] of Object.entries(cases)) expect(schema.safeParse(text).data, text).toBe(value);
  });
});

describe('streams', () => {
  it('are ordered by their inputs, and switched off with them', async () => {
    const text = `params: { on: true }\nstreams:
      c: { from: [a, b], sinks: [jsonl] }
      d: { from: b, sinks: [jsonl] }
      b: { from: a, enabled: \${on} }
      a: { source: probe }`;
    const shape = ({ streams }) => streams.map(({ name, from }) => `${from}>${name}`);
    expect(shape(await load(text))).toEqual(['>a', 'a>b', 'a,b>c', 'b>d']);
    expect(shape(await load(text, { on: 'false' }))).toEqual(['>a', 'a>c']);
  });

  it('read the same as Windows saves them, and in other letter case', async () => {
    const clean = withOperator('rate-limit: { rate: 5/s, mode: drop, by: kind, queue_per_key: 3 }');
    const saved = `\ufeff${clean.replace(/[a-z_-]+(?=:)|drop|jsonl/g, (word) => word.toUpperCase()).replaceAll('\n', '\r\n\r\n')}`;
    const steps = ({ streams: [{ operators, sinks }] }) => [...operators, ...sinks];
    expect(steps(await load(saved))).toEqual(steps(await load(clean)));
  });
});
