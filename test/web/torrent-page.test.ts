import { expect, it } from 'vitest';
import { chromiumPath, launchChromium } from '../support/browser.mjs';
import { hashOf, T0, torrent } from '../support/events.js';
import { describeWith } from '../support/needs.js';
import { atEnd } from '../support/scratch.js';
import { range } from '../support/servers.js';
import { testStore } from '../support/stored.js';
import { NASTY, NASTY_SHOWN, servingHere } from './site.js';

describeWith(chromiumPath, 'apt install chromium')("a torrent's page", () => {
  it("draws a swarm's history, and leads from a field to the torrents that have it", async () => {
    const store = await testStore();
    const estimates = range(1200).map((n) => ({
      type: 'swarm',
      time: T0 + n * 60e6,
      infohash: hashOf(1),
      seeders: n,
      leechers: 7,
    }));
    await store.add([torrent(1, { tags: ['a, b', NASTY] }), torrent(2, { tags: ['a, b'] }), torrent(3), ...estimates]);
    const browser = await launchChromium();
    atEnd(() => browser.close());
    const page = await browser.newPage();
    const texts = (selector) => page.locator(selector).allInnerTexts();
    const soon = (selector) => expect.poll(() => texts(selector).catch(() => []));
    await page.goto(`${await servingHere(store)}/torrents/${hashOf(1)}`);
    const { width } = await page.locator('#swarm figure:has(svg)').boundingBox();
    await page.locator('#swarm figure').hover({ position: { x: width - 20, y: 100 } });
    await soon('#swarm .tip').toEqual([expect.stringMatching(/seeders: 1,1\d\d\s+leechers: 7/)]);
    expect(await texts('#fields a')).toEqual(['a, b', NASTY_SHOWN]);
    await page.getByText('a, b').click();
    await soon('.name').toEqual(['torrent 2', 'torrent 1']);
  });
});
