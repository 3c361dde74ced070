import { afterEach, beforeAll, beforeEach, expect, it } from 'vitest';
import { chromiumPath, launchChromium } from '../support/browser.mjs';
import { eventsOf } from '../support/friend-site.js';
import { describeWith } from '../support/needs.js';
import { atEnd } from '../support/scratch.js';
import { testStore } from '../support/stored.js';
import { friendsPage } from './friends-page.js';
import { servingHere } from './site.js';

const town = { u1: ['u2', 'ann', 'Ann'], u2: ['u3'], u3: ['walter'], u9: ['u3'] };
const ofTown = (crawl) => ({ crawl, case_sensitive: true, lists_read: 2, whole: true });
const TOWNS = [
  ...eventsOf('town.test', town, 'u1', ofTown('first')),
  ...eventsOf('town.test', town, 'u9', ofTown('second')),
  ...eventsOf('city.test', { u3: ['u2'] }, 'u3'),
];
const removal = (friend, handle) => ({ friend, handle, change: 'removed', time: '2026-01-05T10:00:00.000Z' });
const TOWN_DETAILS = {
  u1: { fields: { name: 'Ann Smith' }, changes: Array.from({ length: 117 }, (_, n) => removal(`x${n}`)) },
  u9: { fields: { name: 'Ann Smith' } },
  ann: { changes: [removal('id7', 'gone.test')] },
  Ann: { changes: [removal('walter')] },
};

describeWith(chromiumPath, 'apt install chromium')('the friends page, on two sites and with two roots', () => {
  let browser, url, page;
  const { soon, search, overflow } = friendsPage(() => page);

  beforeAll(async () => {
    const store = await testStore();
    await store.add(
      TOWNS.map((event) => ({
        ...event,
        ...TOWN_DETAILS[event.name],
        url: `https://${event.site}/users/${event.name}`,
      })),
    );
    url = await servingHere(store);
    browser = await launchChromium();
    atEnd(() => browser.close());
  });
  beforeEach(async () => {
    page = await browser.newPage();
    await page.goto(`${url}/friends`);
  });
  afterEach(() => page.close());

  it('offers a choice between two users of one name', async () => {
    await search('ann smith');
    await soon('.empty .people a').toEqual(['Ann Smith (u1) on town.test', 'Ann Smith (u9) on town.test']);
    await page.getByText('(u9) on town.test').click();
    await soon('.card h2').toContain('Ann Smith (u9) is a root on town.test');
  });

  it.each([
    ['Ann Smiht', ['Ann Smith (u1) on town.test', 'Ann Smith (u9) on town.test']],
    ['https://town.test/users/waltre/friends', ['walter on town.test']],
  ])('suggests who %s may be', async (typed, suggestions) => {
    await search(typed);
    await soon('.empty .people a').toEqual(suggestions);
  });

  it('says how many changes there are, and leads to all of them', async () => {
    await soon('.changes p').toEqual(['The latest 10 of 119. Show all']);
    await page.getByText('Show all').click();
    await soon('.pager .muted').toEqual(['1 to 100 of 119']);
    const first = await page.locator('tbody td + td').allInnerTexts();
    await page.getByText('Next').click();
    await soon('.pager .muted').toEqual(['101 to 119 of 119']);
    expect(new Set([...first, ...(await page.locator('tbody td + td').allInnerTexts())]).size).toBe(119);
  });

  it("shows each one's own changes where letter case matters, and those of a friend who is no longer reached", async () => {
    await search('Ann');
    await soon('.changes td + td').toEqual(['Ann removed walter']);
    await search('ann');
    await soon('.changes td + td').toEqual(['ann removed gone.test']);
    const [response] = await Promise.all([page.waitForResponse(/user=id7/), page.getByText('gone.test').click()]);
    expect(response.status()).toBe(200);
    await soon('.card h2').toEqual(['gone.test is no longer reached on town.test', 'Changes']);
    await soon('.changes td + td').toEqual(['ann removed gone.test']);
  });

  it('names the site of each answer', async () => {
    await page.getByLabel('From').fill('u2');
    await search('u3');
    await soon('.card h2').toEqual([
      ...['No chain leads from u2 to u3 on city.test', '0 mutual friends on city.test'],
      ...['u3 is 1 step from u2 on town.test', 'Shortest chains', '0 mutual friends on town.test'],
    ]);
  });

  it('marks the step that follows a friendship backwards', async () => {
    await page.getByLabel('From').fill('u2');
    await search('u9');
    await page.getByText('Follow friendships backwards too').click();
    await soon('p.backwards').toEqual(['← Backwards: Ann Smith (u9) lists u3.']);
    const arrowAfter = (item) => getComputedStyle(item, '::after').content;
    expect(await Promise.all([0, 1].map((at) => page.locator('.chain li').nth(at).evaluate(arrowAfter)))).toEqual([
      '"→"',
      '"←"',
    ]);
    const dashes = await page
      .locator('.across path')
      .evaluateAll((all) => all.map((one) => getComputedStyle(one).strokeDasharray));
    expect(dashes).toEqual(['none', '4px, 4px']);
  });

  it('starts from the nearest root, or from the chosen one, and fits a phone', async () => {
    await page.setViewportSize({ width: 320, height: 700 });
    await search('walter');
    await soon('.chain a').toEqual(['Ann Smith (u9)', 'u3', 'walter']);
    await page.getByLabel('Root').selectOption('u1');
    await search('walter');
    await soon('.card h2').toContain('walter is 3 steps from Ann Smith (u1) on town.test');
    expect(await overflow()).toBe(0);
    await page.getByLabel('Root').selectOption('u9');
    await search('Ann');
    await soon('.card h2').toContain('No chain leads from Ann Smith (u9) to Ann on town.test');
  });
});
