import { afterEach, describe, expect, it, vi } from 'vitest';
import { crawl, skippingClock } from '../../support/crawl.js';
import { profile, SELECTORS, serve, serveGraph } from '../../support/friend-site.js';

const TIMEOUT = { timeout: '30d' };

/** Crawls, and gives each request as `seconds path`. */
async function timeline(graph, routes, options = {}) {
  const clock = skippingClock();
  const start = clock.now();
  const lines = [];
  const noting = (handle) => (request, send) => {
    lines.push(`${(clock.now() - start) / 1000} ${request.path}`);
    return typeof handle === 'function' ? handle(request, send) : send(200, profile(handle));
  };
  const all = (table) => Object.fromEntries(Object.entries(table).map(([key, handle]) => [key, noting(handle)]));
  const site = await serveGraph(all(graph), all({ '/robots.txt': (_, send) => send(404), ...routes }));
  const result = await crawl({ ...site.options, delay: undefined, ...TIMEOUT, ...options }, { clock });
  return { ...result, requests: lines, site };
}

const robots = (text) => ({ '/robots.txt': (_, send) => send(200, text) });
const replies =
  (...list) =>
  (_, send) =>
    send(...(list.shift() ?? [200, profile([])]));

afterEach(() => vi.unstubAllEnvs());

describe('pace', () => {
  it('is a request every 4 s, under an honest name', async () => {
    const { requests, site } = await timeline({ a: ['b', 'c'], b: [], c: [] });
    expect(requests).toEqual(['0 /robots.txt', '4 /u/a', '8 /u/b', '12 /u/c']);
    expect(site.requests[0].headers['user-agent']).toMatch(/^Weir\//);
  });

  it('is one request at a time', async () => {
    let [open, most] = [0, 0];
    const slow = (_, send) => ((most = Math.max(most, ++open)), setTimeout(() => (open--, send(200, profile([]))), 20));
    await crawl((await serveGraph({ a: ['b', 'c', 'd'], b: slow, c: slow, d: slow })).options);
    expect(most).toBe(1);
  });

  it('follows a longer Crawl-delay, and the group for Weir', async () => {
    const rules = robots('User-agent: *\nDisallow: /\n\nUser-agent: weir\nCrawl-delay: 9.5\nDisallow: /u/b');
    const { requests, statuses } = await timeline({ a: ['B', 'c'], b: [], c: [] }, rules);
    expect(requests).toEqual(['0 /robots.txt', '9.5 /u/a', '19 /u/c']);
    expect(statuses.B).toBe('forbidden');
  });

  it('is shared by subdomains', async () => {
    const site = await serve(({ path }, send) => (path === '/' ? send(200, profile(['b', 'c', 'd'])) : send(404)));
    const url = `http://{user}.localhost:${site.port}/`;
    await crawl({ url, root: 'a', ...SELECTORS, delay: '40ms', concurrency: 3 });
    expect(site.requests).toHaveLength(8);
    expect(site.requests[7].time - site.requests[0].time).toBeGreaterThanOrEqual(7 * 40);
  });
});

describe('trouble', () => {
  it('is met with doubling waits, and then the user has failed', async () => {
    const { requests, statuses } = await timeline({ a: ['b'], b: (_, send) => send(503) });
    expect(requests.slice(2)).toEqual(['8 /u/b', '16 /u/b', '32 /u/b', '64 /u/b', '68 /u/a']);
    expect(statuses.b).toBe('failed');
  });

  it.each([
    [{ 'retry-after': '120' }],
    [{ 'retry-after': 'Mon, 01 Jan 2001 00:02:00 GMT', date: 'Mon, 01 Jan 2001 00:00:00 GMT' }],
  ])('waits as long as %o says', async (headers) => {
    const { requests, statuses, log } = await timeline({ a: ['b'], b: replies([429, '', headers]) });
    expect(requests.slice(2)).toEqual(['8 /u/b', '128 /u/b']);
    expect([statuses.b, log]).toEqual(['fetched', expect.stringContaining('status 429; trying again in 120 s')]);
  });

  it('takes a date without a zone for GMT, wherever the machine is', async () => {
    vi.stubEnv('TZ', 'Asia/Tokyo');
    const headers = { 'retry-after': 'Mon Jan  1 00:01:00 2001', date: 'Mon, 01 Jan 2001 00:00:00 GMT' };
    expect((await timeline({ a: ['b'], b: replies([429, '', headers]) })).requests.at(-1)).toBe('68 /u/b');
  });

  it.each([
    ['x-ratelimit', '2024-01-01T00:02:00.000000Z'],
    ['ratelimit', String(Date.UTC(2024, 0, 1, 0, 2) / 1000)],
    ['ratelimit', '120'],
  ])('is avoided by waiting for %s-reset: %s', async (prefix, reset) => {
    const left = (count) => {
      const quota = { [`${prefix}-remaining`]: count, [`${prefix}-reset`]: reset };
      return replies([200, profile(['b', 'c']), { ...quota, date: 'Mon, 01 Jan 2024 00:00:00 GMT' }]);
    };
    const { requests } = await timeline({ a: left(1), b: left(0), c: ['a'] });
    expect(requests.slice(1)).toEqual(['4 /u/a', '8 /u/b', '128 /u/c']);
  });

  it('holds back other users after a 429', async () => {
    const graph = { a: ['b', 'c'], b: replies([429, '', { 'retry-after': '60' }]), c: [] };
    expect((await timeline(graph, {}, { retries: 0 })).requests.slice(2)).toEqual(['8 /u/b', '68 /u/a', '72 /u/c']);
  });

  it('stops the run when the site asks for days of rest', async () => {
    const { error } = await timeline({ a: ['b'], b: replies([503, '', { 'retry-after': '360000' }]) });
    expect(error.message).toMatch(/asks for no requests in the next 100 hours, so the crawl has stopped/);
  });

  it('with robots.txt means that no page is requested', async () => {
    const { requests, error } = await timeline({ a: ['b'] }, { '/robots.txt': (_, send) => send(500) }, { retries: 1 });
    expect(requests).toEqual(['0 /robots.txt', '8 /robots.txt']);
    expect(error.message).toMatch(/can't read http:\S+\/robots.txt: status 500/);
  });
});

it('does not follow a redirect into what robots.txt forbids', async () => {
  const graph = { a: ['b'], b: (_, send) => send(302, '', { location: '/u/c' }), c: [] };
  const { requests, statuses } = await timeline(graph, robots('User-agent: *\nDisallow: /u/c'));
  expect([requests.at(-1), statuses.b]).toEqual(['8 /u/b', 'forbidden']);
});

it('opens no connection in an offline run', async () => {
  const site = await serveGraph({ a: ['b'] });
  expect((await crawl(site.options, { offline: true })).error.message).toMatch(
    /an offline run can't use the web; the "warc" option/,
  );
  expect(site.requests).toEqual([]);
});

describe('robots.txt', () => {
  it('is followed to another host, which gets no secrets', async () => {
    const other = await serve((_, send) => send(200, 'User-agent: *\nDisallow: /u/b'));
    const away = { '/robots.txt': (_, send) => send(301, '', { location: `${other.origin}/rules` }) };
    const { requests, statuses } = await timeline({ a: ['b'], b: [] }, away, { cookies: 's=1', headers: 'X-Key: 1' });
    expect([requests, statuses.b]).toEqual([['0 /robots.txt', '8 /u/a'], 'forbidden']);
    expect(other.requests.map(({ headers }) => [headers.cookie, headers['x-key']])).toEqual([[undefined, undefined]]);
  });

  it.each([
    ['/u/%7Ejoe', '~joe'],
    ['/u/%6aoe', 'joe'],
    ['/u/[x]', '[x]'],
    ['/u/a|b', 'a|b'],
    ['/u/ёж', 'ёж'],
    ['/u/%d1%91%D0%B6', 'ёж'],
  ])('holds in any spelling: %s', async (rule, name) => {
    const { statuses } = await timeline({ a: [name, 'b'], b: [] }, robots(`User-agent: *\nDisallow: ${rule}`));
    expect(statuses).toEqual({ a: 'fetched', [name]: 'forbidden', b: 'fetched' });
  });

  it('holds for a redirect that spells the path otherwise', async () => {
    const graph = { a: ['b'], b: (_, send) => send(302, '', { location: '/u/%7Ejoe' }), '~joe': [] };
    expect((await timeline(graph, robots('User-agent: *\nDisallow: /u/~joe'))).statuses.b).toBe('forbidden');
  });
});

describe('the proxy variables', () => {
  async function crawlWith(variablesFor) {
    const site = await serveGraph({ a: ['direct'] });
    const proxy = await serve(({ url }, send) =>
      url.pathname === '/u/a' ? send(200, profile(['proxied'])) : send(404),
    );
    for (const name of ['http_proxy', 'https_proxy', 'all_proxy', 'no_proxy']) {
      for (const spelt of [name, name.toUpperCase()]) vi.stubEnv(spelt, variablesFor(proxy)[spelt]);
    }
    const { users, error } = await crawl({ ...site.options, max_level: 1, retries: 0 });
    return { friend: users[1]?.name, error: error?.message, direct: site.requests.length, proxy };
  }

  it.each(['http_proxy', 'HTTP_PROXY', 'ALL_PROXY'])('%s takes every request', async (name) => {
    expect(await crawlWith(({ origin }) => ({ [name]: origin }))).toMatchObject({ friend: 'proxied', direct: 0 });
  });

  it('may lack the scheme, and hold a password', async () => {
    const { proxy } = await crawlWith(({ port }) => ({ http_proxy: `me:pw@127.0.0.1:${port}` }));
    expect(proxy.requests[0].headers['proxy-authorization']).toBe(`Basic ${btoa('me:pw')}`);
  });

  it('spare the hosts in no_proxy', async () => {
    expect((await crawlWith(({ origin }) => ({ http_proxy: origin, no_proxy: '127.0.0.1' }))).friend).toBe('direct');
  });

  it('are never gone around', async () => {
    const dead = await crawlWith(({ origin, close }) => (close(), { http_proxy: origin }));
    expect(dead).toMatchObject({ error: expect.stringContaining('ECONNREFUSED'), direct: 0 });
    const unusable = await crawlWith(({ port }) => ({ http_proxy: `ftp://me:pw@127.0.0.1:${port}` }));
    expect(unusable).toMatchObject({ error: expect.stringMatching(/^http_proxy: expected a proxy[^@]*$/), direct: 0 });
  });
});
