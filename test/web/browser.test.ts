import { afterEach, beforeAll, beforeEach, expect, it } from 'vitest';
import { toJson } from '../../engine/event-json.js';
import { SHIPPED_REPORTS } from '../../store/reports/catalogue.js';
import { chromiumPath, launchChromium } from '../support/browser.mjs';
import { hashOf, torrent } from '../support/events.js';
import { describeWith } from '../support/needs.js';
import { atEnd, scratch } from '../support/scratch.js';
import { filledStore, NASTY, NASTY_SHOWN, serving } from './site.js';

describeWith(chromiumPath, 'apt install chromium')('in Chromium', () => {
  let browser, url, page, complaints;
  const texts = (selector) => page.locator(selector).allInnerTexts();
  const soon = (selector) => expect.poll(() => texts(selector).catch(() => []));
  async function pointAtLastColumn() {
    const { width } = await page.locator('figure:has(svg)').boundingBox();
    await page.locator('figure').hover({ position: { x: width - 15, y: 100 } });
  }

  beforeAll(async () => {
    const { data } = await filledStore();
    ({ url } = await serving(['serve', '--port', '0', '--data', data]));
    // A page shows the previous answer of a report that is slow, as it may be on a busy machine.
    for (const name of SHIPPED_REPORTS) await fetch(`${url}/api/v1/reports/${name}`);
    browser = await launchChromium();
    atEnd(() => browser.close());
  });

  beforeEach(async () => {
    [page, complaints] = [await browser.newPage(), []];
    page.on('pageerror', (error) => complaints.push(error.message));
    page.on(
      'console',
      (message) => /Security Policy|attribute/.test(message.text()) && complaints.push(message.text()),
    );
    page.on('request', (request) => request.url().startsWith('http://127.0.0.1:') || complaints.push(request.url()));
  });

  afterEach(async () => {
    await page.close();
    expect(complaints).toEqual([]);
  });

  it('searches and opens a torrent by keyboard alone', async () => {
    await page.goto(url);
    expect(await texts('section:has(h2:text("Most announced")) .name')).toEqual([
      'Harbour.Lights.S01E02.1080p.mkv',
      'ＬＩＧＨＴhouse songs',
      NASTY_SHOWN,
    ]);
    for (const key of ['Escape', '/', ...'light', 'Enter']) await page.keyboard.press(key);
    await page.waitForURL(`${url}/search?q=light`);
    expect(await texts('mark')).toEqual(['Light', 'ＬＩＧＨＴ']);
    for (const key of ['j', 'j', 'k', 'j', 'Enter']) await page.keyboard.press(key);
    await page.waitForURL(`${url}/torrents/${hashOf(2)}`);
    expect(await texts('.tree bdi')).toEqual(['cd 1', '2 Lantern.flac', '10 Fog.flac', 'cover.jpg']);
    expect(await texts('summary .value')).toEqual(['2 files, 5.0 KiB']);
    await pointAtLastColumn();
    await soon('.tip > div').toEqual(['2026-01-02 06:00\nannounces: 2\nlookups: 3\nsamples: 0']);
    expect(await page.getByText('Open magnet link').getAttribute('href')).toContain(`btih:${hashOf(2)}`);
  });

  it('widens a search to paths, and carries the marks into the file tree', async () => {
    await page.goto(`${url}/search?q=lantern`);
    await page.getByText('look in file paths too').click();
    await soon('.paths li').toEqual(['cd 1/2 Lantern.flac']);
    await page.locator('.name').click();
    await soon('.tree mark').toEqual(['Lantern']);
  });

  it('filters, sorts and pages, with all of it in the address', async () => {
    await page.goto(`${url}/search`);
    await page.getByLabel('Category').selectOption('book');
    await page.waitForURL(`${url}/search?category=book`);
    expect(await texts('.heading h2')).toEqual(['30 torrents']);
    await page.getByText('Next').click();
    await soon('.name').toEqual([4, 3, 2, 1, 0].map((n) => `Almanac ${n}.epub`));
    await page.getByText('More filters').click();
    await page.getByLabel('Size from').fill('lots');
    await page.keyboard.press('Enter');
    await soon('[role=alert]').toEqual([expect.stringContaining('expected a size')]);
    expect(await page.getByLabel('Size from').inputValue()).toBe('lots');
  });

  it('pages through a long file list', async () => {
    await page.goto(`${url}/torrents/${hashOf(4)}`);
    await page.getByText('Next').click();
    await soon('.pager .muted').toEqual(['1,001 to 1,200 of 1,200']);
    expect(await page.locator('.file').count()).toBe(200);
  });

  it('suggests a name, shows the chains, and follows one', async () => {
    await page.goto(`${url}/friends`);
    await page.getByLabel('User', { exact: true }).fill('foxx');
    await page.keyboard.press('Enter');
    await page.locator('.empty').getByText('Fox', { exact: true }).click();
    await soon('.chain a').toEqual(['Otter', 'Badger', 'Fox']);
    expect(await page.locator('.across path').count()).toBe(4);
    await page.locator('figure:has(svg)').hover();
    await soon('.tip > div').toEqual(['1\nusers: 3']);
    await page.locator('.across a', { hasText: 'Heron' }).click();
    await soon('h2').toContain('Heron is 1 step from the root');
  });

  it('keeps crawled text as text, and every page within a phone', async () => {
    await page.setViewportSize({ width: 360, height: 700 });
    const typed = encodeURIComponent(NASTY);
    const withText = [
      '/',
      `/search?q=${typed}&files=1`,
      `/torrents/${hashOf(3)}`,
      `/friends?user=${typed}`,
      '/reports/top-torrents',
    ];
    for (const path of [
      ...withText,
      '/friends',
      '/pipeline',
      '/reports',
      ...SHIPPED_REPORTS.map((name) => `/reports/${name}`),
    ]) {
      expect((await page.goto(url + path)).status(), path).toBe(200);
      expect(await page.locator('main img').count(), path).toBe(0);
      expect(await page.evaluate(() => document.documentElement.scrollWidth), path).toBe(360);
      if (withText.includes(path)) expect(await page.locator('main').textContent(), path).toContain(NASTY_SHOWN);
    }
  });

  it('gives feeds that parse as XML', async () => {
    await page.goto(url);
    for (const path of ['/search.rss?q=onerror', '/api?t=search&q=onerror']) {
      const title = await page.evaluate(async (address) => {
        const feed = new DOMParser().parseFromString(await (await fetch(address)).text(), 'text/xml');
        return (feed.querySelector('parsererror') ?? feed.querySelector('item title')).textContent;
      }, path);
      expect(title).toBe(NASTY_SHOWN);
    }
  });

  it('follows a run from its empty store to its end', async () => {
    const run = await serving(['run', 'jsonl', '--set', 'paths=-', '--serve', '0', '--data', scratch()]);
    for (const path of ['/', '/friends', '/reports']) {
      await page.goto(run.url + path);
      expect(await texts('.empty h2')).toEqual([expect.stringMatching(/^No .* yet$/)]);
    }
    await page.goto(`${run.url}/pipeline`);
    expect(await page.locator('.across .box').count()).toBe(await page.locator('[data-stage]').count());
    run.stdin.write(`${[1, 2, 3].map((n) => `${JSON.stringify(toJson(torrent(n)))}\n`).join('')}not JSON\n`);
    await soon('[data-stage="torrents/clickhouse"] [data-label=Out]').toEqual(['3']);
    await soon('.stages .bad').toEqual(['1']);
    const metrics = await (await fetch(`${run.url}/metrics`)).text();
    expect(metrics).toContain('weir_stage_out_total{pipeline="jsonl",stage="torrents/clickhouse"} 3\n');
    expect(await (await fetch(`${run.url}/api/v1/search?q=torrent`)).json()).toMatchObject({ total: 3 });
    expect((await run.stop()).code).toBe(0);
    await soon('.lead .state').toEqual(['Stopped']);
  });
});
