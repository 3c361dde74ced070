import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { readCount } from '../../../sources/friends/list-length.js';
import { crawl, optionsOf, skippingClock } from '../../support/crawl.js';
import { serve } from '../../support/friend-site.js';
import { scratch } from '../../support/scratch.js';
import { serveBluesky, serveMastodon } from '../../support/social-apis.js';

/** Serves `pages` by path as JSON; a number is a status, and any other user has no friends. `again` crawls it. */
async function crawlerOf(pages, shared = {}) {
  const site = await serve(({ path }, send) => {
    const page = (typeof pages === 'function' ? pages(path) : pages[path]) ?? (path === '/robots.txt' ? 404 : {});
    return typeof page === 'number' ? send(page) : send(200, JSON.stringify(page));
  });
  const data = scratch();
  const layout = { format: 'json', friend: '$.list[*]', next: '$.more', cursor: 'at', delay: 0, retries: 0 };
  return async (options = {}) => {
    const result = await crawl({ url: `${site.origin}/{user}`, root: 'a', ...layout, ...shared, ...options }, { data });
    const list = [...new Set(result.events.filter(({ user }) => user === 'a').map(({ friend }) => friend))].join('');
    const changes = result.events.flatMap(({ changes = [] }) =>
      changes.map(({ change, friend }) => `${change} ${friend}`),
    );
    const asked = site.requests.splice(0).flatMap(({ path }) => (path.startsWith('/a') ? path : []));
    return { ...result, status: result.statuses.a, list, changes, asked };
  };
}

describe('a list that is cut', () => {
  it.each([403, 404])('by a %i is partial, removes nobody, and is mended by the next run', async (status) => {
    const pages = { '/a': { list: ['b'], more: 2 }, '/a?at=2': { list: ['c', 'd'] }, '/b': { list: ['a'] } };
    const again = await crawlerOf(pages);
    await again();
    pages['/a?at=2'] = status;
    const cut = await again({ max_age: 0 });
    expect(cut).toMatchObject({ status: 'partial', list: 'bcd', changes: [], error: undefined });
    expect(cut.log).toContain('lists that remain: 1 of 4 (1 cut short by a refused page)');
    pages['/a?at=2'] = { list: ['c'] };
    const mended = await again();
    expect(mended).toMatchObject({ status: 'fetched', list: 'bc', changes: ['removed d'], asked: ['/a', '/a?at=2'] });
    expect(mended.events[0].crawl).not.toBe(cut.events[0].crawl);
  });

  it('by max_pages is partial, and goes on under a higher limit', async () => {
    const again = await crawlerOf({ '/a': { list: ['b'], more: 2 }, '/a?at=2': { list: ['c'] } });
    expect(await again({ max_pages: 1 })).toMatchObject({ status: 'partial', list: 'b' });
    expect(await again()).toMatchObject({ status: 'fetched', list: 'bc', changes: [], asked: ['/a?at=2'] });
  });

  it('by a site that ignores the cursor is partial', async () => {
    const again = await crawlerOf((path) => (path.startsWith('/a') ? { list: ['b'], more: 'x' } : undefined));
    expect(await again()).toMatchObject({
      status: 'partial',
      log: expect.stringContaining('ignored the parameter "at"'),
    });
  });
});

describe('empty pages', () => {
  const emptyUpTo = (last, more) => (path) => {
    const at = Number(/\d+/.exec(path) ?? 0);
    return path.startsWith('/a')
      ? { list: at === 0 ? ['b'] : at === last ? ['c'] : [], more: at < last && more(at + 1) }
      : undefined;
  };

  it.each([
    ['cursors', String, {}],
    ['links', (at) => `?page=${at}`, { cursor: undefined }],
  ])('with new %s are followed', async (_, more, options) => {
    expect(await (await crawlerOf(emptyUpTo(9, more)))(options)).toMatchObject({ status: 'fetched', list: 'bc' });
  });

  it('in HTML are followed where the number in the link is a cursor', async () => {
    const cursors = [9041, 8810, 8802, 7333, 7001];
    const site = await serve(({ url }, send) => {
      const at = cursors.indexOf(Number(url.searchParams.get('before'))) + 1;
      if (url.pathname !== '/a') return send(404);
      const names = { 0: '<a class=friend>b</a>', 5: '<a class=friend>c</a>' }[at] ?? '';
      send(200, names + (at < 5 ? `<a rel=next href="?before=${cursors[at]}">` : ''));
    });
    const options = { url: `${site.origin}/{user}`, root: 'a', friend: '.friend', next: '[rel=next]', delay: 0 };
    expect((await crawl(options)).statuses).toEqual({ a: 'fetched', b: 'missing', c: 'missing' });
  });

  it('without end leave the list partial', async () => {
    const { status, log } = await (await crawlerOf(emptyUpTo(Infinity, String)))();
    expect([status, log]).toEqual(['partial', expect.stringContaining('100 pages in a row have no new name')]);
  });
});

describe('a stated length', () => {
  const counted = { fields: { total: '$.total' }, count_field: 'total' };

  it.each([
    [4, 'fetched'],
    [5, 'fetched'],
    [2, 'fetched'],
    [6, 'partial'],
    ['1,200 friends', 'partial'],
  ])('of %s makes a list of 4 %s', async (total, status) => {
    expect((await (await crawlerOf({ '/a': { list: [...'bcde'], total } }))(counted)).status).toBe(status);
  });

  it('keeps a short reading out of the history, until refetch asks for it', async () => {
    const pages = { '/a': { list: [...'bcde'], total: 4 } };
    const again = await crawlerOf(pages, counted);
    await again();
    pages['/a'] = { list: ['f'], total: 5 };
    expect(await again({ max_age: 0 })).toMatchObject({ status: 'partial', list: 'fbcde', changes: [] });
    pages['/a'] = { list: [...'fbcde'], total: 5 };
    expect(await again()).toMatchObject({ status: 'partial', asked: [] });
    expect(await again({ refetch: ['partial'] })).toMatchObject({ status: 'fetched', changes: ['added f'] });
  });

  it('that is no exact number is not guessed at', async () => {
    const again = await crawlerOf({ '/a': { list: ['b'], total: '1.2K' } });
    expect(await again(counted)).toMatchObject({ status: 'fetched', log: expect.stringContaining('length, "1.2K"') });
    expect(['3 k', '1.5', '1 to 20 of 300', 'many', ''].map(readCount)).toEqual(Array(5).fill(undefined));
  });

  it('is read with any grouping of its digits', () => {
    const property = fc.property(fc.nat(), fc.constantFrom('', ',', '.', ' ', "'"), (count, mark) => {
      expect(readCount(`Friends (${count.toLocaleString('en').replaceAll(',', mark)} members)`)).toBe(count);
    });
    fc.assert(property, { seed: 1 });
  });
});

describe('letter case in JSON', () => {
  it('tells ids apart, the root among them', async () => {
    const list = { list: ['bo'] };
    const again = await crawlerOf(
      { '/ann': list, '/Ann': list, '/bo': { list: ['Ann', 'aB3x', 'Ab3X'] } },
      { root: 'ann' },
    );
    expect(Object.keys((await again()).statuses)).toEqual(['ann', 'bo', 'Ann', 'aB3x', 'Ab3X']);
    expect(Object.keys((await again({ case_sensitive: false })).statuses)).toEqual(['ann', 'bo', 'aB3x']);
  });

  it('does not double a root that was typed in another case than the site has', async () => {
    const pages = { '/ann': { list: ['bo'] }, '/bo': { list: ['ann'] } };
    const again = await crawlerOf((path) => pages[path.toLowerCase()]);
    expect((await again({ root: 'Ann' })).statuses).toEqual({ Ann: 'fetched', bo: 'fetched' });
  });
});

describe('the shipped pipelines', () => {
  const read = (pipeline, params, settings) => crawl({ ...optionsOf(pipeline, params), timeout: '30d' }, settings);
  const byHandle = ({ users }) => Object.fromEntries(users.map(({ fields, status }) => [fields.handle, status]));

  it.each([
    [4.3, 'forbidden'],
    [4.2, 'partial'],
  ])('take no empty or local list of Mastodon %s for a whole one', async (version, shy) => {
    const graph = {
      ann: ['bo', 'shy', 'banned', 'far@marsh.test', 'new'],
      bo: ['ann'],
      shy: ['ann'],
      banned: [],
      new: [],
    };
    graph['far@marsh.test'] = ['ann', 'bo', 'other@marsh.test'];
    const api = await serveMastodon(graph, { version, hidden: ['shy'], suspended: ['banned'], counts: { ann: 6 } });
    expect(byHandle(await read('mastodon', { server: api.origin, root: 'ann', delay: 0 }))).toEqual({
      ...{ ann: 'fetched', bo: 'fetched', new: 'fetched' },
      ...{ shy, banned: 'forbidden', 'far@marsh.test': 'partial' },
    });
  });

  it('judge each reading of Mastodon by the count of its time', async () => {
    const graph = { ann: ['bo'], bo: [...'cdefghij', 'ann'] };
    const [api, data] = [await serveMastodon(graph), scratch()];
    const params = { server: api.origin, root: 'ann', delay: 0, max_age: 0 };
    graph.bo = ['ann'];
    await read('mastodon', params, { data });
    graph.bo = [...'cdefghij', 'ann'];
    const { events } = await read('mastodon', params, { data });
    const changes = events.flatMap(({ changes = [] }) => changes.map(({ change, handle }) => `${change} ${handle}`));
    expect(changes).toEqual([...'cdefghij'].map((name) => `added ${name}`));
  });

  it("keep within Mastodon's limit for paged requests, even where no header tells it", async () => {
    const clock = skippingClock();
    const ann = Array.from({ length: 640 }, (_, n) => `u${n}`);
    const api = await serveMastodon({ ann }, { clock, tellsLimits: false });
    const { users } = await read('mastodon', { server: api.origin, root: 'ann', max_level: 1 }, { clock });
    expect([api.refused, users.length, users[0].status]).toEqual([0, 641, 'fetched']);
  });

  it("read on past Bluesky's pages of deactivated accounts, within its limit", async () => {
    const clock = skippingClock();
    const ann = ['bo', ...Array.from({ length: 9 }, (_, n) => `deactivated${n}`), 'cy'];
    const api = await serveBluesky({ ann, bo: [], cy: [] }, { clock, limit: 4 });
    const found = await read('bluesky', { api: api.origin, root: '@ann.bsky.test' }, { clock });
    expect([api.refused, Object.values(byHandle(found))]).toEqual([0, ['fetched', 'fetched', 'fetched']]);
  });
});
