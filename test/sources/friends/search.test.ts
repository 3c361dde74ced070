import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { friends } from '../../../sources/friends.js';
import { inOrder } from '../../../sources/friends/in-order.js';
import { crawl, timeless } from '../../support/crawl.js';
import {
  expectedUsers,
  generateGraph,
  profile,
  SELECTORS,
  serve,
  serveGraph,
  serveUntidy,
} from '../../support/friend-site.js';

describe('the search', () => {
  it('gives the events of a one-at-a-time search at any concurrency', async () => {
    const graph = generateGraph(250);
    const site = await serveUntidy(graph);
    const parallel = await crawl({ ...site.options, concurrency: 32 });
    const serial = await crawl(site.options);
    expect(parallel.lines).toEqual(expectedUsers(graph, 'member0'));
    expect(new Set(Object.values(parallel.statuses))).toEqual(new Set(['fetched', 'missing', 'forbidden']));
    expect(timeless(parallel.events)).toEqual(timeless(serial.events));
    expect(site.requests.filter(({ path }) => /hidden/i.test(path))).toEqual([]);
  });

  it('keeps the first spelling of a name, and lists a friend once', async () => {
    const site = await serveGraph({ a: ['Bo', 'c', 'BO'], bo: ['A', 'C'], c: ['bo'] });
    const { events } = await crawl(site.options);
    const links = events.filter(({ type }) => type === 'friendship');
    expect(links.map(({ user, friend, position }) => `${user} ${friend} ${position}`)).toEqual([
      'a Bo 0',
      'a c 1',
      'Bo a 0',
      'Bo c 1',
      'c Bo 0',
    ]);
  });

  it('tells letter cases apart when asked to', async () => {
    const site = await serveGraph({ a: ['Bo', 'bo'], bo: [] });
    expect(Object.keys((await crawl({ ...site.options, case_sensitive: true })).statuses)).toEqual(['a', 'Bo', 'bo']);
  });

  it('finds the users at max_level without fetching them', async () => {
    const site = await serveGraph({ a: ['b'], b: ['c'], c: ['d'] });
    expect((await crawl({ ...site.options, max_level: 2 })).statuses).toEqual({
      a: 'fetched',
      b: 'fetched',
      c: 'queued',
    });
    expect(site.requests.map(({ path }) => path)).toEqual(['/robots.txt', '/u/a', '/u/b']);
    expect((await crawl({ ...site.options, max_level: 0 })).lines).toEqual(['0 a queued']);
  });

  it('crawls a subdomain for each user, with names from the links', async () => {
    const graph = { ann: ['bob', 'ёж'], bob: [], 'xn--f1a7c': ['cy'], cy: [] };
    const site = await serve(({ url }, send) => {
      const list = url.pathname === '/friends' && graph[url.hostname.split('.')[0]];
      const links = (list || []).map((name) => `<a href="//${name}.site.localhost:${url.port}/">A real name</a>`);
      send(list ? 200 : 404, `<p>${links.join('')}<a href="/help">Help</a>`.replace('/help', '//other.localhost/'));
    });
    const url = `http://{user}.site.localhost:${site.port}/friends`;
    const { lines, users } = await crawl({ url, root: 'ann', friend: 'p a', name_from: 'url', delay: 0 });
    expect(lines).toEqual(['0 ann fetched', '1 ann>bob fetched', '1 ann>ёж fetched', '2 ann>ёж>cy fetched']);
    expect(users[0].site).toBe(`site.localhost:${site.port}`);
  });

  it('shows the level, the users done and queued, and the time left', async () => {
    const site = await serveGraph({ a: ['b', 'c', 'd', 'e'], b: ['a'], c: [], d: [], e: [] });
    let shown;
    await crawl({ ...site.options, delay: '20ms' }, {}, (event, run) => {
      if (event.name !== 'b' || event.status !== 'fetched') return;
      shown = Object.fromEntries([...run.stages[0].gauges].map(([name, read]) => [name, read()]));
    });
    expect(shown).toEqual({
      level: 1,
      users_done: 2,
      users_queued: 3,
      time_left: expect.stringMatching(/^at least \d+ s$/),
    });
  });
});

describe('a root that leads nowhere', () => {
  it.each([
    [{ page: '#nope' }, 'the "page" selector (#nope) found nothing'],
    [{ friend: '.nope' }, 'the "friend" selector (.nope) found nothing'],
    [{ name_from: 'url', link: '/x/{user}' }, 'found links with no name in their url'],
    [{ root: 'nobody' }, 'status 404'],
  ])('stops the run before any event: %o', async (change, message) => {
    const site = await serveGraph({ a: ['b'] });
    const { error, events } = await crawl({ ...site.options, ...change });
    expect(error).toMatchObject({ name: 'WeirError', message: expect.stringContaining(message) });
    expect(events).toEqual([]);
  });

  it('is not what a next selector without a match means', async () => {
    const site = await serveGraph({ a: (_, send) => send(200, profile(['b'], '?page=2')) });
    const { error, log } = await crawl({ ...site.options, next: '.nope' });
    expect([error, log]).toEqual([undefined, expect.stringContaining('the "next" selector (.nope) found no link')]);
  });
});

describe('options', () => {
  const valid = { url: 'http://localhost/{user}', root: 'a', ...SELECTORS };
  it.each([
    [{ url: 'localhost/{user}' }, /url: expected a URL that starts with http/],
    [{ url: 'http://localhost/ann' }, /url: expected \{user\}/],
    [{ url: 'http://{user}.com/' }, /url: \{user\} must be a subdomain/],
    [{ url: 'http://me:pw@localhost/{user}' }, /url: put credentials in headers/],
    [{ url: 'http://{user}.localhost/', root: 'a b' }, /root: "a b" can't stand for/],
    [{ friend: 'a[href' }, /friend: "a\[href" is not a CSS selector/],
    [{ headers: 'token' }, /headers: expected "Name: value" in line 1/],
    [{ headers: { Host: 'x' } }, /headers: Weir sets "host" itself/],
    [{ cookies: 'a=1\r\nX: secret' }, /^friends.cookies: Invalid character in header content \["cookie"\]$/],
    [{ max_page_size: '1GB' }, /max_page_size: expected 1B to 64MiB/],
  ])('refuses %o', (change, message) => {
    expect(() => friends({ ...valid, ...change })).toThrow(message);
  });
});

describe('inOrder', () => {
  it('gives results in order, within its concurrency, whatever order they end in', async () => {
    const property = fc.asyncProperty(
      fc.array(fc.nat(20)),
      fc.integer({ min: 1, max: 8 }),
      async (ticks, concurrency) => {
        let active = 0;
        const perform = async (item) => {
          expect(++active).toBeLessThanOrEqual(concurrency);
          for (let tick = 0; tick < ticks[item]; tick++) await null;
          active--;
          return item;
        };
        const taken = [];
        for await (const [, result] of inOrder({
          concurrency,
          exists: (item) => item < ticks.length,
          perform,
          weigh: () => 1,
        })) {
          taken.push(result);
        }
        expect(taken).toEqual(ticks.map((_, item) => item));
      },
    );
    await fc.assert(property, { seed: 1 });
  });

  it('runs only so far ahead of a stuck item', async () => {
    let started = 0;
    const perform = (item) => (started++, item === 0 ? new Promise(() => {}) : Promise.resolve(item));
    const results = inOrder({ concurrency: 4, exists: () => true, perform, weigh: () => 0 });
    void results[Symbol.asyncIterator]().next();
    await new Promise(setImmediate);
    expect(started).toBe(10_000);
  });
});
