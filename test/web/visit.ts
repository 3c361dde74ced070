import { afterEach, beforeAll, expect } from 'vitest';
import { launchChromium } from '../support/browser.mjs';
import { atEnd } from '../support/scratch.js';

export const [PHONE, DESKTOP] = [
  { width: 320, height: 568 },
  { width: 1280, height: 720 },
];

/** One page for a whole suite, since each new one starts a process. A script's error on it fails the test. */
export function visitor(onPage) {
  const errors = [];
  let page;
  beforeAll(async () => {
    // Under such a name a server is no secure context, just as on another machine.
    const browser = await launchChromium('--host-resolver-rules=MAP *.test 127.0.0.1', '--no-proxy-server');
    atEnd(() => browser.close());
    page = await browser.newPage({ viewport: DESKTOP });
    onPage(page.on('pageerror', (error) => errors.push(error.message)));
  });
  afterEach(async () => {
    await page.unrouteAll({ behavior: 'ignoreErrors' });
    await page.setViewportSize(DESKTOP);
    expect(errors.splice(0)).toEqual([]);
  });
  const texts = (selector) => page.locator(selector).allInnerTexts();
  return {
    texts,
    soon: (selector) => expect.poll(() => texts(selector).catch(() => [])),
    async search(text) {
      await page.getByRole('searchbox').fill(text);
      await Promise.all([page.waitForEvent('load'), page.keyboard.press('Enter')]);
    },
  };
}
