import { hash } from 'node:crypto';
import { beforeAll, expect, it } from 'vitest';
import { selectRows } from '../../../store/connection/connection.js';
import { crawl, skippingClock } from '../../support/crawl.js';
import { serve } from '../../support/friend-site.js';
import { scratch } from '../../support/scratch.js';
import { testStore } from '../../support/stored.js';

const [USERS, PAGE, MOST_RUNS] = [24, 2, 30];
const ROOTS = ['u0', 'U0'];

let store;
beforeAll(async () => void (store = await testStore()));

/** Numbers from 0 up to `below`. */
const seeded = (seed) => (below) => Math.floor(((seed = (seed * 48271) % 2147483647) / 2147483647) * below);
const nameOf = (id) => `${id % 2 ? 'U' : 'u'}${id >> 1}`;

function search(graph, root) {
  const paths = new Map([[root, [root]]]);
  for (const [name, path] of paths) {
    for (const friend of graph[name]) if (!paths.has(friend)) paths.set(friend, [...path, friend]);
  }
  return paths;
}

/** Fails one request in 7, in one of the ways that real sites do. Each address has its own dice, so order changes little. */
function serveFaulty(graph, seed) {
  const dice = new Map();
  let downFor = 0;
  return serve(({ url, path }, send, response) => {
    if (!dice.has(path)) dice.set(path, seeded(1 + hash('sha1', seed + path, 'buffer').readUIntBE(0, 3)));
    const random = dice.get(path);
    const list = graph[url.pathname.slice(1)];
    if (!list) return send(404);
    const [from = 0, empties = 0] = (url.searchParams.get('at') ?? '0').split('-').map(Number);
    const page = (friends, more) => send(200, JSON.stringify({ friends, more, total: list.length }));
    const faults = [
      () => send(500),
      () => response.destroy(),
      () => send(429, '', { 'retry-after': '1' }),
      () => send(200, '{"friends":["u'),
      () => (from > 0 ? send(403) : send(502)),
      () => ((downFor = 5), send(503)),
      () => page([], `${from}-4`),
      () => (list.length > 4 && from <= PAGE ? page([], null) : send(504)),
    ];
    if (downFor-- > 0) return send(503);
    if (empties > 1) return page([], `${from}-${empties - 1}`);
    if (random(7) === 0) return faults[random(faults.length)]();
    page(list.slice(from, from + PAGE), from + PAGE < list.length ? String(from + PAGE) : null);
  });
}

it.each([1, 2, 3])(
  'repeated runs end in a plain search, with no change that did not happen (seed %i)',
  async (seed) => {
    const random = seeded(seed * 7919);
    const listOf = (length) => [...new Set(Array.from({ length }, () => nameOf(random(USERS))))];
    const graph = Object.fromEntries(
      Array.from({ length: USERS }, (_, id) => [nameOf(id), listOf(id < 2 ? 3 : random(6))]),
    );
    const [site, data, clock] = [`site${seed}`, scratch(), skippingClock()];
    const server = await serveFaulty(graph, seed);
    const options = {
      ...{ url: `${server.origin}/{user}`, site, format: 'json', friend: '$.friends[*]', next: '$.more', cursor: 'at' },
      ...{ fields: { total: '$.total' }, count_field: 'total', refetch: ['failed', 'partial'] },
      ...{ delay: '1s', timeout: '30d', retries: 0, max_age: '100d', concurrency: seed },
    };
    const shown = async (text, view) => {
      const sql = `SELECT ${text} AS line FROM ${view} WHERE site = {site:String}`;
      return (await selectRows(store.connection, { sql, params: { site } })).map(({ line }) => line).sort();
    };

    const randomStop = seeded(seed * 104729);
    let faultyRuns = 0;
    /** Some runs are stopped halfway. */
    async function crawlUntilWhole(root) {
      for (let runs = 0; runs < MOST_RUNS; runs++, faultyRuns++) {
        const stopAt = randomStop(4) === 0 ? randomStop(USERS) : -1;
        const stop = (event, run) => event.lists_read === stopAt && run.stop();
        const { events, users, error } = await crawl({ ...options, root }, { data, clock }, stop);
        await store.add(events);
        await new Promise((later) => clock.after(1000, later));
        if (!error && stopAt < 0 && users.every(({ status }) => status === 'fetched')) return;
      }
      expect.unreachable(`${MOST_RUNS} runs left lists unread`);
    }

    async function expectPlainSearch() {
      for (const root of ROOTS) await crawlUntilWhole(root);
      const paths = ROOTS.flatMap((root) => [...search(graph, root).values()]);
      const lineOf = (path) => `${path.length - 1} ${path.join('>')}`;
      const LINE = "concat(level, ' ', arrayStringConcat(path, '>'))";
      expect(await shown(LINE, 'user_levels')).toEqual(paths.map(lineOf).sort());
      const farthestFirst = paths.toSorted((a, b) => b.length - a.length || (a[0] < b[0] ? 1 : -1));
      const nearest = new Map(farthestFirst.map((path) => [path.at(-1), path]));
      expect(await shown(`concat(${LINE}, ' ', status)`, 'users')).toEqual(
        [...nearest.values()].map((path) => `${lineOf(path)} fetched`).sort(),
      );
      const links = [...nearest.keys()].flatMap((user) => graph[user].map((friend, at) => `${user} ${at} ${friend}`));
      expect(await shown("concat(user, ' ', position, ' ', friend)", 'friendships')).toEqual(links.sort());
      return nearest;
    }

    const CHANGE = "concat(user, ' ', change, ' ', friend)";
    const before = await expectPlainSearch();
    expect(await shown(CHANGE, 'friendship_changes')).toEqual([]);

    const happened = [];
    for (const user of listOf(6)) {
      const [old, fresh] = [graph[user], [...new Set([...graph[user].slice(1), ...listOf(1)])]];
      graph[user] = fresh;
      for (const friend of old) if (!fresh.includes(friend)) happened.push([user, 'removed', friend]);
      for (const friend of fresh) if (!old.includes(friend)) happened.push([user, 'added', friend]);
    }
    await new Promise((later) => clock.after(29 * 86_400_000, later));
    options.max_age = '28d';
    const after = await expectPlainSearch();
    const visible = happened.filter(([user]) => before.has(user) && after.has(user));
    expect(await shown(CHANGE, 'friendship_changes')).toEqual(visible.map((change) => change.join(' ')).sort());
    expect([faultyRuns > 2, visible.length > 0]).toEqual([true, true]);
  },
);
