import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { shippedPipelines } from '../../cli/pipelines.js';
import { project } from '../support/project.js';
import { root, weir } from '../support/weir.js';

const PACED = `params: { rate: 1/h }
streams:
  s:
    source: dht
    operators: [{ rate-limit: { rate: '\${rate}', queue: 1 } }]
    sinks: clickhouse`;
const THREE = '{ s: [{ type: sighting, client: A }, { type: sighting, client: B }, { type: sighting, client: 007 }] }';

async function test(cases, files = {}) {
  const user = project({ 'p.yaml': PACED, 'p.test.yaml': cases, ...files });
  const result = await user.weir('test');
  expect(readdirSync(user.folder)).not.toContain('weir-data');
  return result;
}

it('every shipped pipeline has cases, and they pass', async () => {
  const { code, out, err } = await weir('test', ...shippedPipelines(), join(root, 'examples/plugin'));
  expect({ code, failures: out.match(/^(FAIL| ).*/gm), err }).toMatchObject({ code: 0, failures: null });
});

it('runs hours at once, and sheds only live input', async () => {
  const { code, err } = await test(`tests:
  - input: &three ${THREE}
    expect: { s: [{ at: 0s }, { at: 1h }, { at: 2h, client: 007, address: null }] }
  - { input: *three, live: true, params: { rate: 1/d }, expect: { s: [{ client: A }, { client: B, at: 1d }] } }
  - input: { s: [{ type: sighting, time: 2020-05-01T12:00:00.000123Z }, { type: sighting, at: 3h }] }
    expect: { s: [{ time: 2020-05-01T14:00:00.000123+02:00 }, { time: 2020-05-01T15:00:00Z, at: 3h }] }`);
  expect({ code, err }).toEqual({ code: 0, err: '3 passed, 0 failed\n' });
});

it('shows each difference at its place', async () => {
  const { code, out } = await test(`tests:
  - name: fields
    input: &three ${THREE}
    expect:
      s:
        - { client: Z }
        - { at: 5m }
        - { clint: 007 }
  - name: events
    input: *three
    expect:
      s: [{ client: A }, { client: C }]
  - { name: counts, input: *three, failed: 1, expect: { s: { count: 2, contains: { client: D } } } }`);
  expect(code).toBe(1);
  expect(out.replace(/\{"type.*("client":"\w+").*/g, '$1').replace(/^ +/gm, '')).toBe(`FAIL  p.test.yaml: fields
p.test.yaml:6:21: s: event 1: client is "A", expected "Z"
p.test.yaml:7:11: s: event 2: it left at 3600s, expected 300s
p.test.yaml:8:13: s: event 3: unknown field "clint"; did you mean "client"?
FAIL  p.test.yaml: events
p.test.yaml:12:10: s: expected 2 events, got 3
p.test.yaml:12:26: s: - missing: { client: "C" }
p.test.yaml:12:10: s: + event 2: "client":"B"
p.test.yaml:12:10: s: + event 3: "client":"007"
FAIL  p.test.yaml: counts
p.test.yaml:13:5: 0 failed, expected 1
p.test.yaml:13:60: s: expected 2 events, got 3
p.test.yaml:13:82: s: - missing: { client: "D" }
`);
});

it("reports all of a test file's mistakes, and runs none of it", async () => {
  const { code, out, err } = await test(`tests:
  - input: { s: [{ type: sighting, knd: sample }, { type: user }, { kind: sample }, { type: sighting, infohash: 12 }] }
    expect: { t: [] }
  - { mock: { s/ratelimt: [] }, expect: { s: } }
  - { params: { rat: 1 }, expect: { s: [] } }
  - name: asserts nothing`);
  expect({ code, out }).toEqual({ code: 2, out: '' });
  const messages = [
    '"kind"?',
    'no user comes here',
    'needs a "type"',
    '40 lower-case',
    'unknown stream "t"',
    '"s/rate-limit"?',
  ];
  for (const message of [...messages, '[] for none', '"rate"?', '6:5: a case needs "expect"'])
    expect(err).toContain(message);
});

it('reads a file with a BOM, CRLF and other letter case', async () => {
  const cases =
    '\ufeffTests:\r\n\r\n  - Input: { S: { Type: Sighting, Kind: SAMPLE } }\r\n    Expect: { S: [{ Kind: sample }] }\r\n';
  expect((await test(cases)).err).toBe('1 passed, 0 failed\n');
});

it('refuses a source that needs the network', async () => {
  const source = '{ dht: { host: 127.0.0.1, port: 0, bootstrap: [] } }';
  const { code, out } = await test(`tests: [{ input: { s: ${source} }, expect: { s: [] } }]`);
  expect({ code, out }).toEqual({ code: 1, out: expect.stringContaining('this run is offline') });
});

it.each([
  ['loses its ticket', 'withHolds(mergeMap(async (event) => event))', 'not inside held.emit()'],
  ['keeps a hold', 'tap(() => hold())', 'did not release a hold()'],
  ['throws', "tap(() => { throw new Error('no luck'); })", 's/mine: no luck'],
])('fails an operator that %s', async (_, operator, message) => {
  const { code, out } = await test('tests: [{ input: { s: { type: sighting } }, expect: { s: { count: 1 } } }]', {
    'p.yaml': 'plugins: ./mine.mjs\nstreams: { s: { source: dht, operators: mine, sinks: jsonl } }',
    'mine.mjs': `import { mergeMap, tap } from 'rxjs';
      import { defineOperator, hold, withHolds } from 'weir';
      export const mine = defineOperator({ name: 'mine', summary: '', options: {}, example: {}, create: () => ${operator} });`,
  });
  expect({ code, out }).toEqual({ code: 1, out: expect.stringContaining(message) });
});
