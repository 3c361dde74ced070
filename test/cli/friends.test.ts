import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { expectedUsers, generateGraph, serveGraph, serveUntidy, summary } from '../support/friend-site.js';
import { atEnd, scratch } from '../support/scratch.js';
import { root, rows, set, sql, start, weir } from '../support/weir.js';

const crawlArguments = (data, options) => ['run', 'friends', '--data', data, ...set(options)];
const tables = (data) =>
  sql(
    data,
    `SELECT toJSONString(tuple(*)) AS row FROM users UNION ALL SELECT toJSONString(tuple(*)) FROM friendships`,
  ).then((found) => found.map(({ row }) => row).sort());

it('resumes after kill -9 and Ctrl-C, and its recording replays to the same tables', async () => {
  const graph = generateGraph(600);
  const site = await serveUntidy(graph);
  const [data, record] = [scratch(), join(scratch(), 'site.warc.gz')];
  const args = [...crawlArguments(data, { ...site.options, concurrency: 4 }), '--record', record];
  for (const [requests, signal, code] of [
    [150, 'SIGKILL', 'SIGKILL'],
    [350, 'SIGINT', 0],
  ]) {
    const run = start([...args, '--set', 'delay=5ms']);
    await expect.poll(() => site.requests.length, { interval: 10 }).toBeGreaterThan(requests);
    expect((await run.stop(signal)).code).toBe(code);
  }
  expect((await weir(...args)).code).toBe(0);
  expect(summary(await sql(data, 'SELECT * FROM users'))).toEqual(expectedUsers(graph, 'member0'));

  const interrupted = site.requests.splice(0).length;
  await weir(...crawlArguments(scratch(), { ...site.options, concurrency: 16 }));
  // Each stop can cost robots.txt, and a redirect and a page for each of four users. The site's 429s and 503s come once.
  expect(interrupted - site.requests.length).toBeLessThanOrEqual(2 * 9 + 8);

  site.close();
  const replayed = scratch();
  expect((await weir(...crawlArguments(replayed, { ...site.options, warc: record }))).code).toBe(0);
  expect(await tables(replayed)).toEqual(await tables(data));
});

it('leaves the views right after a correction, a mistake and another root', async () => {
  const graph = { a: ['b', 'c'], b: (_, send) => send(500), c: ['d'], d: ['E'], e: ['f'], f: ['e'] };
  const site = await serveGraph(graph);
  const data = scratch();
  const crawl = async (change) =>
    (await weir(...crawlArguments(data, { ...site.options, retries: 0, ...change }))).code;
  const stored = async () => {
    const [row] = await sql(
      data,
      `SELECT (SELECT groupArraySorted(9)(arrayStringConcat(path)) FROM users) AS paths,
      (SELECT groupArraySorted(9)(user || friend) FROM friendships) AS links`,
    );
    return `${row.paths.join(' ')} | ${row.links.join(' ')}`;
  };
  expect([await crawl(), await stored()]).toEqual([1, 'a ab ac acd acdE acdEf | Ef ab ac cd dE fE']);
  graph.b = ['e'];
  expect([await crawl(), await crawl({ friend: '.typo' })]).toEqual([0, 1]);
  expect(await stored()).toBe('a ab abe abef ac acd | ab ac be cd de ef fe');
  expect([await crawl({ root: 'f' }), await stored()]).toEqual([0, 'a ab ac acd f fe | ab ac be cd de ef fe']);

  const paths = async (...args) => (await rows('path', ...args, '--data', data)).map(({ path }) => path.join(''));
  expect([await paths('e'), await paths('e', '--root', 'A')]).toEqual([['fe'], ['abe']]);
  expect(await weir('path', 'e', '--root', 'b', '--data', data)).toMatchObject({
    code: 1,
    err: 'weir: no crawl has started from "b"; "weir roots" lists those that did\n',
  });
  expect((await weir('path', 'f', 'd', '--both-ways', '--data', data)).out).toContain('f → e ← d');
  expect(await rows('roots', '--data', data)).toMatchObject([
    { root: 'a', users: 6, deepest_level: 3, unread: 0 },
    { root: 'f', users: 2, deepest_level: 1, unread: 0 },
  ]);
  expect([(await weir('roots', '--remove', 'a', '--data', data)).code, await stored()]).toEqual([0, 'f fe | ef fe']);
});

describe('the recipe in the docs', () => {
  const page = readFileSync(join(root, 'docs/friends.md'), 'utf8');
  const data = scratch();
  beforeAll(async () => {
    const site = spawn(process.execPath, [join(root, 'examples/friend-site.mjs'), '0']);
    atEnd(() => site.kill());
    const { host } = new URL(String((await once(site.stdout, 'data'))[0]));
    const recipe = /^weir run friends [^]*?[^\\]$/m.exec(page)[0].replace('127.0.0.1:8300', host);
    const options = [...recipe.matchAll(/--set (\w+)='?(.*?)'?(?= --set| \\|$)/gm)].map(([, name, value]) => [
      name,
      value,
    ]);
    await weir(...crawlArguments(data, { ...Object.fromEntries(options), site: '127.0.0.1:8300' }));
  });

  it('prints what the docs show', async () => {
    const { out, err } = await weir('path', 'wolf', '--all', '--data', data);
    expect(out).toContain('Otter → Owl → Crane → Wolf');
    expect(page).toContain(err + out);
  });

  it('gives the row of a user in any letter case', async () => {
    expect(await rows('path', ' ЁЖИК ', '--data', data)).toEqual([
      { site: '127.0.0.1:8300', name: 'Ёжик', level: 2, path: ['Otter', 'Lynx', 'Ёжик'], status: 'fetched' },
    ]);
  });

  it('counts all chains, and lists as many as asked for', async () => {
    const { out, err } = await weir('path', 'wolf', '--all', '--limit', '1', '--format', 'jsonl', '--data', data);
    expect(JSON.parse(out)).toMatchObject({ path: ['Otter', 'Badger', 'Fox', 'Wolf'], chains: 4 });
    expect(err).toContain('4 shortest chains to Wolf on 127.0.0.1:8300; these are the first 1');
  });

  it('answers a stranger with similar names', async () => {
    expect(await weir('path', 'badjer', '--data', data)).toEqual({
      code: 1,
      out: '',
      err: 'No chain of friends leads to "badjer" on 127.0.0.1:8300.\nSimilar names: Badger\n',
    });
  });

  it('exports an edge list', async () => {
    const query = /^weir sql '(.*Source.*)' --format csv/m.exec(readFileSync(join(root, 'docs/graph.md'), 'utf8'))[1];
    const lines = (await weir('sql', query, '--format', 'csv', '--data', data)).out.trim().split('\n');
    expect([lines[0], lines.length, lines.includes('Lynx,Ёжик')]).toEqual(['Source,Target', 26, true]);
  });
});
