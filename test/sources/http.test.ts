import fc from 'fast-check';
import iconv from 'iconv-lite';
import { describe, expect, it } from 'vitest';
import { defineSink, WeirError } from '../../index.js';
import { httpSource } from '../../sources/http.js';
import { ItemReader } from '../../sources/http/items.js';
import { testRun } from '../support/engine.js';
import { webServer } from '../support/hook.js';
import { scratch } from '../support/scratch.js';
import { runToEnd } from '../support/sinks.js';

/** One run of the source. `write` may refuse what it gives. */
async function poll(options, data = scratch(), write = () => undefined) {
  const rows = [];
  const run = testRun({ data });
  const open = () => ({ write: async (events) => void (write(run), rows.push(...events.map(({ fields }) => fields))) });
  const sink = defineSink({ name: 'kept', summary: '', takes: ['row'], options: {}, example: {}, open });
  return {
    ...(await runToEnd(httpSource({ stop_at_end: true, ...options }).pipe(sink({ batch_time: '10ms' })), run)),
    rows,
  };
}

const rss = (...titles) =>
  `<rss version="2.0"><channel><title>News</title>${titles.map((title) => `<item><title>${title}</title><guid>${title}</guid></item>`).join('')}</channel></rss>`;
const itemsOf = (content, items, contentType = '') =>
  new ItemReader({ items }).read({
    url: new URL('http://127.0.0.1/feeds/a'),
    content: Buffer.from(content),
    contentType,
  }).items;

describe.concurrent('polling', () => {
  it('asks conditionally, and gives each entry once across runs', async () => {
    let feed = { etag: '"1"', body: rss('b', 'a') };
    const site = await webServer(({ headers }) =>
      headers['if-none-match'] === feed.etag ? 304 : [200, { etag: feed.etag }, feed.body],
    );
    const data = scratch();
    const titles = async () => (await poll({ url: site.url }, data)).rows.map(({ title }) => title);
    expect(await titles()).toEqual(['a', 'b']);
    expect(await titles()).toEqual([]);
    feed = { etag: '"2"', body: rss('c', 'b') };
    expect(await titles()).toEqual(['c']);
    expect(site.requests.map(({ status }) => status)).toEqual([200, 304, 200]);
  });

  it('gives each of the entries that share a guid once, also when only one is left', async () => {
    let titles;
    const site = await webServer(() => [200, {}, rss(...titles).replace(/<guid>\w+/g, '<guid>same')]);
    const [data, given] = [scratch(), []];
    for (titles of [['a'], ['b', 'a'], ['d', 'c', 'b'], ['e'], ['e']]) {
      given.push((await poll({ url: site.url }, data)).rows);
    }
    expect(given.map((rows) => rows.map(({ title }) => title).join(''))).toEqual(['a', 'b', 'cd', 'e', '']);
    expect(new Set(given.flat().map(({ id }) => id)).size).toBe(5);
  });

  it("sets an entry aside once if its date can't be read", async () => {
    const site = await webServer(() => [200, {}, rss('b', 'a').replace('</item>', '<pubDate>soon</pubDate></item>')]);
    const data = scratch();
    expect(await poll({ url: site.url }, data)).toMatchObject({
      rows: [{ title: 'a' }],
      letters: [{ reason: expect.stringContaining('not "soon"') }],
    });
    expect(await poll({ url: site.url }, data)).toMatchObject({ rows: [], letters: [] });
  });

  it('gives again what was not stored', async () => {
    const site = await webServer(({ headers }) => (headers['if-none-match'] ? 304 : [200, { etag: '"1"' }, rss('a')]));
    const data = scratch();
    const refuse = () => {
      throw new WeirError('disk full');
    };
    expect((await poll({ url: site.url }, data, refuse)).error.message).toBe('disk full');
    expect((await poll({ url: site.url }, data)).rows).toMatchObject([{ title: 'a' }]);
  });

  it('goes on through a bad reply, and knows JSON items by their key', async () => {
    const replies = ['{"hits":[{"id":1,"votes":1}]}', '<html>', '{"hits":[{"id":1,"votes":2},{"id":2,"votes":0}]}'];
    const site = await webServer(() => [200, { 'last-modified': 'Sun, 01 Mar 2026 00:00:00 GMT' }, replies.shift()]);
    const options = { url: site.url, items: '$.hits[*]', key: ['id'], every: '1s', stop_at_end: false };
    const { rows, logged } = await poll(options, scratch(), (run) => replies.length === 0 && run.stop());
    expect(rows).toEqual([
      { id: 1, votes: 1 },
      { id: 2, votes: 0 },
    ]);
    expect(logged.join()).toMatch(/is not JSON/);
    expect(site.requests[1].headers['if-modified-since']).toBe('Sun, 01 Mar 2026 00:00:00 GMT');
  });

  it.each([
    [{}, 404, /status 404/],
    [{}, [200, { 'content-type': 'text/html' }, '<html><p>Log in'], /\(text\/html\) is not a feed/],
    [{ items: '$.hit[*]' }, [200, {}, '{"hits":[]}'], /not in the reply, which has hits/],
    [{ key: ['ID'] }, [200, {}, '[{"id":1}]'], /no item has "ID"; the first has id/],
    [{ max_page_size: 10 }, [200, {}, rss('a')], /max_page_size/],
  ])('fails with %j on %j, and shows no more than the host', async (options, answer, message) => {
    const site = await webServer(() => answer);
    const { error, logged } = await poll({ url: `${site.url}/?passkey=SECRET`, ...options });
    expect(error.message).toMatch(message);
    expect([error.message, ...logged].join()).not.toContain('SECRET');
  });

  it('obeys robots.txt', async () => {
    const site = Object.assign(await webServer(), { robots: 'User-agent: *\nDisallow: /' });
    expect((await poll({ url: site.url })).error.message).toMatch(/robots.txt forbids it/);
    expect(site.requests).toEqual([]);
  });
});

describe('a reply', () => {
  const entry = { id: 'x', time: '2026-03-01T11:00:00.000000Z', title: 'Мир & co', link: 'http://127.0.0.1/x' };
  const asRss = `<rss version="2.0"><channel><title>T</title><item><guid>x</guid><title>Мир &amp; co</title>
    <link>/x</link><pubDate>Sun, 01 Mar 2026 12:00:00 +0100</pubDate></item></channel></rss>`;

  it.each([
    ['RSS', asRss],
    [
      'RSS with a BOM, CRLF and empty lines',
      `\ufeff\r\n\r\n<?xml version="1.0"?>\r\n${asRss.replaceAll('\n', '\r\n')}`,
    ],
    ['RSS in another encoding', iconv.encode(`<?xml version="1.0" encoding="windows-1251"?>${asRss}`, 'cp1251')],
    [
      'Atom',
      `<feed xmlns="http://www.w3.org/2005/Atom"><title>T</title><id>f</id><entry><id>x</id><link href="../x"/>
       <title><![CDATA[Мир & co]]></title><updated>2026-03-01T11:00:00Z</updated></entry></feed>`,
    ],
    [
      'RSS with the fields of Atom and Dublin Core',
      `<rss xmlns:a10="http://www.w3.org/2005/Atom" xmlns:dc="http://purl.org/dc/elements/1.1/"><channel><title>T</title><item>
       <a10:id>x</a10:id><a10:link href="/x"/><dc:title>Мир &amp; co</dc:title><a10:updated>1 Mar 2026 12:00 CET</a10:updated></item></channel></rss>`,
    ],
    [
      'JSON Feed',
      `\ufeff{"version":"https://jsonfeed.org/version/1.1","title":"T",
        "items":[{"id":"x","title":"Мир & co","url":"/x","date_published":"2026-03-01T12:00:00+01:00"}]}`,
    ],
  ])('in %s', (_, content) => expect(itemsOf(content)).toMatchObject([{ ...entry, feed: 'T' }]));

  it('has links that start at each xml:base around them, or that are a guid', () => {
    const atom = `<feed xmlns="http://www.w3.org/2005/Atom" xml:base="/a/"><id>f</id>
      <entry xml:base="b/"><id>x</id><link hreflang="en" xml:base="c/" href="d"/></entry></feed>`;
    const linksOf = (content) => itemsOf(content).map(({ link }) => link);
    expect(linksOf(atom)).toEqual(['http://127.0.0.1/a/b/c/d']);
    expect(linksOf(asRss.replace('<channel>', '<channel xml:base="http://pond.example/">'))).toEqual([
      'http://pond.example/x',
    ]);
    expect(linksOf(rss('http://pond.example/x', 'no-address'))).toEqual(['', 'http://pond.example/x']);
  });

  it('is JSON in the charset of its type, unless it is UTF-8 under a Latin-1 default', () => {
    const type = 'application/json; charset=ISO-8859-1';
    for (const encoding of ['cp1252', 'utf8'])
      expect(itemsOf(iconv.encode('[{"a":"Zoé €"}]', encoding), '$', type)).toEqual([{ a: 'Zoé €' }]);
  });

  it('may be a feed without entries, but not one that was cut short', () => {
    expect(itemsOf(rss())).toEqual([]);
    expect(() => itemsOf(rss('first', 'second').slice(0, -45))).toThrow(/not a feed/);
  });

  it('keeps long IDs exact, and markup in JSON as text', () => {
    const json = '[{"id":1234567890123456789,"text":"<meta charset=koi8-r> é 1234567890123456789"},7]';
    expect(itemsOf(json)).toEqual([
      { id: '1234567890123456789', text: '<meta charset=koi8-r> é 1234567890123456789' },
      { value: 7 },
    ]);
  });

  it('gives any list of JSON objects unchanged', () => {
    const value = fc.oneof(fc.string({ unit: 'grapheme' }), fc.maxSafeInteger(), fc.boolean(), fc.array(fc.string()));
    const property = fc.property(fc.array(fc.record({ a: value, b: value }, { noNullPrototype: true })), (items) => {
      expect(itemsOf(JSON.stringify({ items }), '$.items')).toEqual(items);
    });
    fc.assert(property, { seed: 1, numRuns: 100 });
  });
});
