import { afterEach, beforeAll, expect, it } from 'vitest';
import { chromiumPath, launchChromium } from '../support/browser.mjs';
import { hashOf, sighting, T0, torrent } from '../support/events.js';
import { describeWith } from '../support/needs.js';
import { atEnd } from '../support/scratch.js';
import { testStore } from '../support/stored.js';
import { servingHere } from './site.js';

const TOKEN = 'a-long-enough-token';
const DAY = 86_400e6;
const file = (path) => ({ path, size: 1 });
const daysAgo = (days) => Date.now() * 1000 - days * DAY;
const DEEP = `${Array.from({ length: 12 }, (_, n) => `folder number ${n}`).join('/')}/the file at the bottom.txt`;
const torrents = [
  torrent(1, { name: 'Amélie (2001) 1080p.mkv', size: 9e9 }),
  torrent(2, { name: 'Amelie soundtrack.flac', time: daysAgo(3) }),
  torrent(3, { name: 'Amelie script.pdf', time: daysAgo(20) }),
  torrent(4, {
    name: 'Tiles',
    files: [...Array.from({ length: 2500 }, (_, n) => file(`maps/tile ${n}.png`)), file('maps/harbour tile.png')],
  }),
  torrent(5, { name: 'Nested', files: [file(DEEP)] }),
  ...Array.from({ length: 30 }, (_, n) => torrent(100 + n, { name: `Almanac ${n}.epub` })),
];

describeWith(chromiumPath, 'apt install chromium')('the search pages in Chromium', () => {
  const errors = [];
  let url, guarded, page;
  const texts = (selector) => page.locator(selector).allInnerTexts();
  const soon = (selector) => expect.poll(() => texts(selector).catch(() => []));
  const focused = () => page.evaluate(() => document.activeElement.name);
  const feedLink = () => page.getByRole('link', { name: 'RSS' }).evaluate((link) => link.href);

  beforeAll(async () => {
    const store = await testStore();
    const swarm = (n, seeders) => ({ type: 'swarm', time: T0, infohash: hashOf(n), seeders, leechers: 0 });
    await store.add([...torrents, swarm(1, 7), swarm(3, 2), sighting(1, { time: daysAgo(0.1) })]);
    [url, guarded] = [await servingHere(store), await servingHere(store, TOKEN)];
    // Under this name the server is no secure context, just as on another machine.
    const browser = await launchChromium('--host-resolver-rules=MAP weir.test 127.0.0.1', '--no-proxy-server');
    atEnd(() => browser.close());
    // One page for all, since each new one starts a process.
    page = (await browser.newPage()).on('pageerror', (error) => errors.push(error.message));
  });

  afterEach(() => expect(errors.splice(0)).toEqual([]));

  it('stays signed in after a token in the address, and links a feed whose key opens nothing else', async () => {
    await page.goto(`${guarded}/?apikey=${TOKEN}`);
    await page.getByRole('searchbox').fill('amelie');
    await page.keyboard.press('Enter');
    await soon('.heading h2').toEqual(['3 torrents']);
    const feed = new URL(await feedLink());
    expect(feed.href).not.toContain(TOKEN);
    expect(await (await fetch(feed)).text()).toContain('<title>Amélie (2001) 1080p.mkv</title>');
    const key = feed.searchParams.get('key');
    for (const path of [`/search?key=${key}`, `/api/v1/search?key=${key}`, `/api?apikey=${key}`, '/search.rss?key=0'])
      expect((await fetch(guarded + path)).status, path).toBe(401);
  });

  it('says why nothing was found', async () => {
    for (const [query, words] of [
      [hashOf('absent'), 'Not stored'],
      [`magnet:?xt=urn:btih:${hashOf('absent')}`, 'Not stored'],
      [`magnet:?xt=urn:btih:${hashOf(1).slice(1)}`, 'it has 39 characters'],
      ['magnet:?dn=Amelie', 'names no torrent'],
      ['amelie 2001', 'best match'],
    ]) {
      await page.goto(`${url}/search?match=exact&q=${encodeURIComponent(query)}`);
      expect(await texts('.empty'), query).toEqual([expect.stringContaining(words)]);
    }
    await page.getByRole('link', { name: 'best match' }).click();
    await soon('mark').toEqual(['Amélie', '2001']);
  });

  it('pages a long file list in the order shown, and finds a file in it', async () => {
    await page.goto(`${url}/torrents/${hashOf(4)}`);
    expect((await texts('.file bdi')).at(-1)).toBe('tile 998.png');
    await page.getByText('Next').click();
    await soon('.pager .muted').toEqual(['1,001 to 2,000 of 2,501']);
    expect((await texts('.file bdi'))[0]).toBe('tile 999.png');
    await page.getByLabel('Find a file').fill('TILE 2345');
    await page.keyboard.press('Enter');
    await soon('.file bdi').toEqual(['tile 2345.png']);
  });

  it('shows the one file that has both terms', async () => {
    await page.goto(`${url}/search?q=tile+harbour&files=1`);
    expect(await texts('.paths li')).toEqual(['maps/harbour tile.png']);
    await page.locator('.name').click();
    await soon('.file bdi').toEqual(['harbour tile.png']);
  });

  it('keeps the focus in a list, and shows the form as the results are after Back', async () => {
    await page.goto(`${url}/search?q=amelie`);
    const list = page.getByLabel('Category');
    await list.press('ArrowDown');
    await soon('.name').toEqual(['Amélie (2001) 1080p.mkv']);
    expect(await focused()).toBe('category');
    await page.goBack();
    await soon('.heading h2').toEqual(['3 torrents']);
    expect(await list.inputValue()).toBe('');

    await page.goto(url);
    await list.selectOption('audio');
    await page.getByRole('button', { name: 'Search' }).click();
    await soon('.name').toEqual(['Amelie soundtrack.flac']);
    await page.goBack();
    await expect.poll(() => list.inputValue()).toBe('');
  });

  it('keeps the query on Escape', async () => {
    await page.goto(`${url}/search?q=amelie`);
    await page.getByRole('searchbox').press('Escape');
    expect(await page.getByRole('searchbox').inputValue()).toBe('amelie');
  });

  it('copies the magnet link over plain HTTP', async () => {
    await page.goto(`${guarded.replace('127.0.0.1', 'weir.test')}/torrents/${hashOf(4)}?apikey=${TOKEN}`);
    expect(await page.evaluate(() => window.isSecureContext)).toBe(false);
    await page.getByText('Copy link').click();
    await page.getByLabel('Find a file').press('ControlOrMeta+V');
    expect(await page.getByLabel('Find a file').inputValue()).toBe(`magnet:?xt=urn:btih:${hashOf(4)}&dn=Tiles`);
  });

  it('links a feed of new matches, whatever the order and the page', async () => {
    await page.goto(`${url}/search?q=lie&sort=size&offset=1`);
    const titles = (await (await fetch(await feedLink())).text()).match(/(?<=<title>)Am[^<]+/g);
    expect(titles).toEqual(['Amelie soundtrack.flac', 'Amelie script.pdf', 'Amélie (2001) 1080p.mkv']);
  });

  it('marks the field of a reversed range', async () => {
    for (const [query, field] of [
      ['min_size=2GB&max_size=1GB', 'max_size'],
      ['since=1d&until=1w', 'until'],
      ['year=2009-2001', 'year'],
    ]) {
      expect((await page.goto(`${url}/search?${query}`)).status()).toBe(400);
      expect(await page.locator('[aria-invalid=true]').getAttribute('name')).toBe(field);
      expect(await texts('[role=alert]')).toEqual([expect.stringMatching(/less than|before/)]);
    }
  });

  it('reads 1w as a week and 1M as a month', async () => {
    await page.goto(`${url}/search?q=amelie&since=1w`);
    expect(await texts('.name')).toEqual(['Amelie soundtrack.flac']);
    await page.goto(`${url}/search?q=amelie&since=1M&sort=newest`);
    expect(await texts('.name')).toEqual(['Amelie soundtrack.flac', 'Amelie script.pdf']);
  });

  it('keeps a search with a repeated parameter the same on page 2', async () => {
    await page.goto(`${url}/search?q=almanac&q=amelie&category=book&category=audio`);
    await page.getByText('Next').click();
    await soon('.name').toEqual([4, 3, 2, 1, 0].map((n) => `Almanac ${n}.epub`));
    expect(await texts('.heading h2')).toEqual(['30 torrents']);
  });

  it('shows seeders and when last seen, and orders and filters by them', async () => {
    await page.goto(`${url}/search?sort=seeders&min_seeders=1`);
    expect(await texts('.seeders')).toEqual(['7 seeders', '2 seeders']);
    await page.goto(`${url}/search?sort=seen&seen_since=1w`);
    expect(await texts('time:has-text("seen")')).toEqual(['seen 2 hours ago', 'seen 3 days ago']);
  });

  it('fits 320 px, with legible names twelve folders deep', async () => {
    await page.setViewportSize({ width: 320, height: 600 });
    for (const path of ['/', '/search?q=amelie&year=2001', `/torrents/${hashOf(5)}`]) {
      await page.goto(url + path);
      expect(await page.evaluate(() => document.documentElement.scrollWidth), path).toBe(320);
    }
    for (const name of await page.locator('.tree bdi').all())
      expect((await name.boundingBox()).width).toBeGreaterThan(80);
  });
});
