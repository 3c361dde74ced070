import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { columnChart } from '../../web/views/charts.js';
import { chromiumPath, launchChromium } from '../support/browser.mjs';
import { describeWith } from '../support/needs.js';
import { atEnd } from '../support/scratch.js';

const timeAt = (minutes, length) => (index) =>
  new Date(Date.UTC(2026, 0, 1, 22, index * minutes)).toISOString().slice(0, length).replace('T', ' ');
const SCALES = {
  levels: [String, 30],
  minutes: [timeAt(1, 16), 120],
  hours: [timeAt(60, 16), 48],
  'few hours': [timeAt(60, 16), 5],
  'days with a time': [timeAt(1440, 16), 13],
  days: [timeAt(1440, 10), 60],
};

describeWith(chromiumPath, 'apt install chromium')('a chart of many columns, on a phone', () => {
  it('has several labels on each axis that do not overlap, and a legend', async () => {
    const browser = await launchChromium();
    atEnd(() => browser.close());
    const page = await browser.newPage({ viewport: { width: 360, height: 700 } });
    for (const [name, [labelAt, length]] of Object.entries(SCALES)) {
      const columns = Array.from({ length }, (_, index) => ({
        label: labelAt(index),
        values: [(2_300_000 * (index + 1)) / length],
      }));
      const style = readFileSync('web/static/style.css', 'utf8');
      await page.setContent(
        `<style>${style}</style><main><section class="card">${columnChart(columns, ['nodes'])}</section></main>`,
      );
      expect(await page.locator('svg .end').allTextContents(), name).toEqual(['0', '1.5M', '3M']);
      expect(await page.locator('figcaption').innerText()).toBe('nodes');
      expect(await page.locator('.tick').count(), name).toBeGreaterThanOrEqual(4);
      const boxes = await page
        .locator('svg > text')
        .evaluateAll((texts) => texts.map((text) => text.getBoundingClientRect().toJSON()));
      const overlap = (a, b) =>
        a !== b && a.left < b.right && b.left < a.right && a.top + 2 < b.bottom && b.top + 2 < a.bottom;
      expect(
        boxes.filter((a) => a.left < 0 || a.right > 360 || boxes.some((b) => overlap(a, b))),
        name,
      ).toEqual([]);
    }
  });
});
