import { beforeAll, describe, expect, it } from 'vitest';
import { selectRows } from '../../../store/connection/connection.js';
import { storeFriends } from '../../../sinks/clickhouse/tables/friends.js';
import { crawl } from '../../support/crawl.js';
import { profile, SELECTORS, serve } from '../../support/friend-site.js';
import { scratch } from '../../support/scratch.js';
import { testStore } from '../../support/stored.js';

let connection;
beforeAll(async () => void ({ connection } = await testStore()));

const USERS = 40;
const edgesOf = (graph) =>
  Object.entries(graph)
    .flatMap(([user, list]) => list.map((one) => `${user}>${one}`))
    .sort();

/** A site whose `wall` answers once `allowed` pages are used up. `read` crawls it afresh, and gives what is shown then. */
async function siteWithLogin() {
  const nameOf = (id) => `u${id % USERS}`;
  const graph = Object.fromEntries(
    Array.from({ length: USERS }, (_, id) => [nameOf(id), [id + 1, id + 7].map(nameOf)]),
  );
  const state = { graph, allowed: Infinity, wall: undefined };
  const server = await serve(({ url }, send) => {
    if (url.pathname === '/login') return send(200, '<form>Sign in</form>');
    if (url.pathname === '/welcome') return send(200, profile(['u1', 'u2']));
    const list = graph[url.pathname.slice('/u/'.length)];
    if (!list) return send(404);
    if (state.allowed-- <= 0) return state.wall(send, url, list);
    if (url.search) return send(200, profile(list.slice(1)));
    send(200, profile(list.slice(0, 1), list[1] && '?page=2', '<h1>A member</h1>'));
  });
  const data = scratch();
  state.read = async (options = {}, onEvent = undefined) => {
    const given = { url: `${server.origin}/u/{user}`, root: 'u0', ...SELECTORS, delay: 0, retries: 0, max_age: 0 };
    const { events, error, statuses } = await crawl({ ...given, ...options }, { data }, onEvent);
    const ofType = (wanted) => events.filter(({ type }) => type === wanted);
    await storeFriends(connection, ofType('user'), ofType('friendship'));
    const sql = `SELECT (SELECT groupArraySorted(999)(user || '>' || friend) FROM friendships WHERE site = {site:String}) AS edges,
      (SELECT groupArraySorted(999)(concatWithSeparator(' ', user, change, friend)) FROM friendship_changes WHERE site = {site:String}) AS changes`;
    const [shown] = await selectRows(connection, { sql, params: { site: options.site ?? `127.0.0.1:${server.port}` } });
    return { ...shown, statuses, error: error?.message, requests: server.requests.splice(0).length };
  };
  return state;
}

describe('an expired login', () => {
  const toLogin = (send, url) => send(302, '', { location: `/login?back=${url.pathname}` });
  const unauthorised = (send) => send(401);
  const firstPageOnly = (send, _, list) => send(200, profile(list.slice(0, 1)));
  const noFurtherPages = (send, url, [first]) =>
    url.search ? toLogin(send, url) : send(200, profile([first], '?page=2'));
  const noDetails = (send, url, list) => send(200, url.search ? profile([list[1]]) : profile([list[0]], '?page=2'));

  it.each([
    ['a redirect to a form', toLogin, 20, {}],
    ['a redirect to a form, with no page selector', toLogin, 21, { page: undefined }],
    ['a form in place of each page', (send) => send(200, '<form>'), 20, { concurrency: 8 }],
    ['a profile without its list', (send) => send(200, profile([])), 20, {}],
    ['a redirect to a page with names', (send) => send(302, '', { location: '/welcome' }), 20, {}],
    ['only the first page of each list', firstPageOnly, 20, {}],
    ['only first pages, from the start', firstPageOnly, 0, {}],
    ['only the first page of the last list', firstPageOnly, 2 * USERS - 2, {}],
    ['first pages whose links lead to a form', noFurtherPages, 20, {}],
    ['profiles without their fields', noDetails, 20, { fields: { shown: 'h1' } }],
    ['401 from the start', unauthorised, 0, {}],
    ['401 on the very last page', unauthorised, 2 * USERS - 1, {}],
  ])('that gives %s stops the run and changes nothing', async (_, wall, allowed, options) => {
    const site = await siteWithLogin();
    const intact = { edges: edgesOf(site.graph), changes: [] };
    await site.read(options);
    Object.assign(site, { wall, allowed });
    expect(await site.read(options)).toMatchObject({
      ...intact,
      error: expect.stringContaining('login may have expired'),
    });
    site.allowed = Infinity;
    expect(await site.read({ ...options, max_age: undefined })).toMatchObject({ ...intact, error: undefined });
  });

  it('stops a first crawl too, which goes on after a new login', async () => {
    const site = Object.assign(await siteWithLogin(), { wall: toLogin, allowed: 30 });
    expect((await site.read({ max_age: undefined })).error).toContain('login may have expired');
    site.allowed = Infinity;
    expect(await site.read({ max_age: undefined })).toMatchObject({ edges: edgesOf(site.graph), requests: 51 });
  });
});

describe('a second reading', () => {
  it('is shown only once it is whole, with each change once', async () => {
    const site = await siteWithLogin();
    const before = edgesOf(site.graph);
    await site.read();
    Object.assign(site.graph, { u0: ['u1', 'u9'], u20: [] });
    const stopped = await site.read({}, (event, run) => event.lists_read === 10 && run.stop());
    expect(stopped).toMatchObject({ edges: before, changes: [], error: undefined });
    const changes = ['u0 added u9', 'u0 removed u7', 'u20 removed u21', 'u20 removed u27'];
    expect(await site.read()).toMatchObject({ edges: edgesOf(site.graph), changes });
    expect((await site.read()).changes).toEqual(changes);
  });

  it('keeps a list that fails, and finds no change in it', async () => {
    const site = await siteWithLogin();
    await site.read();
    const wall = (send, url, list) =>
      url.pathname === '/u/u20'
        ? send(500)
        : send(200, url.search ? profile([list[1]]) : profile([list[0]], '?page=2'));
    const second = await Object.assign(site, { wall, allowed: 0 }).read();
    expect(second).toMatchObject({ edges: edgesOf(site.graph), changes: [] });
    expect(Object.values(second.statuses).filter((status) => status === 'failed')).toHaveLength(1);
  });

  it('that loses many lists needs accept_losses', async () => {
    const site = await siteWithLogin();
    await site.read();
    const kept = Object.keys(site.graph).slice(1);
    for (const name of kept) site.graph[name] = [];
    site.graph.u0 = kept;
    expect((await site.read()).error).toContain('set accept_losses=true');
    expect(await site.read({ accept_losses: true })).toMatchObject({ edges: edgesOf(site.graph), error: undefined });
  });

  it('takes lists that have really shrunk to one page, and saves them', async () => {
    const site = await siteWithLogin();
    await site.read();
    for (let id = 1; id < USERS; id++) site.graph[`u${id}`].pop();
    const shrunk = { edges: edgesOf(site.graph), error: undefined };
    expect(await site.read()).toMatchObject(shrunk);
    expect(await site.read({ max_age: undefined })).toMatchObject({ ...shrunk, requests: 0 });
  });

  it('under a new site name takes no old pages', async () => {
    const site = await siteWithLogin();
    await site.read({ site: 'spring', max_age: undefined });
    site.graph.u0 = ['u1'];
    expect((await site.read({ site: 'autumn', max_age: undefined })).edges).toEqual(edgesOf(site.graph));
  });
});
