import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { promisify } from 'node:util';
import { beforeAll, expect, it } from 'vitest';
import { SHIPPED_REPORTS } from '../../store/reports/catalogue.js';
import { keepOut } from '../../store/torrents/purged.js';
import { storeTorrents } from '../../store/torrents/write.js';
import { chromiumPath } from '../support/browser.mjs';
import { hashOf, torrent, torrentFile } from '../support/events.js';
import { describeWith } from '../support/needs.js';
import { atEnd, scratch } from '../support/scratch.js';
import { range } from '../support/servers.js';
import { testStore } from '../support/stored.js';
import { bin } from '../support/weir.js';
import { serving, servingHere } from './site.js';
import { PHONE, visitor } from './visit.js';

const PATHS = [
  'books/红楼梦.txt',
  'books/山間的飛鳥.txt',
  'maps/Hauptstrasse.png',
  'maps/Große Brücke.png',
  'songs/The.Quiet.Harbour.flac',
  'songs/harbour, the quiet one.flac',
  'shows/Reed.S01E02.mkv',
];
const files = [...PATHS, ...range(3000).map((n) => `tiles/${n}.png`)].map((path) => ({ path, size: 1 }));

describeWith(chromiumPath, 'apt install chromium')('the search pages at their edges', () => {
  let store, url, unfilled, page;
  const { texts, soon, search } = visitor((opened) => (page = opened));
  const isInView = (selector) =>
    page
      .locator(selector)
      .first()
      .evaluate((element) => {
        const { top, bottom } = element.getBoundingClientRect();
        return top >= 0 && bottom <= innerHeight;
      });

  /** Runs the command that the page shows in a shell, from an empty folder, which must stay empty. */
  async function runShown(more = '') {
    const [cwd, [command]] = [scratch(), await texts('.empty dt')];
    const script = `weir() { "$NODE" "$WEIR" "$@"; }; ${command} ${more}`;
    await promisify(execFile)('/bin/sh', ['-c', script], { cwd, env: { NODE: process.execPath, WEIR: bin } });
    expect(readdirSync(cwd)).toEqual([]);
  }

  beforeAll(async () => {
    store = await testStore();
    await store.add([torrent(1, { name: 'Library', files }), torrent(2, { name: 'Almanac.2001.1080p.mkv' })]);
    const books = range(10_030).map((n) => torrent(100 + n, { name: `Almanac ${n}.epub` }));
    await storeTorrents(store.connection, books, Date.now());
    url = await servingHere(store);
    // A process holds only one store.
    const data = scratch();
    unfilled = { data, url: (await serving(['serve', '--port', '0', '--data', data])).url };
  });

  it('fills this store with the command under "Not stored", and warns of the public DHT', async () => {
    const { bytes, infohash } = torrentFile({ name: 'Fetched.txt', length: 5 });
    const cache = createServer((_, reply) => reply.end(bytes)).listen(0, '127.0.0.1');
    atEnd(() => cache.close());
    await once(cache, 'listening');
    await page.goto(url);
    await search(infohash);
    expect(await texts('.empty dd')).toEqual([expect.stringMatching(/public DHT.*your IP address/)]);
    const onLoopback = '--set bootstrap=127.0.0.1:9 --set host=127.0.0.1 --set allow_private=true';
    await runShown(`${onLoopback} --set 'caches=http://127.0.0.1:${cache.address().port}/{hash}'`);
    await page.reload();
    expect(await texts('.name')).toEqual(['Fetched.txt']);
  });

  it('calls a purged hash purged, and gives the command that lets it in again', async () => {
    await keepOut(store.connection, [[hashOf('junk'), 'builtin:fakes']]);
    for (const path of ['/search?q=', '/torrents/']) {
      await page.goto(url + path + hashOf('junk'));
      expect(await texts('.empty h2')).toEqual(['Purged']);
    }
    await runShown();
    await page.reload();
    expect(await texts('.empty h2')).toEqual(['Not stored']);
  });

  it('names the store in every command on every page', async () => {
    const commands = [];
    const reports = SHIPPED_REPORTS.map((name) => `/reports/${name}`);
    for (const path of [
      '/',
      '/search',
      `/torrents/${hashOf(0)}`,
      '/friends',
      '/pipeline',
      '/reports',
      '/sql',
      ...reports,
    ]) {
      const markup = await (await fetch(unfilled.url + path)).text();
      commands.push(...(markup.match(/\bweir [a-z][^<]*/g) ?? []));
    }
    expect(commands.length).toBeGreaterThan(reports.length);
    expect(commands.filter((command) => !command.includes(`--data ${unfilled.data}`))).toEqual([]);
  });

  it.each([
    ['紅樓夢', 0],
    ['山间的飞鸟', 1],
    ['Straße', 2],
    ['grosse bruecke', 3],
    ['"quiet harbour"', 4],
    ['harbour -"quiet harbour"', 5, 'only in the finder'],
    ['s1e2', 6],
    ['library "the quiet one"', 5],
  ])('finds the same file for %s in a search of paths and in the finder', async (query, index, isFinderOnly) => {
    const name = PATHS[index].split('/')[1];
    // A search leaves out the whole torrent for a term that any of its files has.
    if (!isFinderOnly) {
      await page.goto(`${url}/search?files=1`);
      await search(query);
      expect(await texts('.paths li')).toEqual([PATHS[index]]);
      await page.locator('.name').click();
      await soon('.file bdi').toEqual([name]);
    }
    await page.goto(`${url}/torrents/${hashOf(1)}?q=nothing`);
    await search(query);
    expect(await texts('.file bdi')).toEqual([name]);
    expect(await texts('#files [role=status]')).toEqual([expect.stringMatching(/^1 of 3,007 files/)]);
    expect(await texts('.file mark')).not.toEqual([]);
  });

  it('keeps to exact matching from a search of paths into the finder', async () => {
    await page.goto(`${url}/search?files=1&match=exact&q=harbour,`);
    await page.locator('.name').click();
    await soon('.file bdi').toEqual(['harbour, the quiet one.flac']);
    await search('Straße');
    expect(await texts('.file')).toEqual([]);
  });

  it('has the results or the error in view on a phone, and never scrolls sideways', async () => {
    await page.setViewportSize(PHONE);
    for (const [field, value, shown] of [
      ['Year', '2001', '.torrents > li'],
      ['Regular expression', '(', '[role=alert]'],
      ['Size from', 'lots', '[role=alert]'],
    ]) {
      await page.goto(url);
      await page.getByText('More filters').click();
      await page.getByLabel('Content', { exact: true }).selectOption('movie');
      await page.getByLabel(field, { exact: true }).fill(value);
      await search('almanac');
      expect(await isInView(shown), field).toBe(true);
    }
    const long = 'x'.repeat(200);
    for (const query of [`q=${hashOf('absent')}`, 'q=almanac', 'q=almanak', `q=almanac&exclude=${long}`, `q=${long}`]) {
      await page.goto(`${url}/search?${query}`);
      expect(await isInView('.torrents > li, .empty h2'), query).toBe(true);
      expect(await page.evaluate(() => document.documentElement.scrollWidth), query).toBe(PHONE.width);
    }
  });

  it('signs in with a token that is pasted into the address, or encoded for it', async () => {
    const token = 'k3+Zq/8w== a%41"é&b+';
    const guarded = await servingHere(store, token);
    for (const given of [token, encodeURIComponent(token)]) {
      await page.context().clearCookies();
      expect((await page.goto(`${guarded}/?apikey=${given}`)).status()).toBe(200);
      await search('library');
      expect(await texts('.name')).toEqual(['Library']);
    }
    for (const wrong of [token.slice(0, -1), `${token}x`, token.replace('+', ' '), ''])
      expect((await fetch(`${guarded}/?apikey=${wrong}`)).status, wrong).toBe(401);
  });

  it('shows that results are loading until they come', async () => {
    await page.goto(`${url}/search?q=almanac`);
    let release;
    const held = new Promise((resolve) => (release = resolve));
    await page.route('**/search?*', async (route) => (await held, route.continue()));
    await page.getByLabel('Content', { exact: true }).selectOption('movie');
    await soon('.loading').toEqual(['Searching…']);
    expect(await page.locator('#results').getAttribute('aria-busy')).toBe('true');
    release();
    await soon('.name').toEqual(['Almanac.2001.1080p.mkv']);
    expect(await texts('.loading')).toEqual(['']);
  });

  it.each([
    [`/torrents/${hashOf(1)}?offset=99000`, 'only 3,007 files', '.file'],
    ['/search?q=library&offset=25', 'only 1 result', '.name'],
    ['/search?q=almanac&offset=99000', 'no further than 10,000 rows', '.name'],
    ['/titles/film/almanac?offset=100', 'only 1 release', '.name'],
  ])('says why %s is past the end, and leads back', async (path, cause, rows) => {
    await page.goto(url + path);
    expect(await texts('.empty')).toEqual([expect.stringContaining(cause)]);
    await page.getByText('Go to the first page').click();
    await soon(rows).not.toEqual([]);
  });

  it('says at row 10,025 why no page follows, and that its counts are lower bounds', async () => {
    await page.goto(`${url}/search?category=book&offset=9975`);
    expect(await texts('.notice')).toEqual([]);
    await page.getByText('Next').click();
    await soon('.pager .muted').toEqual(['10,001 to 10,025']);
    expect(await texts('.notice')).toEqual([expect.stringMatching(/More torrents match.*add a filter/)]);
    expect(await texts('[data-facet=content] .value')).toEqual(['10,000+']);
  });

  it('says that the store is empty, and how to fill it', async () => {
    await page.goto(unfilled.url);
    await search('anything');
    expect(await texts('.empty h2')).toEqual(['No torrents yet']);
    expect(await texts('.empty dt')).toContain(`weir sample --data ${unfilled.data}`);
  });
});
