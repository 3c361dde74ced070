import { beforeAll, expect, it } from 'vitest';
import { chromiumPath } from '../support/browser.mjs';
import { hashOf, T0, torrent } from '../support/events.js';
import { describeWith } from '../support/needs.js';
import { testStore } from '../support/stored.js';
import { servingHere } from './site.js';
import { PHONE, visitor } from './visit.js';

const NAMES = {
  film: 'Kingfisher.2014.1080p.BluRay.x264-GRP.mkv',
  smallFilm: 'Kingfisher (2014) 720p.mp4',
  undatedFilm: 'KINGFISHER.DVDRip.XviD.avi',
  fake: 'Kingfisher.2014.1080p.FREE.mkv.exe',
  sequel: 'Kingfisher.Returns.2016.1080p.mkv',
  book: 'Kingfisher field guide.epub',
  original: 'Marée.1984.720p.mkv',
  remake: 'Maree.2021.2160p.mkv',
  s1e4: 'Reed.S01E04.1080p.WEB.mkv',
  s1e1: 'Reed.S01E01.720p.HDTV.mkv',
  s1e1and2: 'Reed.S01E01E02.1080p.WEB.mkv',
  s3: 'Reed.S03.1080p.BluRay.mkv',
  s3e2: 'Reed.S03E02.720p.HDTV.mkv',
  special: 'Reed.S00E01.720p.HDTV.mkv',
  longer: 'Reed.in.Winter.S01E03.1080p.mkv',
  anime2: '[Subs] Heron Days - 02 [1080p].mkv',
  anime300: '[Subs] Heron Days - 300 [1080p].mkv',
  twoLanguages: 'Зимородок / Halcyon (2003) BDRip 1080p.mkv',
  marked: `C++ & <b>"Co" 100% #1.2009.1080p.mkv`,
};
const named = (...keys) => keys.map((key) => NAMES[key]);

describeWith(chromiumPath, 'apt install chromium')('browsing in Chromium', () => {
  let url, page;
  const { texts, soon, search } = visitor((opened) => (page = opened));
  const facet = async (name) => (await texts(`[data-facet=${name}] a`)).map((text) => text.replace(/\s+/g, ' '));
  const rowOf = (key) => page.locator(`[data-infohash="${hashOf(Object.keys(NAMES).indexOf(key))}"]`);
  const grid = () =>
    page
      .locator('.season')
      .evaluateAll((rows) =>
        rows.map((row) => [
          row.firstElementChild.textContent,
          ...[...row.querySelectorAll('.cell')].map((cell) => `${cell.textContent} ${cell.classList[1]}`),
        ]),
      );

  beforeAll(async () => {
    const store = await testStore();
    // A dump's row, which the crawled torrent replaces. The search index still has both.
    await store.add([torrent(5, { name: 'Kingfisher.1999.480p.avi', files: [] })]);
    const swarm = (n, seeders) => ({ type: 'swarm', time: T0, infohash: hashOf(n), seeders, leechers: 0 });
    const torrents = Object.values(NAMES).map((name, n) => torrent(n, { name, size: 2 ** 30, verified: true }));
    await store.add([...torrents, swarm(0, 5), swarm(1, 2), swarm(3, 9999)]);
    url = await servingHere(store);
  });

  it('says on the start page what the store holds, and leads to it', async () => {
    await expect
      .poll(async () => (await page.goto(url), texts('.holdings h2')))
      .toEqual(['This store holds 19 torrents of 19.0 GiB']);
    await page.getByRole('link', { name: '2 Anime' }).click();
    await soon('.name').toEqual(named('anime300', 'anime2'));
  });

  it('counts the results by content, resolution and year, and filters by each count', async () => {
    await page.goto(url);
    await search('kingfisher');
    expect(await facet('content')).toEqual(['Movie 4', 'Ebook 1', 'Fake 1']);
    await page.getByRole('link', { name: 'Movie 4' }).click();
    await soon('.heading h2').toEqual(['4 torrents']);
    expect(await facet('content')).toEqual(['Movie 4', 'Ebook 1', 'Fake 1']);
    expect(await facet('resolution')).toEqual(['1080p 2', '720p 1']);
    expect(await facet('year')).toEqual(['2016 1', '2014 2']);
    expect(await texts('.facets [aria-current=true] span:first-child')).toEqual(['Movie']);
    await page.getByRole('link', { name: '1080p 2' }).click();
    await soon('.name').toEqual(named('film', 'sequel'));
    await page.getByRole('link', { name: '2016 1' }).click();
    await soon('.name').toEqual(named('sequel'));
    await page.getByRole('link', { name: '2016 1' }).click();
    await soon('.name').toEqual(named('film', 'sequel'));
    await page.getByRole('link', { name: 'Resolution: 1080p' }).click();
    await soon('.heading h2').toEqual(['4 torrents']);
  });

  it("narrows the search by a result's tag", async () => {
    await page.goto(`${url}/search?q=kingfisher`);
    await rowOf('smallFilm').getByRole('link', { name: '720p', exact: true }).click();
    await soon('.name').toEqual(named('smallFilm'));
  });

  it('puts a program that poses as a film last, and warns of it', async () => {
    await page.goto(`${url}/search?q=kingfisher`);
    expect((await texts('.name')).at(-1)).toBe(NAMES.fake);
    expect(await texts('li:has(.fake) .name')).toEqual(named('fake'));
    await page.getByText(NAMES.fake).click();
    await soon('.alert').toEqual([expect.stringContaining('may be malware')]);
  });

  it('shows the results of a corrected word, says so, and goes on with that word', async () => {
    await page.goto(url);
    await search('kingfsher 2014');
    expect(await texts('.notice')).toEqual(['Nothing matches “kingfsher 2014”. Showing results for kingfisher 2014.']);
    expect(await texts('.name')).toEqual(named('film', 'smallFilm', 'fake'));
    await page.getByRole('link', { name: '720p 1' }).click();
    await soon('.name').toEqual(named('smallFilm'));
    expect(await page.getByRole('searchbox').inputValue()).toBe('kingfisher 2014');
  });

  it('leads from a release to the others of its film, without the fake and the sequel', async () => {
    await page.goto(`${url}/torrents/${hashOf(1)}`);
    await page.getByRole('link', { name: 'Kingfisher (2014)' }).click();
    await soon('.name').toEqual(named('film', 'smallFilm', 'undatedFilm'));
    expect(await texts('h1')).toEqual(['Kingfisher (2014)']);
    await page.getByRole('link', { name: '720p 1' }).click();
    await soon('.name').toEqual(named('smallFilm'));
  });

  it('tells a remake from the original, in any spelling', async () => {
    await page.goto(`${url}/search?q=maree`);
    await rowOf('original').locator('.title').click();
    await soon('.name').toEqual(named('original'));
    await page.getByRole('link', { name: '2021 1' }).click();
    await soon('.name').toEqual(named('remake'));
    await page.getByRole('link', { name: 'All years' }).click();
    await soon('.name').toEqual(named('remake', 'original'));
  });

  it("finds each release on its title's page", async () => {
    await page.goto(`${url}/search`);
    const links = await page
      .locator('.torrents > li:has(.title)')
      .evaluateAll((rows) => rows.map((row) => [row.dataset.infohash, row.querySelector('.title').href]));
    expect(links).toHaveLength(17);
    for (const [hash, href] of links) expect(await (await fetch(href)).text(), href).toContain(hash);
  });

  it('shows the seasons and episodes of a series with their gaps, and leads to each', async () => {
    await page.goto(`${url}/search?q=reed`);
    await rowOf('s1e4').locator('.title').click();
    await soon('.name').toHaveLength(6);
    expect(await grid()).toEqual([
      ['Specials', '1 stored'],
      ['Season 1', '1 stored', '2 stored', '3 missing', '4 stored'],
      ['Season 2', 'Missing missing'],
      ['Season 3', '1 packed', '2 stored', 'Whole season stored'],
    ]);
    expect((await texts('.name')).slice(3)).toEqual(named('s1e4', 's3', 's3e2'));
    for (const [label, releases] of [
      ['Season 1, episode 1: 2 releases', ['s1e1and2', 's1e1']],
      ['Season 3, episode 1: only as a whole season', ['s3']],
      ['Specials, episode 1: 1 release', ['special']],
    ]) {
      await page.getByRole('link', { name: label }).click();
      await expect.poll(async () => (await texts('.name').catch(() => [])).sort()).toEqual(named(...releases).sort());
    }
  });

  it('shows a long gap as one cell, for a show without seasons too, within a phone', async () => {
    await page.setViewportSize(PHONE);
    await page.goto(`${url}/titles/series/heron-days`);
    expect(await grid()).toEqual([['Episodes', '1 missing', '2 stored', '3–299 missing', '300 stored']]);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(PHONE.width);
    await page.getByRole('link', { name: 'Episode 300' }).click();
    await soon('.name').toEqual(named('anime300'));
  });

  it('refuses a title that it lacks, and a season that is no number', async () => {
    for (const [path, status] of [
      ['film/reed', 404],
      ['film/kingfisher?year=1999', 404],
      ['album/reed', 404],
      ["series/'", 404],
      ['series/reed?season=x', 400],
    ])
      expect((await fetch(`${url}/titles/${path}`)).status, path).toBe(status);
  });
});
