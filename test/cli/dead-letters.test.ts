import { existsSync, readFileSync } from 'node:fs';
import { expect, it, vi } from 'vitest';
import { Reasons } from '../../cli/dead-letters/reasons.js';
import { retryPlan } from '../../cli/dead-letters/retry-plan.js';
import { toJson } from '../../events/index.js';
import { load } from '../support/config.js';
import { sighting, torrent } from '../support/events.js';
import { webServer } from '../support/hook.js';
import { project } from '../support/project.js';
import { parseLines, rows, start, weir } from '../support/weir.js';

const LETTERS = 'weir-data/dead-letters/p.jsonl';
const jsonLines = (values) => values.map((value) => `${JSON.stringify(value)}\n`).join('');
const letter = (stage, more) => ({ failed_at: '2026-01-01T00:00:00.000Z', stage, reason: 'it failed', ...more });
const read = (user, name) => parseLines(readFileSync(user.path(name), 'utf8'));

const pipeline = (number) => `params: { url: }
streams:
  a:
    source: { jsonl: { paths: in.jsonl, types: [row] } }
    operators:
      - map: { set: { passes: passes + 1 } }
      - map: { set: { n: '${number}' } }
    sinks:
      - jsonl: { path: out.jsonl }
      - http: { url: '\${url}', body: { n: '{{ n }}' } }
`;

it('lists letters by reason, feeds each back where it failed, and removes those that succeed', async () => {
  let refused = [2, 3];
  const hook = await webServer(({ body }) => (refused.includes(JSON.parse(body).n) ? 422 : 200));
  const input = ['1', '2', '3', '#4'].map((text) => ({ text, passes: 0 }));
  const user = project({ 'p.yaml': pipeline('double(text)'), 'in.jsonl': `${jsonLines(input)}{oops\n` });
  const data = ['--data', user.path('weir-data')];
  expect((await user.weir('run', 'p.yaml', '--set', `url=${hook.url}`)).code).toBe(1);
  expect(await rows('dead-letters', ...data)).toMatchObject([
    { pipeline: 'p', stage: 'a/http', letters: 2, reason: expect.stringMatching(/answered 422/) },
    { stage: 'a/jsonl', letters: 1, reason: expect.stringMatching(/^in.jsonl:5: /) },
    { stage: 'a/map-2', letters: 1 },
  ]);

  refused = [3];
  user.write('p.yaml', pipeline('double(text.substring(size(text) - 1))'));
  // From another folder. A hook's URL may be its password, so it was not saved.
  const url = ['--set', `url=${hook.url}`];
  const first = await weir('dead-letters', 'retry', ...url, ...data);
  expect(first).toMatchObject({
    code: 1,
    err: expect.stringContaining('3 of 4 letters fed back, 1 failed again, 2 left'),
  });
  expect(
    hook
      .accepted()
      .map(({ n }) => n)
      .sort(),
  ).toEqual([1, 2, 4]);
  expect(read(user, 'out.jsonl')).toMatchObject([1, 2, 3, 4].map((n) => ({ n, passes: 1 })));

  refused = [];
  const mended = read(user, LETTERS).map((each) => (each.input ? { ...each, input: '{"text":"5","passes":0}' } : each));
  user.write(LETTERS, `\ufeff${jsonLines(mended).replaceAll('\n', '\r\n\r\n')}`);
  expect((await user.weir('dead-letters', 'retry', 'p', ...url)).code).toBe(0);
  expect(
    hook
      .accepted()
      .map(({ n }) => n)
      .sort(),
  ).toEqual([1, 2, 3, 4, 5]);
  expect(existsSync(user.path(LETTERS))).toBe(false);
});

it('loses and doubles no letter when a retry is killed or fails', async () => {
  const hook = await webServer(() => 503);
  const letters = [1, 2].map((n) => letter('a/http', { event: { n } }));
  const user = project({ 'p.yaml': pipeline('1'), [LETTERS]: jsonLines(letters) });
  const retry = () => start(['dead-letters', 'retry', 'p.yaml', '--set', `url=${hook.url}`], { cwd: user.folder });
  const killed = retry();
  await vi.waitUntil(() => hook.requests.length > 0, 60_000);
  await killed.stop('SIGKILL');
  expect((await user.weir('dead-letters', 'p')).out).toMatch(/^p +a\/http +2 +2026-01-01 00:00:00 +it failed$/m);

  hook.answer = () => 401;
  expect(await retry().ended).toMatchObject({ code: 1, err: expect.stringContaining('401') });
  expect(read(user, LETTERS)).toEqual(letters);
});

it('stores a torrent so that search finds it, and keeps what cannot be fed back', async () => {
  const stays = [
    letter('gone/map', { event: toJson(sighting(1)) }),
    letter('lines/jsonl', { input: 'missing.jsonl' }),
    letter('torrents/clickhouse', { input: 'the torrent abc', cut_from: 1e8 }),
    { note: 'no letter' },
  ];
  const event = toJson(torrent(1, { name: 'Harbour Lights', search: { of: 'an earlier release' } }));
  const path = 'weir-data/dead-letters/jsonl.jsonl';
  const user = project({ [path]: jsonLines([letter('torrents/clickhouse', { event }), ...stays]) });
  const { code, err } = await user.weir('dead-letters', 'retry', '--set', 'paths=unused');
  expect(code).toBe(1);
  for (const why of ['no such stage', 'holds no event', 'too large', 'not a dead letter']) expect(err).toContain(why);
  expect(read(user, path)).toEqual(stays);
  expect(await rows('search', 'harbour', '--data', user.path('weir-data'))).toMatchObject([{ name: 'Harbour Lights' }]);
});

it("feeds nothing into a window, and keeps to the dht source's network", async () => {
  const plan = await load(`streams:
  a: { source: { dht: { bootstrap: '127.0.0.1:1' } }, operators: [{ dedupe: { by: id } }] }
  b: { from: a, operators: [{ aggregate: { every: 1m, count: n } }], sinks: [jsonl] }
  c: { from: a, operators: [resolve], sinks: [jsonl] }`);
  const retried = retryPlan(plan, new Set(['a/dedupe', 'b/jsonl', 'c/resolve']), ({ stage }) => ({ id: stage }));
  expect([...retried.obstacles]).toEqual([['a/dedupe', expect.stringContaining('aggregate')]]);
  const steps = retried.plan.streams.flatMap(({ operators, sinks }) => [...operators, ...sinks]);
  expect(steps.map(({ id }) => id)).toEqual(['b/jsonl', 'c/resolve', 'c/jsonl']);
  expect(steps[1].options.bootstrap).toEqual(['127.0.0.1:1']);
});

it('groups reasons that differ only in places and values', () => {
  const reasons = new Reasons();
  for (const reason of [
    'a.jsonl:1: size: expected a number, not "x"',
    'dir/b.jsonl:22: size: expected a number, not "y z"',
    'a.jsonl:3: name: expected a number, not "x"',
    `links.txt:4: ${'ab'.repeat(20)}: no peers after 30 s`,
    `links.txt:5: ${'c1'.repeat(20)}: no peers after 30 s`,
    'http://h answered 400',
    'http://h answered 422',
  ])
    reasons.add('s', reason);
  expect(reasons.list().map(({ letters, reason }) => `${letters} ${reason}`)).toEqual([
    '2 …: size: expected a number, not …',
    '2 …: …: no peers after 30 s',
    '1 a.jsonl:3: name: expected a number, not "x"',
    '1 http://h answered 400',
    '1 http://h answered 422',
  ]);
});

it('tells a wrong folder or name from having no letters', async () => {
  const user = project({ [LETTERS]: jsonLines([letter('a/map', { reason: '\u001b[2J' })]) });
  expect((await user.weir('dead-letters')).out).toContain('\\u001b[2J');
  expect(await user.weir('dead-letters', '--data', 'typo')).toMatchObject({ code: 1, out: '' });
  expect(await user.weir('dead-letters', 'pp')).toMatchObject({ code: 1, err: expect.stringMatching(/mean "p"/) });
});
