import fc from 'fast-check';
import { beforeAll, describe, expect, it } from 'vitest';
import { selectRows } from '../../store/connection/connection.js';
import { shortestChains } from '../../store/graph/chains.js';
import { lookUp, similarUsers } from '../../store/graph/users.js';
import { openStore } from '../../store/open.js';
import { storeFriends } from '../../sinks/clickhouse/tables/friends.js';
import { T0 } from '../support/events.js';
import { eventsOf, generateGraph } from '../support/friend-site.js';
import { atEnd, scratch } from '../support/scratch.js';

let connection;
beforeAll(async () => {
  connection = await openStore({ data: scratch() });
  atEnd(() => connection.close());
});

const store = (events) =>
  storeFriends(
    connection,
    events.filter(({ type }) => type === 'user'),
    events.filter(({ type }) => type === 'friendship'),
  );

it("shows each site's latest crawl, whatever the order, the batches and the repeats", async () => {
  for (let seed = 0; seed < 5; seed++) {
    const site = `order${seed}`;
    const events = [
      ...eventsOf(site, { a: ['b', 'old'], b: ['a'] }, 'a'),
      ...eventsOf(site, { B: ['a'], a: ['c'] }, 'B', { crawl: 'two', time: T0 + 9 }),
    ];
    const twice = [...events, ...events];
    const [shuffled] = fc.sample(fc.shuffledSubarray(twice, { minLength: twice.length }), { seed, numRuns: 1 });
    while (shuffled.length > 0) await store(shuffled.splice(0, 8 + seed));
    const sql = `SELECT concat(arrayStringConcat(path), ' ', status) AS row FROM users WHERE site = '${site}'
      UNION ALL SELECT concat(user, '>', friend) FROM friendships WHERE site = '${site}'`;
    const found = (await selectRows(connection, { sql })).map(({ row }) => row);
    expect(found.sort()).toEqual(['B fetched', 'B>a', 'Ba fetched', 'Bac fetched', 'a>c']);
  }
});

it('finds a name on each site by the rule of that site', async () => {
  await store(eventsOf('loose', { r: ['Zed'] }, 'r'));
  await store(eventsOf('strict', { r: ['zed', 'ZED', "it's \\ {x}"] }, 'r', { case_sensitive: true }));
  const names = async (...args) => (await lookUp(connection, ...args)).users.map(({ site, name }) => `${site} ${name}`);
  expect(await names('ZED')).toEqual(['loose Zed', 'strict ZED']);
  expect(await names('zEd')).toEqual(['loose Zed']);
  expect(await names('zed', 'strict')).toEqual(['strict zed']);
  expect(await names("it's \\ {x}")).toEqual(["strict it's \\ {x}"]);
  expect((await similarUsers(connection, 'Zeed', 'strict')).map(({ name }) => name)).toEqual(['ZED', 'zed']);
});

describe('shortest chains', () => {
  const chainsTo = async (name, site, limit) =>
    shortestChains(connection, (await lookUp(connection, name, site)).users[0], limit);

  it('are those of an exhaustive search, in page order', async () => {
    const graph = Object.fromEntries(
      Object.entries(generateGraph(200)).map(([name, list]) => [name, list.map((one) => one.toLowerCase())]),
    );
    const events = eventsOf('random', graph, 'member0');
    await store(events);
    let longest = 0;
    for (const { name, level, path } of events
      .filter(({ status }) => status === 'fetched')
      .filter((_, n) => n % 25 === 0)) {
      let walks = [['member0']];
      for (let step = 0; step < level; step++)
        walks = walks.flatMap((walk) => (graph[walk.at(-1)] ?? []).map((next) => [...walk, next]));
      const expected = walks.filter((walk) => walk.at(-1) === name);
      const { count, chains } = await chainsTo(name, 'random', 1000);
      expect([count, chains, chains[0]]).toEqual([BigInt(expected.length), expected, path]);
      longest = Math.max(longest, chains.length);
    }
    expect(longest).toBeGreaterThan(1);
  });

  it('are counted exactly where there are too many to list', async () => {
    const layer = (level) =>
      level > 12 ? ['end'] : Array.from({ length: level === 3 ? 301 : 21 }, (_, n) => `${level}-${n}`);
    const graph = { start: layer(1) };
    for (let level = 1; level <= 12; level++) for (const name of layer(level)) graph[name] = layer(level + 1);
    await store(eventsOf('layers', graph, 'start'));
    const { count, chains } = await chainsTo('end', 'layers', 3);
    expect([count, chains.map((chain) => chain.at(-2))]).toEqual([21n ** 11n * 301n, ['12-0', '12-1', '12-2']]);
  });

  it('fall back on the stored path while friendships are still on their way', async () => {
    await store(eventsOf('early', { a: ['b'], b: ['c'] }, 'a').filter(({ user }) => user !== 'a'));
    expect(await chainsTo('c', 'early', 5)).toMatchObject({ count: 1n, chains: [['a', 'b', 'c']] });
  });
});
