import { execFileSync, spawnSync } from 'node:child_process';
import { beforeAll, expect, it } from 'vitest';
import { selectRows } from '../../store/connection/connection.js';
import { chainsBetween, mutualFriends } from '../../store/graph/between.js';
import { exportGraph } from '../../store/graph/export.js';
import { lookUp } from '../../store/graph/users.js';
import { eventsOf, generateGraph } from '../support/friend-site.js';
import { describeWith } from '../support/needs.js';
import { reportRows } from '../support/reports.js';
import { testStore } from '../support/stored.js';

const NASTY = `<a href="x">&amp;'\u0007\n`;
const graph = Object.fromEntries(
  Object.entries(generateGraph(120)).map(([name, list]) => [name, list.map((one) => one.toLowerCase())]),
);
const events = eventsOf('big', graph, 'member0');
const names = [...new Set(events.flatMap(({ name }) => name ?? []))];
const edges = events.flatMap(({ user, friend }) => (friend ? [[user, friend]] : []));
const small = { a: ['b', 'c', NASTY], b: ['a', 'c'], c: ['2'], 2: ['c', 'u'] };

let connection, reportsWhenEmpty;
const report = (name) => reportRows(connection, name);
const user = async (name, site) => (await lookUp(connection, name, site)).users[0];

beforeAll(async () => {
  const store = await testStore();
  ({ connection } = store);
  reportsWhenEmpty = [await report('pagerank'), await report('components')];
  const described = (event) => ({
    ...event,
    url: `https://www.small.test/u/${event.name}`,
    fields: { level: 'expert', [NASTY]: NASTY, name: event.name === 'b' ? 'Bo Berg' : 'Twin' },
  });
  await store.add([...events, ...eventsOf('small.test', small, 'a').map(described)]);
});

/** All shortest walks, by brute force. */
function walksBetween(from, to, onward) {
  const seen = new Set([from]);
  for (let walks = [[from]]; walks.length > 0;) {
    if (seen.has(to)) return walks.filter((walk) => walk.at(-1) === to);
    walks = walks.flatMap((walk) => onward(walk.at(-1)).flatMap((next) => (seen.has(next) ? [] : [[...walk, next]])));
    for (const walk of walks) seen.add(walk.at(-1));
  }
  return [];
}

it.each([false, true])(
  'chains between two users are those of an exhaustive search (both ways: %s)',
  async (bothWays) => {
    const listersOf = (name) => edges.flatMap(([from, to]) => (to === name ? from : []));
    const onward = (name) => [...new Set([...(graph[name] ?? []), ...(bothWays ? listersOf(name) : [])])];
    const counts = new Set();
    for (const [from, to] of [
      [3, 3],
      [1, 0],
      [7, 60],
      [50, 9],
      [0, names.findIndex((name) => walksBetween(names[0], name, onward).length > 1)],
      [names.indexOf('gone1'), 2],
    ].map((pair) => pair.map((at) => names[at]))) {
      const expected = walksBetween(from, to, onward);
      const question = { from: await user(from, 'big'), to: await user(to, 'big'), bothWays, limit: 1000 };
      const { count = 0n, chains = [] } = (await chainsBetween(connection, question)) ?? {};
      const inOrder = (walks) => (bothWays ? walks.toSorted() : walks);
      expect([Number(count), inOrder(chains)]).toEqual([expected.length, inOrder(expected)]);
      counts.add(Math.min(expected.length, 2));
    }
    expect([...counts].sort()).toEqual(bothWays ? [1, 2] : [0, 1, 2]);
  },
);

it('finds mutual friends', async () => {
  const statement = mutualFriends(await user('a'), await user('b'));
  expect((await selectRows(connection, statement)).map(({ name }) => name)).toEqual(['c']);
});

it.each([
  ['https://www.small.test/u/b', 'b'],
  ['small.test/u/B/friends?page=2', 'b'],
  ['http://m.small.test/u/u/', 'u'],
  ['https://www.small.test/u/nobody?page=2', undefined],
  ['https://other.test/u/b', undefined],
  ['bo berg', 'b'],
  ['Twin', undefined],
])('takes %s for %s', async (typed, name) => {
  expect((await user(typed))?.name).toBe(name);
});

it('reports components, and nothing on an empty store', async () => {
  const rows = (await report('components')).filter(({ site }) => site === 'small.test');
  expect(rows.map(({ users, components_of_site }) => `${users} of ${components_of_site}`)).toEqual(
    [2, 2, 1, 1].map((users) => `${users} of 4`),
  );
  expect(reportsWhenEmpty).toEqual([[], []]);
});

const hasNetworkx = spawnSync('/usr/bin/python3', ['-c', 'import networkx']).status === 0;

describeWith(hasNetworkx, 'apt install python3-networkx')('networkx', () => {
  async function ask(request, expression) {
    let input = '';
    for await (const piece of exportGraph(connection, request)) input += piece;
    const script = `import json, sys, networkx as nx
from networkx.algorithms.link_analysis.pagerank_alg import _pagerank_python as pagerank
g = nx.read_${request.format}(sys.stdin.buffer)
print(json.dumps(${expression}))`;
    return JSON.parse(execFileSync('/usr/bin/python3', ['-c', script], { input }));
  }

  it.each(['gexf', 'graphml'])('reads %s of two sites, with the fields', async (format) => {
    const shown = NASTY.replace('\u0007', '␇');
    const found = await ask(
      { format },
      '[dict(g.nodes(data=True)), g.size(), g.edges["small.test/a", "small.test/c"]]',
    );
    expect([Object.keys(found[0]).length, found[1], found[2].position]).toEqual([
      names.length + 6,
      edges.length + 8,
      1,
    ]);
    expect(found[0][`small.test/${shown}`]).toEqual({
      ...{
        label: shown,
        site: 'small.test',
        level: 1,
        root: 'a',
        status: 'fetched',
        url: `https://www.small.test/u/${shown}`,
      },
      ...{ field_level: 'expert', name: 'Twin', [shown]: shown },
    });
  });

  it('agrees on PageRank and components', async () => {
    const [ranks, sizes] = await ask(
      { format: 'graphml', site: 'big' },
      '[pagerank(g, tol=1e-12, max_iter=999), sorted(map(len, nx.strongly_connected_components(g)), reverse=True)]',
    );
    const ofSite = async (name) => (await report(name)).filter(({ site }) => site === 'big');
    const highest = Object.entries(ranks).sort(([, a], [, b]) => b - a);
    expect((await ofSite('pagerank')).map(({ user, pagerank }) => [user, pagerank])).toEqual(
      highest.slice(0, 15).map(([name, rank]) => [name, expect.closeTo(rank, 5)]),
    );
    const components = await ofSite('components');
    expect(components.map(({ users }) => users)).toEqual(sizes.slice(0, 15));
    expect(components[0].components_of_site).toBe(sizes.length);
  });
});
