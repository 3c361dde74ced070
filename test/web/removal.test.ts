import { once } from 'node:events';
import { createServer } from 'node:http';
import { firstValueFrom, Subject } from 'rxjs';
import { beforeAll, expect, it } from 'vitest';
import { selectRows } from '../../store/connection/connection.js';
import { TABLES } from '../../store/schema/tables.js';
import { currentRows } from '../../store/upkeep/pieces.js';
import { feedKeyOf } from '../../web/access.js';
import { REMOVAL_LIMITS, Removals } from '../../web/removals.js';
import { parseAddress, startServer } from '../../web/server.js';
import { chromiumPath } from '../support/browser.mjs';
import { hashOf, sighting, T0, torrent } from '../support/events.js';
import { describeWith } from '../support/needs.js';
import { atEnd } from '../support/scratch.js';
import { range } from '../support/servers.js';
import { testStore } from '../support/stored.js';
import { servingHere, V2 } from './site.js';
import { visitor } from './visit.js';

const TOKEN = 'a-long-enough-token';
const [JUNK, SECOND] = [hashOf(1), V2.slice(0, 40)];

describeWith(chromiumPath, 'apt install chromium')('removing torrents from the page', () => {
  let store, url, guarded, page;
  const { texts, soon, search } = visitor((opened) => (page = opened));
  const ask = (sql) => selectRows(store.connection, { sql });
  const purged = async () => (await ask('SELECT infohash FROM purged')).map(({ infohash }) => infohash).sort();
  const send = (to, headers = {}, infohash = JUNK) =>
    fetch(to, {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...headers },
      body: JSON.stringify({ infohash }),
    });

  /** Every distinct row about the junk, under either of its hashes, by table. */
  async function rowsOfJunk() {
    const rows = {};
    for (const { name, hash, engine } of TABLES.filter(({ hash, name }) => hash && name !== '_looked_at')) {
      const found = await ask(
        `SELECT * FROM ${currentRows({ name, engine })} WHERE ${hash} IN ('${JUNK}', '${SECOND}')`,
      );
      if (found.length > 0) rows[name] = [...new Set(found.map((row) => JSON.stringify(row)))].sort();
    }
    return rows;
  }

  beforeAll(async () => {
    store = await testStore();
    const files = ['a/setup.exe', 'a/read me.txt'].map((path) => ({ path, size: 9 }));
    await store.add([
      torrent(1, { name: 'Codec pack', infohash_v2: V2, files, tags: ['junk'] }),
      ...range(27).map((n) => torrent(100 + n, { name: `Almanac ${n}.epub` })),
      ...range(6).map((n) => sighting(n, { infohash: n < 4 ? JUNK : SECOND })),
      { type: 'swarm', time: T0, infohash: JUNK, seeders: 4, leechers: 2 },
    ]);
    [url, guarded] = [await servingHere(store), await servingHere(store, TOKEN)];
  });

  it('purges a result with all its rows, and Undo brings every one back', async () => {
    const before = await rowsOfJunk();
    expect(Object.keys(before)).toEqual(expect.arrayContaining(['_sightings', '_files', '_fields', '_swarms']));
    await page.goto(`${url}/search?q=codec`);
    await page.getByRole('button', { name: 'Remove Codec pack' }).press('Enter');
    await soon('.outcome').toEqual([expect.stringContaining('Removed, and kept out of this store.')]);
    expect(await purged()).toEqual([JUNK, SECOND].sort());
    await expect.poll(rowsOfJunk).toEqual({});
    // The focus has moved to Undo.
    await page.keyboard.press('Enter');
    await soon('.outcome').toEqual(['Put back.']);
    expect([await rowsOfJunk(), await purged()]).toEqual([before, []]);
    await page.goto(`${url}/search?q=setup&files=1`);
    expect(await texts('.torrents > li')).toEqual([expect.stringMatching(/Codec pack.*4 seeders.*6 announces/s)]);
  });

  it("removes from a torrent's page with the token over plain HTTP, and undoes it there or from the start page", async () => {
    const remote = guarded.replace('127.0.0.1', 'weir.test');
    await page.goto(`${remote}/torrents/${JUNK}?apikey=${TOKEN}`);
    await page.getByRole('button', { name: 'Remove' }).click();
    await soon('.empty h2').toEqual(['Purged']);
    await page.getByRole('button', { name: 'Undo' }).click();
    await soon('h1').toEqual(['Codec pack']);
    await page.getByRole('button', { name: 'Remove' }).click();
    await soon('.empty h2').toEqual(['Purged']);
    await page.goto(remote);
    await page.getByText('Removed in the last hour: 1').click();
    await Promise.all([page.waitForEvent('load'), page.getByRole('button', { name: 'Undo' }).click()]);
    await search('codec');
    expect(await texts('.name')).toEqual(['Codec pack']);
  });

  it('takes several clicks at once, and skips no row on the next page', async () => {
    await page.goto(`${url}/search?category=book`);
    for (const n of [26, 25]) await page.getByRole('button', { name: `Remove Almanac ${n}.epub` }).click();
    await soon('.removed .name').toHaveLength(2);
    await expect.poll(() => ask("SELECT count() AS n FROM torrents WHERE content = 'ebook'")).toEqual([{ n: 25 }]);
    await page.getByText('Next').click();
    await soon('.name').toEqual(['Almanac 1.epub', 'Almanac 0.epub']);
    for (const n of [26, 25]) expect((await send(`${url}/removals/undo`, {}, hashOf(100 + n))).status).toBe(204);
  });

  it('shows a torrent as removed while a slow store erases it, and undoes that without waiting', async () => {
    const before = await rowsOfJunk();
    const [reached, released] = [new Subject(), new Subject()];
    const [hasReached, isReleased] = [firstValueFrom(reached), firstValueFrom(released)];
    const { connection } = store;
    const slow = {
      query: (query) => connection.query(query),
      insert: (...args) => connection.insert(...args),
      async execute(statement) {
        if (statement.sql.startsWith('ALTER TABLE _search')) await (reached.next(), isReleased);
        await connection.execute(statement);
      },
    };
    const log = { info() {}, warn: console.warn };
    const server = await startServer(parseAddress('0'), { connection: slow, log, location: store });
    try {
      await page.goto(`${server.url}search?q=codec`);
      await page.getByRole('button', { name: 'Remove Codec pack' }).click();
      await soon('.outcome').toEqual([expect.stringContaining('still being erased')]);
      await hasReached;
      expect(await (await fetch(`${server.url}torrents/${JUNK}`)).text()).toContain('Purged');
      await page.reload();
      await page.getByRole('button', { name: 'Undo' }).click();
      await soon('.outcome').toEqual(['Put back.']);
    } finally {
      released.next();
      await server.close();
    }
    expect([await rowsOfJunk(), await purged()]).toEqual([before, []]);
    // Its search row was put back before it was erased, so it is there twice.
    await page.goto(`${url}/search?q=codec`);
    expect(await texts('.name')).toEqual(['Codec pack']);
  });

  it('shows why a removal failed', async () => {
    await page.goto(`${guarded}/search?q=codec&apikey=${TOKEN}`);
    await page.context().clearCookies();
    await page.route('**/removals', async (route) => route.fulfill({ response: await route.fetch() }));
    await page.getByRole('button', { name: 'Remove Codec pack' }).click();
    await soon('.outcome.bad').toEqual([expect.stringContaining('Sign in')]);
    expect(await texts('.removed')).toEqual([]);
  });

  it("removes nothing for another site's page, even while the owner is signed in", async () => {
    const other = createServer((_, reply) => reply.end('<p>Another site')).listen(0, '127.0.0.1');
    atEnd(() => other.close());
    await once(other, 'listening');
    for (const target of [url, guarded.replace('127.0.0.1', 'weir.test')]) {
      await page.goto(`${target}/?apikey=${TOKEN}`);
      // Another port of the same host, to which the browser sends the cookie.
      await page.goto(target.replace(/\d+$/, other.address().port));
      await page.evaluate(
        ([to, body]) =>
          Promise.allSettled([
            fetch(to, {
              method: 'POST',
              body,
              credentials: 'include',
              headers: { 'content-type': 'application/json' },
            }),
            fetch(to, { method: 'POST', body, credentials: 'include', mode: 'no-cors' }),
          ]).then(() => 0),
        [`${target}/removals`, JSON.stringify({ infohash: JUNK })],
      );
      expect(await purged(), target).toEqual([]);
    }
  });

  it("refuses a feed's key, another origin, and a proxy's visitor without a token", async () => {
    const key = feedKeyOf(TOKEN);
    for (const path of ['/removals', '/removals/undo']) {
      for (const [to, headers, status] of [
        [guarded + path, {}, 401],
        [`${guarded}${path}?key=${key}`, {}, 401],
        [`${guarded}${path}?apikey=${key}`, {}, 401],
        [`${guarded}${path}?apikey=${TOKEN}`, { origin: 'http://other.test' }, 403],
        [url + path, { origin: 'null' }, 403],
        [url + path, { 'sec-fetch-site': 'cross-site' }, 403],
        [url + path, { 'content-type': 'text/plain' }, 415],
        [url + path, { 'x-forwarded-for': '192.0.2.1' }, 403],
      ])
        expect((await send(to, headers)).status, `${to} ${JSON.stringify(headers)}`).toBe(status);
    }
    expect(await purged()).toEqual([]);
    const proxied = await fetch(`${url}/search`, { headers: { 'x-forwarded-for': '192.0.2.1' } });
    expect(await proxied.text()).not.toContain('data-removal');
  });

  it('removes nothing that it could not put back, and names the command for what it no longer has', async () => {
    const removals = new Removals(store.connection, store, console, { ...REMOVAL_LIMITS, bytesEach: 100 });
    await expect(removals.remove(JUNK)).rejects.toThrow(`weir purge ${JUNK} --data ${store.data}`);
    await expect(removals.remove(hashOf('absent'))).rejects.toThrow('No stored torrent');
    await expect(removals.undo(JUNK)).rejects.toThrow(`weir purge --undo ${JUNK} --data ${store.data}`);
    expect(await purged()).toEqual([]);
  });
});
