import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { afterEach, beforeAll, beforeEach, expect, it } from 'vitest';
import { chromiumPath, launchChromium } from '../support/browser.mjs';
import { eventsOf, profile, SELECTORS, serve, serveGraph } from '../support/friend-site.js';
import { describeWith } from '../support/needs.js';
import { atEnd, scratch } from '../support/scratch.js';
import { testStore } from '../support/stored.js';
import { bin, set, start } from '../support/weir.js';
import { friendsPage } from './friends-page.js';
import { serving } from './site.js';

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

describeWith(chromiumPath, 'apt install chromium')('the friends page', () => {
  let browser, url, page, data;
  const { soon, search, overflow } = friendsPage(() => page);
  const hrefs = (selector) => page.locator(selector).evaluateAll((links) => links.map((a) => a.getAttribute('href')));

  beforeAll(async () => {
    const store = await testStore();
    const unfinished = eventsOf('farm.test', { Cow: ['Hen'], Hen: ['Pig'] }, 'Cow', { lists_read: 2 });
    const whole = [...eventsOf('zoo.test', zoo, 'Otter'), ...eventsOf('pond.test', pond, 'Swan')];
    await store.add([...whole, ...unfinished].map(described));
    ({ data } = store);
    ({ url } = await serving(['serve', '--port', '0', '--data', data]));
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

  it('shows that a crawl has lost its site, and at its end what remains', async () => {
    let isDown = true;
    let hasFallen = false;
    const local = await serve(({ path }, send) => {
      if (path === '/robots.txt') return send(404);
      if ((hasFallen ||= path === '/b') && (isDown || path === '/c')) return send(503);
      send(200, profile(['b', 'c']));
    });
    const params = { url: `${local.origin}/{user}`, root: 'a', ...SELECTORS, delay: 0, retries: 0 };
    const run = start(['run', 'friends', '--data', data, ...set(params)]);
    await expect.poll(async () => (await fetch(`${url}/readyz`)).text()).toContain('site lost');
    await page.goto(`${url}/pipeline`);
    await soon('.lead .state').toEqual(['Not working']);
    await soon('.notice').toContainEqual(expect.stringMatching(/no longer answers \(status 503\).*The crawl waits/));
    isDown = false;
    expect((await run.ended).code).toBe(1);
    await soon('.lead .state').toEqual(['Finished, with work left']);
    await soon('.notice').toContainEqual(expect.stringContaining('Lists that remain: 1 of 3 (1 failed)'));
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
