import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { afterEach, beforeAll, beforeEach, describe, expect, it } from 'vitest';
import { chromiumPath, launchChromium } from '../support/browser.mjs';
import { eventsOf, serveGraph } from '../support/friend-site.js';
import { describeWith } from '../support/needs.js';
import { atEnd, scratch } from '../support/scratch.js';
import { testStore } from '../support/stored.js';
import { bin } from '../support/weir.js';
import { serving, servingHere } from './site.js';

const many = Array.from({ length: 12 }, (_, n) => `Duck${n}`);
const zoo = { Otter: ['Badger', 'Heron', 'Mole'], Badger: ['Fox'], Heron: ['Fox', 'Otter'], Fox: ['Wolf'] };
const pond = { Swan: many, ...Object.fromEntries(many.map((name) => [name, ['Badger']])) };
const DETAILS = {
  Mole: { status: 'failed' },
  Fox: { fields: { town: '<b>Oslo</b>' } },
  Heron: { changes: [{ friend: 'Wolf', change: 'removed', time: '2026-01-05T10:00:00.000Z' }] },
  Swan: { url: 'javascript:alert(1)' },
};
const described = (event) => ({ ...event, url: `https://${event.site}/u/${event.name}`, ...DETAILS[event.name] });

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

describeWith(chromiumPath, 'apt install chromium')('the friends page', () => {
  let browser, url, towns, page;
  const soon = (selector) =>
    expect.poll(() =>
      page
        .locator(selector)
        .allInnerTexts()
        .catch(() => []),
    );
  const hrefs = (selector) => page.locator(selector).evaluateAll((links) => links.map((a) => a.getAttribute('href')));
  const overflow = () => page.locator('html').evaluate((root) => root.scrollWidth - root.clientWidth);
  async function search(text) {
    await page.getByLabel('User', { exact: true }).fill(text);
    await Promise.all([page.waitForEvent('load'), page.keyboard.press('Enter')]);
  }

  beforeAll(async () => {
    const store = await testStore();
    const unfinished = eventsOf('farm.test', { Cow: ['Hen'], Hen: ['Pig'] }, 'Cow', { lists_read: 2 });
    const whole = [...eventsOf('zoo.test', zoo, 'Otter'), ...eventsOf('pond.test', pond, 'Swan')];
    await store.add([...whole, ...unfinished].map(described));
    const townStore = await testStore();
    await townStore.add(TOWNS.map((event) => ({ ...event, ...TOWN_DETAILS[event.name], url: `https://${event.site}/users/${event.name}` })));
    towns = await servingHere(townStore);
    ({ url } = await serving(['serve', '--port', '0', '--data', store.data]));
    browser = await launchChromium();
    atEnd(() => browser.close());
  });
  beforeEach(async () => {
    page = await browser.newPage();
    await page.goto(`${url}/friends`);
  });
  afterEach(() => page.close());

  it("takes a profile's address, links each name to its profile, and shows fields as text", async () => {
    await search('https://zoo.test/u/fox/');
    expect(await hrefs('.chain a')).toEqual(['Otter', 'Badger', 'Fox'].map((name) => `https://zoo.test/u/${name}`));
    await soon('.facts dd').toContain('<b>Oslo</b>');
    await search('swan');
    expect(await hrefs('.chain a')).toEqual(['/friends?user=Swan&site=pond.test']);
  });

  it('says when a shorter chain may exist, and only then', async () => {
    await search('wolf');
    await soon('[role=note]').toEqual(['A shorter chain may exist: 1 list has failed or is not read yet.']);
    await search('pig');
    await soon('[role=note]').toEqual(['A shorter chain may exist: the crawl has not come to its end.']);
    await search('fox');
    await soon('[role=note]').toEqual([]);
  });

  it('offers a choice of site for a misspelt name, and keeps it', async () => {
    await search('badjer');
    await soon('.empty .people a').toEqual(['Badger on zoo.test', 'Badger on pond.test']);
    await page.getByText('Badger on pond.test').click();
    await soon('.chain a').toEqual(['Swan', 'Duck0', 'Badger']);
    await search('badger');
    expect(page.url()).toBe(`${url}/friends?user=badger&site=pond.test`);
    await soon('.chain a').toEqual(['Swan', 'Duck0', 'Badger']);
  });

  it('has the root and the user of a wide drawing in view on a phone', async () => {
    await page.setViewportSize({ width: 360, height: 700 });
    await page.goto(`${url}/friends?user=badger&site=pond.test`);
    for (const name of ['Swan', 'Badger']) {
      const { x, width } = await page.locator('.diagram a:visible', { hasText: name }).boundingBox();
      expect([x >= 0, x + width <= 360, width > 100], name).toEqual([true, true, true]);
    }
  });

  it('shows the chain between two users, their mutual friends, and what has changed', async () => {
    await soon('.changes td').toEqual(['2026-01-05 10:00 UTC', 'Heron removed Wolf']);
    await page.getByLabel('From').fill('heron');
    await search('badger');
    await soon('.chain a').toEqual(['Heron', 'Otter', 'Badger']);
    await soon('.mutual a').toEqual(['Fox']);
    await page.goto(`${url}/friends?user=otter&from=wolf`);
    await page.getByText('Follow friendships backwards too').click();
    await soon('.chain a').toEqual(['Wolf', 'Fox', 'Badger', 'Otter']);
    await page.goto(`${url}/reports/friendship-changes`);
    await soon('tbody td').toEqual(['Heron', '1', '2026-01-05', '', 'Wolf']);
    expect(await page.locator('.panels').innerText()).toContain('zoo.test');
  });

  describe('on two sites, one with two roots', () => {
    beforeEach(() => page.goto(`${towns}/friends`));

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
      expect(await Promise.all([0, 1].map((at) => page.locator('.chain li').nth(at).evaluate(arrowAfter)))).toEqual(['"→"', '"←"']);
      const dashes = await page.locator('.across path').evaluateAll((all) => all.map((one) => getComputedStyle(one).strokeDasharray));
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

  it('gives an empty store a command that fits a phone, and fills that store', async () => {
    const data = scratch();
    const empty = await serving(['serve', '--port', '0', '--data', data]);
    await page.setViewportSize({ width: 320, height: 700 });
    await page.goto(`${empty.url}/friends`);
    expect(await overflow()).toBe(0);
    const command = await page.locator('.empty code').first().innerText();
    const local = await serveGraph({}, { '/alice/friends': (_, send) => send(200, '<p id=friends><a>bob</a>') });
    expect(command).toContain('https://example.com');
    const script = `weir() { "$0" "${bin}" "$@"; }; ${command.replace('https://example.com', local.origin)} --set delay=0`;
    const run = spawn('sh', ['-c', script, process.execPath], { cwd: scratch() });
    expect(await once(run, 'exit')).toEqual([0, null]);
    await search('bob');
    await soon('.chain a').toEqual(['alice', 'bob']);
  });
});
