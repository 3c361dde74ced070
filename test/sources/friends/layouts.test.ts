import { describe, expect, it } from 'vitest';
import { friends } from '../../../sources/friends.js';
import { crawl } from '../../support/crawl.js';
import { serve } from '../../support/friend-site.js';

/** Crawls a site of these replies by path. One that is no text is sent as JSON, and a function answers by itself. */
async function crawlPages(pages, options) {
  const site = await serve(({ path }, send) => {
    const page = pages[path];
    if (typeof page === 'function') return page(send);
    if (typeof page === 'object') return send(200, JSON.stringify(page), { 'content-type': 'application/json' });
    return page === undefined ? send(404) : send(200, page);
  });
  const result = await crawl({ url: `${site.origin}/u/{user}`, root: 'a', delay: 0, retries: 0, ...options });
  const byName = (value) => Object.fromEntries(result.users.map((user) => [user.name, value(user)]));
  const [fields, addresses] = [byName((user) => user.fields), byName(({ url }) => url.replace(site.origin, ''))];
  return { ...result, names: result.users.slice(1).map(({ name }) => name), fields, addresses, site };
}

describe('JSON', () => {
  const json = { format: 'json', friend: '$.list[*]', max_level: 1 };
  const last = { list: ['c'], more: null };

  it.each([
    ['a link', { next: '$.more' }, { list: ['b'], more: '?at=x%2B1' }],
    ['a cursor', { next: '$.more', cursor: 'at' }, { list: ['b'], more: 'x+1' }],
    [
      'the Link header',
      {},
      (send) => send(200, '\ufeff{"list":["b"]}', { link: '</>; rel=prev, <?at=x%2B1>; rel=next' }),
    ],
  ])('is paged by %s', async (_, options, first) => {
    const { names } = await crawlPages({ '/u/a': first, '/u/a?at=x%2B1': last }, { ...json, ...options });
    expect(names).toEqual(['b', 'c']);
  });

  it('gives names that are numbers, with all their digits', async () => {
    const options = { ...json, name_from: '$.id' };
    expect((await crawlPages({ '/u/a': { list: [{ id: 7 }, {}] } }, options)).names).toEqual(['7']);
    const { names } = await crawlPages({ '/u/a': '{"list":[{"id":109302436954721982}]}' }, options);
    expect(names).toEqual(['109302436954721982']);
  });

  it('tells a hidden list from an empty one', async () => {
    const pages = { '/u/a': { list: ['b', 'c'] }, '/u/b': { list: [], locked: true }, '/u/c': { locked: false } };
    const { statuses } = await crawlPages(pages, { ...json, max_level: 2, private: '$.locked' });
    expect(statuses).toEqual({ a: 'fetched', b: 'forbidden', c: 'fetched' });
  });
});

describe('HTML', () => {
  it('gives names from an attribute, and fields from the page and from the entry', async () => {
    const pages = {
      '/u/a': '<h1>Ann</h1><li data-id=b><b>Bo</b><i>Oslo</i><li data-id=c><b>Cy</b><s>locked</s><li>advert',
      '/u/b': '<h1> Bo\n Berg </h1><meta name=born content=1970><p class=private>',
    };
    const { statuses, fields, site } = await crawlPages(pages, {
      ...{ friend: 'li', name_from: '@DATA-ID', private: '.private', friend_private: 's' },
      fields: 'name: h1\r\n\r\nborn: meta[name=born]@content',
      friend_fields: { name: 'b', town: 'i' },
    });
    expect(statuses).toEqual({ a: 'fetched', b: 'forbidden', c: 'forbidden' });
    expect(fields).toEqual({
      a: { name: 'Ann' },
      b: { name: 'Bo Berg', town: 'Oslo', born: '1970' },
      c: { name: 'Cy' },
    });
    expect(site.requests.map(({ path }) => path)).not.toContain('/u/c');
  });

  it("gives names from several forms of link, and each user's address", async () => {
    const links = ['/show/13-john-smith', '/show/14', '/profile.php?id=15&ref=list', '/help/16'];
    const pages = { '/u/a': links.map((href) => `<a href="${href}">Someone</a>`).join('') };
    const link = '/show/{user}-*, /show/{user}, /profile.php?id={user}';
    const { addresses } = await crawlPages(pages, { friend: 'a', name_from: 'url', link, max_level: 1 });
    expect(addresses).toEqual({ a: '/show/a', 13: '/show/13', 14: '/show/14', 15: '/show/15' });
  });
});

it.each([
  [{ list: ['b'] }, { friend: 'a' }, 'found nothing (the reply is JSON, which needs format=json)'],
  ['<form>', { format: 'json', friend: '$[*]' }, 'the reply is not JSON (its type is text/html)'],
  [(send) => send(302, '', { location: '/login' }), { friend: 'a' }, /after a redirect to \S+\/login\. The login may/],
])('says why a selector finds nothing (%#)', async (reply, options, cause) => {
  const { error, events } = await crawlPages({ '/u/a': reply, '/login': '<form>' }, options);
  expect(error.message).toMatch(cause);
  expect(events).toEqual([]);
});

it.each([
  [{ friend: '$.list[*]' }, 'for JSONPath, set format to json'],
  [{ format: 'json' }, 'is not a JSONPath'],
  [{ cursor: 'at' }, 'it needs "next"'],
  [{ name_from: 'title' }, 'expected text, url, or an attribute'],
  [{ encoding: 'cyrillic-ish' }, 'is no charset'],
  [{ fields: 'name:' }, 'expected a selector for "name"'],
  [{ format: 'json', friend: '$[*]', lookup: 'http://127.0.0.2/{user}' }, 'on the same site'],
])('refuses %o', (options, message) => {
  expect(() => friends({ url: 'http://127.0.0.1/{user}', root: 'a', friend: 'li a', ...options })).toThrow(message);
});
