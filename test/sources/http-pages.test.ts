import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { crawl } from '../support/crawl.js';
import { profile } from '../support/friend-site.js';
import { webServer } from '../support/hook.js';
import { project } from '../support/project.js';
import { scratch } from '../support/scratch.js';
import { mistakesIn, runStream, startStream } from '../support/streams.js';
import { parseLines } from '../support/weir.js';

/** Pages by path. One that is no text is sent as JSON, and a list is a status, headers and body. */
const siteOf = (pages) =>
  webServer(({ url }) => {
    const page = pages[url] ?? [404];
    if (Array.isArray(page)) return page;
    return typeof page === 'string' ? [200, { 'content-type': 'text/html' }, page] : [200, {}, JSON.stringify(page)];
  });
const source = (site, { path = '/', ...options }) => ({
  http: { url: site.url + path, delay: 0, retries: 0, stop_at_end: true, ...options },
});
const poll = (site, options, settings) => runStream({ source: source(site, options) }, settings);
const list = (...ids) => ({ list: ids.map((id) => ({ id })) });
const json = { items: '$.list' };

describe('HTML', () => {
  it('gives tidy text and absolute links, over the pages that rel=next leads to', async () => {
    const magnet = `magnet:?dn=a#b&tr=${'x'.repeat(20_000)}`;
    const site = await siteOf({
      '/a/': `<ul><li><b> Zoé &amp;\n co</b><a href="1?x=é">get</a><li><b>bare</b></ul><a rel="nofollow next" href="2">`,
      '/a/2': `<meta http-equiv=refresh content="0; url=3">`,
      '/a/3': `<li><a href="${magnet}"></a></li><link rel=next href="/a/">`,
    });
    const run = await poll(site, { path: '/a/', format: 'html', items: 'li', fields: { title: 'b', link: 'a@href' } });
    expect(run.rows()).toEqual([
      { title: 'Zoé & co', link: `${site.url}/a/1?x=%C3%A9` },
      { title: 'bare', link: null },
      { title: null, link: magnet },
    ]);
  });

  it.each([
    ['<script id=data type=application/json>{"list":[{"id":"}b"}]}</script>'],
    ['<script id=data>start()</script><script id=data>window["state"] = {"list":[{"id":"}b"}]}; go({});</script>'],
  ])('has its JSON in %s, for http and for friends', async (page) => {
    const site = await siteOf({ '/a': page });
    expect((await poll(site, { path: '/a', script: '#data', ...json })).rows()).toEqual([{ id: '}b' }]);
    const options = { script: '#data', friend: '$.list[*]', name_from: '$.id', max_level: 1, page: '', next: '' };
    const { users } = await crawl({ url: `${site.url}/{user}`, root: 'a', delay: 0, ...options });
    expect(users.map(({ name }) => name)).toEqual(['a', '}b']);
    expect((await poll(site, { path: '/a', script: '#other' })).error.message).toContain('the page has no "#other"');
  });

  it('is checked', async () => {
    const said = (options, where = 'true') =>
      mistakesIn({ source: source({ url: 'http://127.0.0.1' }, options), operators: [{ filter: { where } }] });
    expect(await said({ items: 'li' })).toContain('set format to html');
    expect(await said({ format: 'html', fields: { title: 'b[' } })).toContain('is not a CSS selector');
    expect(await said({ format: 'html', fields: { title: 'b' } }, 'titel == "a"')).toContain('did you mean "title"');
  });
});

describe("an API's further pages", () => {
  it.each([
    ['the Link header', [200, { link: '</?at=2>; rel=next' }, JSON.stringify(list(1))], {}],
    ['next', { ...list(1), next: '?at=2' }, {}],
    ['_links', { ...list(1), _links: { prev: { href: '/' }, next: { href: '/?at=2' } } }, {}],
    ['a cursor', { ...list(1), more: 2 }, { next: '$.more', cursor: 'at' }],
    ['counting', list(1), { page_parameter: 'at' }],
  ])('are found by %s', async (_, first, options) => {
    const run = await poll(await siteOf({ '/': first, '/?at=2': list(2) }), { ...json, ...options });
    expect([run.error, run.logged, run.column('id')]).toEqual([undefined, [], [1, 2]]);
  });

  it('are not left out in silence, nor sought on another host or for ever', async () => {
    const [other, pages] = [await siteOf({}), {}];
    const site = await siteOf(pages);
    pages['/'] = { ...list(1), meta: { next_cursor: 'abc' } };
    expect((await poll(site, json)).logged.join()).toContain('$.meta.next_cursor tells of further pages');
    pages['/'] = { ...list(1), next: other.url.replace('127.0.0.1', 'localhost') };
    expect([(await poll(site, json)).error.message, other.requests]).toEqual([
      expect.stringMatching(/page 2: it leads off the site/),
      [],
    ]);
    site.answer = ({ url }) => [200, {}, JSON.stringify(list(url))];
    const run = await poll(site, { ...json, page_parameter: 'at', max_pages: 3 });
    expect([run.events.length, run.logged.join()]).toEqual([3, expect.stringContaining('more than max_pages (3)')]);
  });

  it('are read although the first is unchanged, and after a failure in spite of stop_at_known', async () => {
    const pages = { '/': [200, { etag: '"1"' }, JSON.stringify({ ...list(1), next: '/2' })], '/2': [500] };
    const [site, data] = [await siteOf(pages), scratch()];
    const ids = async (more) => (await poll(site, { ...json, ...more }, { data })).column('id');
    const lost = await ids({ stop_at_known: true });
    pages['/2'] = list(2);
    expect(new Set([...lost, ...(await ids({ stop_at_known: true }))])).toEqual(new Set([1, 2]));
    pages['/2'] = list(2, 3);
    expect([await ids({ stop_at_known: true }), site.requests.at(-1).url]).toEqual([[], '/']);
    expect(await ids()).toEqual([3]);
    await ids();
    expect(site.requests.at(-2).headers['if-none-match']).toBeUndefined();
  });
});

describe('a recording', () => {
  it('lets a changed pipeline see every poll again, without the network and without the key', async () => {
    const path = '/?passkey=Zq81xKw93Lmf';
    const pages = { [path]: { list: [{ id: 1, get: `/1${path}` }], next: `/2${path}` }, [`/2${path}`]: list(2) };
    const [site, user] = [await siteOf(pages), project()];
    const http = { ...json, path, every: '1s', stop_at_end: false };
    const live = await startStream({ source: source(site, http) }, { record: user.path('pages.warc.gz') });
    await expect.poll(() => live.column('id')).toEqual([1, 2]);
    pages[path] = list(3);
    await expect.poll(() => live.column('id')).toEqual([1, 2, 3]);
    live.stop();
    await live.ended;
    expect(gunzipSync(readFileSync(user.path('pages.warc.gz'))).toString()).not.toContain('Zq81x');

    const requests = site.requests.length;
    const operators = [{ map: { set: { twice: 'id * 2' } } }];
    user.write(
      'p.yaml',
      JSON.stringify({ streams: { s: { source: source(site, http), operators, sinks: ['jsonl'] } } }),
    );
    for (let time = 0; time < 2; time++) {
      const { out } = await user.weir('replay', 'pages.warc.gz', '--pipeline', 'p.yaml');
      expect(parseLines(out)).toEqual(live.rows().map((row) => ({ ...row, twice: row.id * 2 })));
    }
    expect([live.rows()[0].get, site.requests.length]).toEqual([`/1${path}`, requests]);
    expect(await user.weir('replay', 'pages.warc.gz')).toMatchObject({
      code: 2,
      err: expect.stringContaining('--pipeline'),
    });
  });

  it('stands in for a friends source too', async () => {
    const [site, user] = [await siteOf({ '/a': profile(['b']), '/b': profile([]) }), project()];
    const friends = { url: `${site.url}/{user}`, root: 'a', friend: '#friends a', delay: 0 };
    await runStream({ source: { friends } }, { record: user.path('old.warc.gz') });
    site.answer = () => 500;
    user.write('p.yaml', JSON.stringify({ streams: { s: { source: { friends }, only: ['user'], sinks: ['jsonl'] } } }));
    const { out } = await user.weir('replay', 'old.warc.gz', '--pipeline', 'p.yaml');
    expect(parseLines(out).flatMap(({ name, status }) => (status === 'fetched' ? name : []))).toEqual(['a', 'b']);
  });
});
