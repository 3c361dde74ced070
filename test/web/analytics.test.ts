import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterEach, beforeAll, beforeEach, describe, expect, it } from 'vitest';
import { message } from '../../events/message.js';
import { selectRows } from '../../store/connection/connection.js';
import { SHIPPED_REPORTS, shippedReport } from '../../store/reports/catalogue.js';
import { chromiumPath, launchChromium } from '../support/browser.mjs';
import { hashOf, sighting, T0, torrent } from '../support/events.js';
import { describeWith } from '../support/needs.js';
import { atEnd, scratch } from '../support/scratch.js';
import { pipelineOf, range } from '../support/servers.js';
import { fileWith, root, weir } from '../support/weir.js';
import { filledStore, messages, NASTY, NASTY_SHOWN, serving, servingHere } from './site.js';

const DAY = 86_400e6;
const PHONE = { width: 320, height: 700 };
const large = { time: T0, site: 'a.large.test', crawl: '', case_sensitive: false };
const member = (n) => `member ${n}`;
const EVENTS = [
  ...range(9).map((day) => ({ ...messages('ping', 'in', 'UT', 2748), time: T0 + (day + 1) * DAY, origin: 'study' })),
  ...range(3).map((n) => sighting(900 + n, { infohash: hashOf(5), time: T0 + DAY + n, origin: 'study' })),
  ...range(300).flatMap((n) => [
    { type: 'user', ...large, name: member(n), level: Math.min(n, 1), path: [member(n)], status: 'fetched' },
    ...[(n + 1) % 300, n % 7].map((to) => ({
      type: 'friendship',
      ...large,
      user: member(n),
      friend: member(to),
      position: 0,
    })),
  ]),
];

/** What the sample lacks: a shared file, many IDs on one address, and a node that never answers. */
const FOR_THE_COOKBOOK = [
  ...[6, 7].map((n) => torrent(n, { name: 'shared.iso', size: 2e6 })),
  ...range(10).map((n) => ({ type: 'message', time: T0 + n, ...message.testDefaults(n), to_peer: '1'.repeat(16) })),
];

describeWith(chromiumPath, 'apt install chromium')('analytics in Chromium', () => {
  let store, browser, context, url, page, complaints;
  const texts = (selector) => page.locator(selector).allTextContents();
  const soon = (selector) => expect.poll(() => texts(selector).catch(() => []));
  const press = (name) => page.getByRole('button', { name, exact: true }).click();
  const ended = () => page.waitForFunction(() => /rows? in|^$/.test(document.querySelector('#status').textContent));
  async function run(sql) {
    await page.getByRole('textbox', { name: 'Query' }).press('Control+a');
    await page.keyboard.press('Backspace');
    await page.keyboard.insertText(sql);
    await page.keyboard.press('Control+Enter');
    await ended();
  }

  beforeAll(async () => {
    store = await filledStore();
    await store.add(EVENTS);
    const lines = ['{"id":1,"bytes":5}', 'oops', '{"id":2,"bytes":7}', `oops ${NASTY}`, '[1]'].join('\n');
    const table = { table: 'hits', key: ['id'], columns: { id: 'UInt32', bytes: 'UInt64' } };
    const source = { jsonl: { paths: [fileWith('hits.jsonl', lines)], types: ['row'] } };
    await weir('run', pipelineOf({ hits: { source, sinks: [{ clickhouse: table }] } }), '--data', store.data);
    url = await servingHere(store);
    browser = await launchChromium();
    atEnd(() => browser.close());
    context = await browser.newContext({ permissions: ['clipboard-read'] });
  });

  beforeEach(async () => {
    [page, complaints] = [await context.newPage(), []];
    page.on('pageerror', (error) => complaints.push(error.message));
    page.on('console', (message) => /Security Policy/.test(message.text()) && complaints.push(message.text()));
    page.on(
      'request',
      (request) => /^(blob:)?http:\/\/(127.0.0.1|localhost):/.test(request.url()) || complaints.push(request.url()),
    );
  });

  afterEach(async () => {
    await page.close();
    expect(complaints).toEqual([]);
  });

  describe('/sql', () => {
    it('completes views and columns, says what they mean, and keeps the query and chart in the address', async () => {
      await page.goto(`${url}/sql`);
      await page.locator('.schema summary').first().click();
      expect(await page.locator('.schema dt:has(:text-is("announces")) + dd').first().innerText()).toContain(
        'Announces seen',
      );
      for (const [typed, whole] of [
        ['SELECT * FROM dht_tr', 'dht_traffic'],
        [' WHERE direct', 'direction'],
      ]) {
        await page.getByRole('textbox', { name: 'Query' }).pressSequentially(typed);
        await page.getByRole('option', { name: whole }).click();
      }
      expect(await page.locator('.cm-content').innerText()).toBe('SELECT * FROM dht_traffic WHERE direction');

      await run('SELECT number AS n, n * n AS square, 10 - n AS rest FROM numbers(4)');
      expect(await texts('#rows td[data-label=square]')).toEqual(['0', '1', '4', '9']);
      await page.getByLabel('Chart', { exact: false }).first().selectOption('scatter');
      await page.getByLabel('square', { exact: true }).check();
      await page.reload();
      await ended();
      expect(await page.locator('#chart').getAttribute('aria-label')).toBe('Chart of square, rest by n');
      expect(await page.locator('[name=chart]').inputValue()).toBe('scatter');
    });

    it('puts an error at its place', async () => {
      await page.goto(`${url}/sql`);
      const mistakes = {
        "SELECT 'é', name\nFROM torrents WHERE size 5": ['5', 'Line 2, column 26: Syntax error at "5"'],
        "SELECT 'nmae', -- nmae\n  nmae FROM torrents": ['nmae', 'Line 2, column 3: Unknown expression identifier'],
        'SELECT 1 FROM torents': ['torents', 'Line 1, column 15: Unknown table'],
        "SELECT file('x')": ['file', 'Line 1, column 8: '],
      };
      for (const [sql, [marked, message]] of Object.entries(mistakes)) {
        await run(sql);
        expect([await texts('.cm-lintRange-error'), await texts('#error')]).toEqual([
          [marked],
          [expect.stringContaining(message)],
        ]);
      }
    });

    it('cancels a query in the store too', async () => {
      const sql =
        "SELECT count() AS n FROM system.processes WHERE query LIKE '%sum(sip%' AND query NOT LIKE '%processes%'";
      const running = () => expect.poll(async () => (await selectRows(store.connection, { sql }))[0].n);
      await page.goto(`${url}/sql?q=SELECT sum(sipHash64(number)) FROM system.numbers`);
      await running().toBeGreaterThan(0);
      await press('Cancel');
      await soon('#status').toEqual(['Cancelled']);
      await running().toBe(0);
    });

    it('keeps text as text and numbers exact, in rows, under the pointer and in downloads', async () => {
      await page.goto(`${url}/sql`);
      await run(`SELECT name, 18446744073709551615 AS big, size FROM torrents WHERE infohash = '${hashOf(3)}'`);
      expect(await texts('#rows td')).toEqual([NASTY_SHOWN, '18446744073709551615', '4']);
      await page.locator('#chart').hover();
      await soon('.tip').toEqual([`${NASTY_SHOWN}size: 4`]);
      expect(await page.locator('main img:not(.cm-widgetBuffer)').count()).toBe(0);
      const file = async (name) => (await Promise.all([page.waitForEvent('download'), press(name)]))[0].path();
      expect(readFileSync(await file('CSV'), 'utf8')).toMatch(
        /^\ufeffname,big,size\n"'=1\+1 .*",18446744073709551615,4\n$/s,
      );
      expect(JSON.parse(readFileSync(await file('JSON Lines'), 'utf8')).name).toBe(NASTY);
      const sql = `SELECT name FROM file('${await file('Parquet')}', Parquet)`;
      expect(await selectRows(store.connection, { sql })).toEqual([{ name: NASTY }]);
      await run('SELECT number FROM numbers(20000000)');
      await press('Show more');
      expect([await texts('#status'), await page.locator('#rows td').count()]).toEqual([
        [expect.stringMatching(/^The first 10,000 rows/)],
        200,
      ]);
    });

    it('runs nothing for another site', async () => {
      const asked = [];
      const other = createServer((_, reply) =>
        reply.setHeader('content-type', 'text/html').end(`<a href="${url}/sql?q=SELECT 7">go</a>`),
      );
      atEnd(() => other.close().closeAllConnections());
      await once(other.listen(0, '127.0.0.1'), 'listening');
      await page.goto(`http://localhost:${other.address().port}`);
      page.on('response', (reply) => reply.request().method() === 'POST' && asked.push(reply.status()));
      await page.evaluate(async (address) => {
        const body = '{"sql":"SELECT 7"}';
        await fetch(address, { method: 'POST', body, headers: { 'content-type': 'application/json' } }).catch(
          () => undefined,
        );
      }, `${url}/sql`);
      await page.getByText('go').click();
      await page.locator('.cm-focused').waitFor();
      expect([asked, await texts('#foreign')]).toEqual([[], [expect.stringContaining('came with a link')]]);
      await press('Run');
      await soon('#rows td').toEqual(['7']);
      const post = (path, headers) => fetch(url + path, { method: 'POST', body: '{"sql":"SELECT 7"}', headers });
      for (const path of ['/sql', '/reports']) {
        expect((await post(path, { 'content-type': 'text/plain' })).status).toBe(415);
        expect((await post(path, { 'content-type': 'application/json', 'sec-fetch-site': 'same-site' })).status).toBe(
          403,
        );
      }
    });

    it('saves a query as a report, which the command prints too', async () => {
      for (const [sql, button] of [
        ['SELECT id, bytes FROM hits;', 'Save'],
        ['SELECT id, 2 * bytes AS doubled FROM hits ORDER BY id; -- twice', 'Replace it'],
      ]) {
        await page.goto(`${url}/sql`);
        await run(sql);
        await page.getByText('Save as a report').click();
        await page.getByLabel('Title').fill('../Größe of hits');
        if (button !== 'Save') await press('Save');
        await press(button);
        await page.waitForURL(`${url}/reports/${encodeURIComponent('größe-of-hits')}`);
      }
      expect([await texts('h1'), await texts('.rows td')]).toEqual([['../Größe of hits'], ['1', '10', '2', '14']]);
      await page.locator('figure svg').waitFor();
      expect(readFileSync(join(store.data, 'reports', 'größe-of-hits.sql'), 'utf8')).toContain('-- Columns: doubled');
      expect((await weir('report', 'größe-of-hits', '--data', store.data)).out).toMatch(/\n +2 +14 {2}█{24}\n/);
    });
  });

  describe('reports', () => {
    it('copies a query, and opens it in the editor with its span and chart', async () => {
      await page.goto(`${url}/reports/clients`);
      await press('Copy');
      expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(shippedReport('clients').query);
      await page.getByLabel('Until').fill('2026-01-03');
      await page.getByLabel('Origin').selectOption('study');
      await press('Show');
      await soon('.rows td').toEqual(['µTorrent', '5,496']);
      await page.getByText('Open in the editor').click();
      await soon('#rows td').toEqual(['µTorrent', '5496']);
      expect(await page.locator('#chart').getAttribute('aria-label')).toBe('Chart of messages by program');
      await page.goto(`${url}/sql?report=components`);
      await soon('#rows td[data-label=users]').toContain('300');
    });

    it('sets two origins side by side, and tells of a slip beside the form', async () => {
      await store.add([{ ...messages('ping', 'in', 'TR', 5), time: T0 + 20 * DAY, origin: 'later' }]);
      await page.goto(`${url}/reports/clients?origin=study`);
      await page.getByLabel('Beside').selectOption('later');
      await press('Show');
      await soon('.panels :is(h3, td)').toEqual(['study', 'µTorrent', '24,732', 'later', 'Transmission', '5']);
      const [left, right] = await Promise.all([0, 1].map((n) => page.locator('.panels .card').nth(n).boundingBox()));
      expect([left.y, left.x + left.width < right.x]).toEqual([right.y, true]);
      await page.getByLabel('From').fill('soon');
      await press('Show');
      await soon('[role=alert]').toEqual([expect.stringContaining('since: expected a day')]);
    });

    it('names each site, in the overview too, and tells small figures apart', async () => {
      await page.goto(`${url}/reports/pagerank`);
      expect(await texts('.panels h3')).toEqual(['a.large.test', 'zoo.test']);
      const ranks = await texts('.panels .card:first-child [data-label=pagerank]');
      expect(new Set(ranks).size).toBeGreaterThan(10);
      for (const name of SHIPPED_REPORTS) await fetch(`${url}/api/v1/reports/${name}`);
      await page.goto(`${url}/reports`);
      for (const title of ['PageRank', 'Components', 'Levels', 'Best-connected users'])
        expect((await texts(`.card:has(h2 :text-is("${title}")) h3`)).sort(), title).toEqual([
          'a.large.test',
          'zoo.test',
        ]);
      expect(await texts('#tables td')).toEqual(['hits', '2', 'id, bytes']);
    });

    it('fits a phone: labels that do not overlap, whole names, and the counts in view', async () => {
      await page.setViewportSize(PHONE);
      for (const path of ['/reports/traffic', '/reports/levels', `/torrents/${hashOf(1)}`, '/reports/most-announced']) {
        await page.goto(url + path);
        await page.locator('figure svg text').first().waitFor();
        const boxes = await page
          .locator('figure text')
          .evaluateAll((all) =>
            all.map((text) => ({ ...text.getBoundingClientRect().toJSON(), text: text.textContent })),
          );
        const overlap = (a, b) =>
          a !== b && a.left < b.right && b.left < a.right && a.top + 4 < b.bottom && b.top + 4 < a.bottom;
        expect(boxes.length, path).toBeGreaterThan(4);
        expect(
          boxes.filter((a) => a.left < 0 || a.right > PHONE.width || boxes.some((b) => overlap(a, b))),
          path,
        ).toEqual([]);
      }
      const name = await page.locator('td', { hasText: 'Harbour.Lights' }).boundingBox();
      const count = await page.locator('td.value').first().boundingBox();
      expect([name.width > 240, name.height < 50, count.x + count.width < PHONE.width]).toEqual([true, true, true]);
      await page.goto(`${url}/sql?table=torrents`);
      await ended();
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(PHONE.width);
    });

    it('shows a quiet day as more than nothing, also under the pointer', async () => {
      await page.goto(`${url}/reports/traffic?origin=study`);
      expect((await texts('.rows tr:first-child td')).slice(0, 3)).toEqual(['2026-01-02 00:00', '0.03181', '2,748']);
      await page.locator('figure:has(svg)').hover();
      await soon('.tip').toEqual([expect.stringMatching(/^2026-01-06 00:00per_second: 0\.0318/)]);
    });
  });

  it('leads from a stage to its dead letters and to its table', async () => {
    await page.goto(`${url}/pipeline`);
    await page.getByText('Why 3 failed').click();
    await soon('h1').toEqual(['Dead letters of hits/jsonl']);
    expect(await texts('.rows td:first-child')).toEqual(expect.arrayContaining([expect.stringMatching(/JSON/)]));
    expect(await texts('.letters pre')).toEqual(['[1]', `oops ${NASTY_SHOWN}`, 'oops']);
    await page.goBack();
    await page.getByText('Rows of hits').click();
    await expect.poll(async () => (await texts('#rows td')).sort()).toEqual(['1', '2', '5', '7']);
  });

  // After the others, since it adds to the store.
  it("runs and draws the cookbook's queries", async () => {
    await weir('replay', join(root, 'sample/base.pcap.gz'), '--set', 'messages=true', '--data', store.data);
    await store.add(FOR_THE_COOKBOOK);
    await page.goto(`${url}/sql`);
    for (const sql of readFileSync('docs/cookbook.md', 'utf8').match(/(?<=```sql\n)[^`]+/g)) {
      await run(sql);
      expect(
        [await texts('#error'), await page.locator('#chart svg path[fill="#1c93a8"]').first().isVisible()],
        sql,
      ).toEqual([[''], true]);
    }
  });

  it('says what would fill an empty store, and how to wake the run that holds it', async () => {
    const args = ['serve', '--port', '0', '--data', scratch()];
    const [holder, other] = [await serving(args), await serving(args)];
    await page.goto(`${other.url}/reports`);
    expect(await page.locator('main').innerText()).not.toContain('Still counting');
    expect(await page.locator('.waiting li').count()).toBe(SHIPPED_REPORTS.length);
    expect(await texts('.waiting section:has(:text-is("Churn")) code')).toEqual([
      expect.stringContaining('--set messages=true'),
    ]);

    holder.kill('SIGSTOP');
    const paths = ['/', '/friends', '/reports', '/sql', '/search?q=a', '/reports/sizes'];
    const others = Promise.all(paths.map(async (path) => (await fetch(other.url + path)).text()));
    expect((await page.goto(other.url)).status()).toBe(503);
    expect(await texts('h2')).toEqual(['Not responding']);
    for (const text of [await page.content(), ...(await others)]) expect(text).toContain(`kill -CONT ${holder.pid}`);
    holder.kill('SIGCONT');
    expect((await page.reload()).status()).toBe(200);
  });
});
