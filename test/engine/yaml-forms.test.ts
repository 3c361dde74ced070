import { readdirSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, it, vi } from 'vitest';
import { maskReferences, splitReferences, unmaskReferences } from '../../engine/config/references.js';
import { shippedPipelines } from '../../cli/pipelines.js';
import { catalogue } from '../../catalogue.js';
import { loadPlan } from '../../engine/config/load.js';
import { load, mistakes, through } from '../support/config.js';
import { project } from '../support/project.js';

const shapeOf = ({ streams }) =>
  streams.map(({ source, operators, sinks }) =>
    [source, ...operators, ...sinks].map((step) => [step?.definition.name, step?.options]),
  );
const times = (count, make) => Array.from({ length: count }, (_, n) => make(n)).join('');

describe('shared options', () => {
  it('give what writing them out gives', async () => {
    const shared = `
x-cluster: &cluster { brokers: &brokers [a:1, b:2], topic: one }
.reader: &reader { <<: *cluster, topic: two, group: g }
x-cleaning: &cleaning
  - dedupe: { by: infohash }
  - sample: { fraction: 0.5 }
x-stream: &stream
  source: { kafka: { <<: [*reader, *cluster] } }
  sinks: [jsonl]
streams:
  a:
    sinks:
      - kafka: { topic: three, <<: *cluster, brokers: [*brokers, c:3] }
    <<: *stream
    operators: [*cleaning, block]
`;
    const plain = `streams:
      a:
        source: { kafka: { brokers: [a:1, b:2], topic: two, group: g } }
        operators: [dedupe: { by: infohash }, sample: { fraction: 0.5 }, block]
        sinks: [kafka: { topic: three, brokers: [a:1, b:2, c:3] }]`;
    expect(shapeOf(await load(shared))).toEqual(shapeOf(await load(plain)));
  });

  it.each([
    ['x-a: &a [1]\nstreams: { <<: *a }', /^2:12: "<<" takes the alias of a map/],
    ['streams: { a: 1, a: 2 }', /^1:18: "a" is given twice/],
    ['streams: !include other.yaml', /^1:10: a YAML tag/],
    [through('torrent', ['filter:\n          where: !has(comment)']), /^6:18: .*starts with ! in quotes/],
    [through('torrent', ['filter:\n          where: size > 1 ? true : false']), /^6:18: .*in single quotes/],
    [through('torrent', ['geoip']), /unknown operator "geoip".*\. If it is from a plug-in, list that under "plugins"$/],
  ])('%j is a mistake', async (text, message) => expect((await mistakes(text))[0]).toMatch(message));
});

describe('references', () => {
  const withPaths = (paths) =>
    `params: { p: param, none: }\nstreams: { a: { source: { jsonl: { paths: ${paths} } }, sinks: jsonl } }`;

  it.each([
    ['${env.SET:-${env.UNSET}}', ['set']],
    ['${env.UNSET:-${env.EMPTY:-${env.SET}}}', ['set']],
    ['${env.UNSET:-${p}-${env.SET}}.x', ['param-set.x']],
    ['${none:-other}/${p:-other}', ['other/param']],
    ['${env.UNSET:-a,b}', ['a', 'b']],
    ['${env.UNSET:-/{user}/[1]}', ['/{user}/[1]']],
    ['$${env.A:-${b}}', ['${env.A:-${b}}']],
  ])('%s', async (paths, wanted) => {
    vi.stubEnv('SET', 'set').stubEnv('EMPTY', '');
    expect((await load(withPaths(paths))).streams[0].source.options.paths).toEqual(wanted);
  });

  it.each([
    ['${env.UNSET:-${env.OTHER}}', 'the environment variable OTHER is not set'],
    ['${env.UNSET:?ask for a token}', 'UNSET is not set: ask for a token'],
    ['${HOME}', 'An environment variable is written ${env.HOME}'],
    ['"${env.HOME/x"\n ', 'has no "}" to close it'],
  ])('%s is a mistake', async (paths, message) => {
    expect(await mistakes(withPaths(paths))).toEqual([expect.stringContaining(message)]);
  });

  it('are split and masked without loss', () => {
    const property = fc.property(fc.string({ unit: fc.constantFrom(...'${}[],a\n', '${') }), (text) => {
      const written = (part) =>
        part.reference === undefined ? part : `${part.isEscaped ? '$' : ''}\${${part.reference}}`;
      expect(splitReferences(text).map(written).join('')).toBe(text);
      expect(unmaskReferences(maskReferences(text))).toBe(text);
    });
    fc.assert(property, { seed: 1, numRuns: 1000 });
  });
});

describe('a file that would unfold without end is refused', () => {
  const use = 'streams: { a: { source: ${p40} } }';
  it.each([
    ['aliases', `x-0: &a0 [x]\n${times(40, (n) => `x-${n + 1}: &a${n + 1} [*a${n}, *a${n}]\n`)}`, 'once aliases'],
    [
      'merge keys',
      `x-0: &a0 { a: 1 }\n${times(40, (n) => `x-${n + 1}: &a${n + 1} { <<: [*a${n}, *a${n}] }\n`)}`,
      'once aliases',
    ],
    ['aliases of a long text', `x-a: &a ${'a'.repeat(500_000)}\nx-b: [${'*a,'.repeat(1000)}]`, 'once aliases'],
    [
      'parameters in text',
      `params:\n  p0: x\n${times(40, (n) => `  p${n + 1}: \${p${n}}\${p${n}}\n`)}${use}`,
      'once aliases',
    ],
    [
      'parameters in lists',
      `params:\n  p20: x\n${times(20, (n) => `  p${n + 21}: [${`\${p${n + 20}},`.repeat(4)}]\n`)}${use}`,
      'once aliases',
    ],
    [
      'fallbacks',
      `streams: { a: { source: ${'${env.UNSET:-'.repeat(5000)}${'}'.repeat(5000)} } }`,
      'nested more than 64',
    ],
    ['brackets', `a: ${'['.repeat(500_000)}`, 'nested more than 64'],
    ['mistakes', times(5000, (n) => `key${n}: 1\n`), 'stopped after 100 mistakes'],
    ['steps', `streams: { a: { source: dht, operators: [${'block,'.repeat(10_001)}] } }`, 'more than 10000 sources'],
  ])('%s', async (_, text, message) => expect((await mistakes(text)).at(-1)).toContain(message));
});

it.each(shippedPipelines())('%s can be drawn without its parameters', async (name) => {
  const { streams } = await loadPlan(`pipelines/${name}.yaml`, catalogue, {}, { allowsUnset: true });
  expect(streams[0].source.definition.role).toBe('source');
});

it('a missing input is refused before anything runs', async () => {
  const user = project({
    'in.jsonl': '{"n":1}\n',
    'p.yaml':
      'streams:\n  a:\n    source: { jsonl: { paths: [in.jsonl, gone.jsonl], types: row } }\n    sinks: [jsonl: { path: out }]',
  });
  const { code, err } = await user.weir('run', 'p.yaml');
  expect([code, err]).toEqual([2, expect.stringContaining("p.yaml:3:42: can't read gone.jsonl: no such file")]);
  expect(readdirSync(user.folder)).toEqual(['in.jsonl', 'p.yaml']);
  expect((await user.weir('graph', 'import')).out).toContain('"tokenize"');
});

describe('otherwise', () => {
  const streams = `params: { small: true }
streams:
  in: { source: { jsonl: { paths: in.jsonl, types: row } } }
  rest: { from: in, otherwise: true, operators: [map: { set: { rest: n } }], sinks: jsonl }
  large: { from: in, operators: [filter: { where: n > 2 }, filter: { drop: { n: 4 } }, dedupe: { by: x }] }
  small: { from: in, enabled: \${small}, operators: [filter: { keep: { n: 1 } }] }
  archive: { from: in }`;

  it("takes what its siblings' conditions leave", async () => {
    const user = project({ 'p.yaml': streams, 'in.jsonl': '{"n":1}\n{"n":2}\n{"n":3}\n{"n":4}\n{}\n{"n":"x"}' });
    const left = async (...args) => (await user.weir('run', 'p.yaml', ...args)).out.match(/(?<="rest":)\w+/g);
    expect(await left()).toEqual(['2', '4', 'null']);
    expect(await left('--set', 'small=false')).toEqual(['1', '2', '4', 'null']);
  });

  it('needs one input, and a sibling with a condition', async () => {
    expect(await mistakes('streams: { a: { source: dht, otherwise: true, sinks: jsonl } }')).toEqual([
      '1:30: "otherwise" needs "from" with one stream',
    ]);
    expect(await mistakes('streams: { a: { source: dht }, b: { from: a, otherwise: true, sinks: jsonl } }')).toEqual([
      '1:46: no other stream that takes from "a" has "only" or starts with a filter',
    ]);
  });
});
