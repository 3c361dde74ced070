import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from 'node:zlib';
import iconv from 'iconv-lite';
import { describe, expect, it } from 'vitest';
import { crawl } from '../../support/crawl.js';
import { profile, serve, serveGraph } from '../../support/friend-site.js';

const pageOf = ({ url }) => Number(url.searchParams.get('page') ?? 1);

describe('statuses', () => {
  it('keeps missing, forbidden, failed and friendless users apart', async () => {
    const cases = {
      friendless: [[], 'fetched'],
      gone: [(_, send) => send(410), 'missing'],
      soft404: [(_, send) => send(200, 'Nobody here'), 'missing'],
      locked: [(_, send) => send(403), 'forbidden'],
      broken: [(_, send) => send(500), 'failed'],
      busy: [(_, send) => send(429), 'failed'],
      reset: [(_, __, response) => response.destroy(), 'failed'],
      trickle: [(_, __, response) => response.write('<html>'), 'failed'],
      huge: [(_, send) => send(200, profile([]).padEnd(20_000)), 'failed'],
      bomb: [(_, send) => send(200, gzipSync(profile([]).padEnd(20_000)), { 'content-encoding': 'gzip' }), 'failed'],
      garbled: [(_, send) => send(200, 'plain', { 'content-encoding': 'gzip' }), 'failed'],
      loop: [({ path }, send) => send(302, '', { location: path }), 'failed'],
      nowhere: [(_, send) => send(302), 'failed'],
      brotli: [(_, send) => send(200, brotliCompressSync(profile([])), { 'content-encoding': 'br' }), 'fetched'],
      '..': [[], 'missing'],
    };
    const column = (at) => Object.fromEntries(Object.entries(cases).map(([name, pair]) => [name, pair[at]]));
    const site = await serveGraph({ a: Object.keys(cases), ...column(0) });
    const limits = { retries: 0, timeout: '3s', max_page_size: '10kB', max_redirects: 3, concurrency: 16 };
    const { statuses, run } = await crawl({ ...site.options, ...limits });
    expect(statuses).toEqual({ a: 'fetched', ...column(1) });
    expect(run.letters.map(({ reason }) => reason)).toEqual([
      'broken: status 500',
      'busy: status 429',
      'reset: other side closed',
      'trickle: no full reply in 3 s',
      'huge: the page is larger than max_page_size (10000 bytes)',
      'bomb: the page is larger than max_page_size (10000 bytes)',
      'garbled: the page is not valid gzip data',
      'loop: more than max_redirects (3) redirects',
      'nowhere: status 302 without a usable Location',
    ]);
  });

  it('follows a redirect whose Location is raw UTF-8', async () => {
    const location = Buffer.from('/u/ёж').toString('latin1');
    const site = await serveGraph({ a: (_, send) => send(301, Buffer.alloc(0), { location }), ёж: ['b'] });
    expect((await crawl(site.options)).statuses).toEqual({ a: 'fetched', b: 'missing' });
  });
});

describe('further pages', () => {
  it('end at a link back to an earlier one', async () => {
    const site = await serveGraph({
      a: (request, send) => send(200, profile([`f${pageOf(request)}`], pageOf(request) === 1 ? '?page=2' : '/u/a')),
    });
    expect(Object.keys((await crawl({ ...site.options, max_level: 1 })).statuses)).toEqual(['a', 'f1', 'f2']);
    expect(site.requests).toHaveLength(3);
  });

  it.each([[[]], [['b']]])('are followed past some that have only %j', async (between) => {
    const names = { 1: ['b'], 9: ['c'] };
    const a = (request, send) =>
      send(200, profile(names[pageOf(request)] ?? between, pageOf(request) < 9 ? `?page=${pageOf(request) + 1}` : ''));
    const site = await serveGraph({ a });
    expect((await crawl({ ...site.options, max_level: 1 })).statuses).toEqual({
      a: 'fetched',
      b: 'queued',
      c: 'queued',
    });
  });

  it.each([
    ['partial', {}],
    ['partial', { fields: { total: '#two' }, count_field: 'total' }],
    ['fetched', { fields: { total: '#one' }, count_field: 'total' }],
  ])('that bring no new names for ever leave the list %s, given %j', async (status, options) => {
    const counts = '<p id=one>1 friend<p id=two>2 friends</p>';
    const site = await serveGraph({
      a: (request, send) => send(200, profile(['b'], `?page=${pageOf(request) + 1}`, counts)),
    });
    const { statuses, log } = await crawl({ ...site.options, ...options, max_level: 1 });
    expect([statuses.a, site.requests.at(-1).path]).toEqual([status, '/u/a?page=11']);
    expect(log.includes('10 pages in a row have no new name')).toBe(status === 'partial');
  });

  it('are cut short at max_pages, with a warning', async () => {
    const site = await serveGraph({
      a: (request, send) => send(200, profile([`f${pageOf(request)}`], `?page=${pageOf(request) + 1}`)),
    });
    const { users, log, run } = await crawl({ ...site.options, max_level: 1, max_pages: 5 });
    expect(users).toHaveLength(6);
    expect(log).toContain('the list of a is cut short: it has more than max_pages (5) pages');
    expect(run.stages[0].drops.get('rest of a list')).toBe(1);
  });

  it('fail their user, and give no half list', async () => {
    const b = (request, send) => (pageOf(request) === 1 ? send(200, profile(['c'], '?page=2')) : send(500));
    const site = await serveGraph({ a: ['b'], b });
    expect((await crawl({ ...site.options, retries: 0 })).statuses).toEqual({ a: 'fetched', b: 'failed' });
  });
});

describe('the bounds of the site', () => {
  it('hold links, redirects, headers and cookies in', async () => {
    const other = await serve((_, send) => send(200, profile(['stranger'])));
    const site = await serveGraph({
      a: (_, send) => send(200, profile(['b'], `${other.origin}/more`), { 'set-cookie': 'session=renewed; Path=/' }),
      b: (_, send) => send(302, '', { location: `${other.origin}/login` }),
    });
    const account = {
      cookies: 'Cookie: session=old; theme=dark\n',
      headers: 'Authorization: Bearer t\r\n\r\nX-App: 1, 2',
    };
    const { statuses, log } = await crawl({ ...site.options, ...account });
    expect(other.requests).toEqual([]);
    expect(statuses).toEqual({ a: 'partial', b: 'forbidden' });
    expect(log).toContain('page 2: it leads off the site');
    expect(
      site.requests.slice(1).map(({ headers }) => [headers.cookie, headers.authorization, headers['x-app']]),
    ).toEqual([
      ['session=old; theme=dark', 'Bearer t', '1, 2'],
      ['theme=dark; session=renewed', 'Bearer t', '1, 2'],
    ]);
  });
});

describe('as in a browser', () => {
  const friendsOfRoot = async (a, options = {}, routes = {}) => {
    const { users } = await crawl({ ...(await serveGraph({ a }, routes)).options, max_level: 1, ...options });
    return users.slice(1).map(({ name }) => name);
  };
  /** A frame of one stored block. */
  function zstd(text) {
    const head = Buffer.from('28b52ffd0050000000', 'hex');
    head.writeUIntLE(text.length * 8 + 1, 6, 3);
    return Buffer.concat([head, Buffer.from(text)]);
  }

  it.each([
    ['deflate', deflateSync],
    ['deflate', deflateRawSync],
    ['X-Gzip', gzipSync],
    ['gzip', (text) => gzipSync(text).subarray(0, -8)],
    ['gzip, br', (text) => brotliCompressSync(gzipSync(text))],
    ['zstd', zstd],
    ['UTF-8', String],
  ])('a body is read with Content-Encoding: %s (%#)', async (encoding, pack) => {
    const a = (_, send) => send(200, pack(profile(['b'])), { 'content-encoding': encoding });
    expect(await friendsOfRoot(a)).toEqual(['b']);
  });

  it.each([
    ['<meta http-equiv=Refresh content="0; URL=\'/moved\'">', {}, ['b']],
    ['', { refresh: '1;url=/moved' }, ['b']],
    ['<meta http-equiv=refresh content="900; url=/moved">', {}, []],
    [profile(['c'], '', '<noscript><meta http-equiv=refresh content="0; url=/moved"></noscript>'), {}, ['c']],
  ])('a prompt refresh of a page without friends is a redirect (%#)', async (body, headers, expected) => {
    const routes = { '/moved': (_, send) => send(200, profile(['b'])) };
    expect(await friendsOfRoot((_, send) => send(200, body, headers), {}, routes)).toEqual(expected);
  });

  it('a query is in the charset of its page, which `encoding` gives where the site does not', async () => {
    const pages = { '/u/a': profile(['Ёж'], '?after=Ёж'), '/u/a?after=%A8%E6': profile(['Уж']) };
    const a = ({ path }, send) => send(200, iconv.encode(pages[path], 'windows-1251'));
    expect(await friendsOfRoot(a, { encoding: 'Windows-1251' })).toEqual(['Ёж', 'Уж']);
  });
});
