import { expect } from 'vitest';

/** What tests do on /friends. `current` gives the browser's page. */
export const friendsPage = (current) => ({
  soon: (selector) =>
    expect.poll(() =>
      current()
        .locator(selector)
        .allInnerTexts()
        .catch(() => []),
    ),
  overflow: () =>
    current()
      .locator('html')
      .evaluate((root) => root.scrollWidth - root.clientWidth),
  async search(text) {
    await current().getByLabel('User', { exact: true }).fill(text);
    await Promise.all([current().waitForEvent('load'), current().keyboard.press('Enter')]);
  },
});
