import { appendFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { crawl } from '../../support/crawl.js';
import { profile, serveGraph } from '../../support/friend-site.js';
import { scratch } from '../../support/scratch.js';

/** A site, and a way to crawl it again and again from one data folder. `asked` is what that run requested. */
async function crawlerOf(graph) {
  const site = await serveGraph(graph);
  const data = scratch();
  const again = async (options = {}, onEvent = undefined) => {
    const result = await crawl({ ...site.options, retries: 0, ...options }, { data }, onEvent);
    const asked = site.requests.splice(0).flatMap(({ path }) => (path === '/robots.txt' ? [] : path.slice(3)));
    return { ...result, asked, id: result.events[0]?.crawl };
  };
  const savedFile = () =>
    join(
      data,
      'friends',
      readdirSync(join(data, 'friends')).find((name) => name.endsWith('.jsonl')),
    );
  return { site, data, again, savedFile };
}

const broken = (_, send) => send(500);

it('gives the whole graph again without a request, and puts nobody back in the queue', async () => {
  const { again } = await crawlerOf({ a: ['b', 'gone'], b: ['a'] });
  const [first, second] = [await again(), await again()];
  expect([second.lines, second.asked, second.id]).toEqual([first.lines, [], first.id]);
  expect(second.events.filter(({ status }) => status === 'queued')).toEqual([]);
});

it('tells of its end through the root too, once there is a crawl to replace, since a filter may drop the last user', async () => {
  const { again } = await crawlerOf({ a: ['b'], b: ['c'], c: [] });
  const endsOf = ({ events }) => events.filter(({ whole }) => whole).map(({ name, user }) => name ?? `${user}>`);
  expect(endsOf(await again())).toEqual(['c']);
  expect(endsOf(await again({ friend: '#friends li' }))).toEqual(['c', 'a', 'a>']);
});

it('goes on in the middle of a long list', async () => {
  let stop;
  const b = ({ url }, send) => {
    const page = Number(url.searchParams.get('page') ?? 1);
    if (page === 3 && stop) return stop();
    send(200, profile([`f${page}`], page < 3 ? `?page=${page + 1}` : ''));
  };
  const { again } = await crawlerOf({ a: ['b'], b });
  const first = await again({ max_level: 2 }, (_, run) => (stop = () => run.stop()));
  expect([first.error, first.statuses.b]).toEqual([undefined, 'queued']);
  stop = undefined;
  const second = await again({ max_level: 2 });
  expect([second.asked, Object.keys(second.statuses).sort()]).toEqual([['b?page=3'], ['a', 'b', 'f1', 'f2', 'f3']]);
});

it('retries the failed alone, and corrects the levels behind them', async () => {
  const graph = { a: ['b', 'c'], b: broken, c: ['d'], d: ['e'], e: ['f'], f: [] };
  const { again } = await crawlerOf(graph);
  expect((await again()).lines).toContain('4 a>c>d>e>f fetched');
  graph.b = ['e'];
  const second = await again();
  expect([second.asked, second.lines.at(-1)]).toEqual([['b'], '3 a>b>e>f fetched']);
});

it('fetches other statuses again when told to', async () => {
  const { again } = await crawlerOf({ a: ['b', 'c'], b: (_, send) => send(403) });
  await again();
  expect((await again({ refetch: ['forbidden'] })).asked).toEqual(['b']);
});

it('reuses pages for another root, but not for other selectors or past max_age', async () => {
  const { again, savedFile } = await crawlerOf({ a: ['b'], b: ['a'] });
  const runs = [await again(), await again({ root: 'b' }), await again({ max_age: 0 }), await again()];
  expect(readFileSync(savedFile(), 'utf8').trim().split('\n')).toHaveLength(3);
  runs.push(await again({ friend: 'li a' }));
  expect(runs.map(({ asked }) => asked.join(''))).toEqual(['ab', '', 'ab', '', 'ab']);
  expect(runs.map(({ id }) => runs.findIndex((run) => run.id === id))).toEqual([0, 1, 2, 2, 4]);
});

it('asks for a root again that could not start a crawl', async () => {
  const graph = {};
  const { again } = await crawlerOf(graph);
  await again();
  graph.a = ['b'];
  expect((await again()).asked).toEqual(['a', 'b']);
});

it('survives half a line and a damaged line in its saved pages', async () => {
  const { again, savedFile } = await crawlerOf({ a: ['b', 'c'], b: [], c: [] });
  await again({ max_level: 1 });
  appendFileSync(savedFile(), '{"user":"b","num');
  expect((await again()).asked).toEqual(['b', 'c']);
  writeFileSync(savedFile(), readFileSync(savedFile(), 'utf8').replace('{"user":"b"', '\0\0'));
  expect(await again()).toMatchObject({ asked: ['b'], log: expect.stringContaining('had 1 damaged lines') });
  expect((await again()).asked).toEqual([]);
});

it('stops when only a few pages of the site work, and gets further on each run', async () => {
  const names = Array.from({ length: 70 }, (_, n) => `u${n}`);
  const { again } = await crawlerOf({ a: names, ...Object.fromEntries(names.map((name) => [name, broken])) });
  const tried = ({ asked }) => asked.filter((name) => name !== 'a').length;
  const first = await again();
  expect([tried(first), first.error.message]).toEqual([50, expect.stringContaining('50 users in a row failed')]);
  const second = await again();
  expect([tried(second), second.error]).toEqual([70, undefined]);
});

it('saves nothing in a dry run', async () => {
  const { site, data } = await crawlerOf({ a: ['b'] });
  expect((await crawl(site.options, { data, dry: true })).users).toHaveLength(2);
  expect(readdirSync(data)).toEqual([]);
});
