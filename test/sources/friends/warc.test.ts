import { execFile, spawnSync } from 'node:child_process';
import { createReadStream, readFileSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { beforeAll, describe, expect, it } from 'vitest';
import { WARCParser } from 'warcio';
import { crawl, timeless } from '../../support/crawl.js';
import { expectedUsers, generateGraph, profile, serveGraph, serveUntidy } from '../../support/friend-site.js';
import { describeWith } from '../../support/needs.js';
import { scratch } from '../../support/scratch.js';
import { fileWith } from '../../support/weir.js';

const newWarc = () => join(scratch(), 'crawl.warc.gz');
const replay = (site, warc, options = {}) =>
  crawl({ ...site.options, delay: '4s', warc: [warc].flat(), ...options }, { offline: true });

describe('a recorded crawl', () => {
  const graph = generateGraph(160);
  let site, record, live;
  beforeAll(async () => {
    site = await serveUntidy(graph);
    record = newWarc();
    const secrets = { cookies: 'session=s3cret', headers: { 'X-Token': 's3cret' } };
    live = await crawl({ ...site.options, concurrency: 8, ...secrets }, { record });
    site.close();
  });

  it('replays to the same events', async () => {
    expect(live.lines).toEqual(expectedUsers(graph, 'member0'));
    expect(timeless((await replay(site, record)).events)).toEqual(timeless(live.events));
  });

  it('replays from another root, and with new selectors', async () => {
    const other = await replay(site, record, { root: 'MEMBER10', friend: 'li:first-child a', next: undefined });
    const firstOnly = Object.fromEntries(Object.entries(graph).map(([name, list]) => [name, list.slice(0, 1)]));
    expect(other.lines).toEqual(expectedUsers(firstOnly, 'member10'));
  });

  it('replays when unpacked, and when packed again as one stream', async () => {
    const plain = gunzipSync(readFileSync(record));
    for (const bytes of [plain, gzipSync(plain)])
      expect((await replay(site, fileWith('w', bytes))).lines).toEqual(live.lines);
  });

  it('holds no cookie and none of the own headers', () => {
    expect(gunzipSync(readFileSync(record)).toString()).not.toMatch(/s3cret|cookie|seen=1/i);
  });

  it('has a request and a response for each exchange, as warcio reads it', async () => {
    const urls = { warcinfo: [], request: [], response: [] };
    for await (const { warcType, warcTargetURI } of new WARCParser(createReadStream(record)))
      urls[warcType].push(warcTargetURI);
    expect(urls.warcinfo).toHaveLength(1);
    expect(urls.request).toEqual(urls.response);
    expect(urls.response.sort()).toEqual(site.requests.map(({ url }) => url.href).sort());
  });

  it('is of use up to the place where it was cut', async () => {
    const bytes = readFileSync(record);
    const cut = await replay(site, fileWith('cut.warc.gz', bytes.subarray(0, bytes.length >> 1)));
    expect(cut.error).toBeUndefined();
    expect(Object.values(cut.statuses)).toEqual(expect.arrayContaining(['fetched', 'queued']));
  });

  it('is refused for another site, or when damaged', async () => {
    const other = await replay(site, record, { url: 'http://localhost:1/{user}' });
    expect(other.error.message).toBe(`there is no page of localhost:1 in ${record}`);
    const damaged = fileWith('bad.warc.gz', readFileSync(record).fill(7, 20_000, 20_100));
    expect((await replay(site, damaged)).error.message).toMatch(/^can't read \S+bad.warc.gz: .*record \d+/);
  });
});

it('replays a request that got no reply as a failure', async () => {
  const zipped = (_, send) => send(200, gzipSync(profile(['b'])), { 'content-encoding': 'gzip' });
  const site = await serveGraph({ a: zipped, b: (_, __, response) => response.destroy() });
  const record = newWarc();
  await crawl({ ...site.options, retries: 0 }, { record });
  const { statuses, run } = await replay(site, record);
  expect([statuses, run.letters[0].reason]).toEqual([{ a: 'fetched', b: 'failed' }, 'b: other side closed']);
});

it.each([1, 9, 100])('goes on in a recording that lost its last %i bytes', async (lost) => {
  const site = await serveGraph({ a: ['b'], b: ['c'], c: [] });
  const settings = { record: newWarc(), data: scratch() };
  await crawl({ ...site.options, max_level: 1 }, settings);
  truncateSync(settings.record, statSync(settings.record).size - lost);
  const resumed = await crawl(site.options, settings);
  expect(resumed.log).not.toContain('will lack');
  expect((await replay(site, settings.record)).statuses).toEqual({ a: 'fetched', b: 'fetched', c: 'fetched' });
});

it('warns that a late recording lacks the saved pages, and replays several files as one', async () => {
  const site = await serveGraph({ a: ['b'], b: [] });
  const [data, first, second] = [scratch(), newWarc(), newWarc()];
  await crawl({ ...site.options, max_level: 1 }, { data, record: first });
  expect((await crawl(site.options, { data, record: second })).log).toContain(
    'will lack the pages that were read before',
  );
  expect((await replay(site, [first, second])).statuses).toEqual({ a: 'fetched', b: 'fetched' });
});

it('leaves a file alone that it did not record', async () => {
  const record = fileWith('notes.warc.gz', 'mine');
  const { error } = await crawl((await serveGraph({})).options, { record });
  expect([error.message, readFileSync(record, 'utf8')]).toEqual([
    expect.stringContaining('Weir did not record it'),
    'mine',
  ]);
});

it.each([
  ['<html>', 'it is not a WARC file'],
  ['', 'it is empty'],
  ['WARC/1.0\r\nContent-Length: many\r\n\r\n', 'record 1 has no valid Content-Length'],
])('refuses %j as a WARC', async (text, cause) => {
  const file = fileWith('x.warc', text);
  expect((await replay(await serveGraph({}), file)).error.message).toBe(`can't read ${file}: ${cause}`);
});

describeWith(spawnSync('wget', ['--version']).status === 0, 'apt-get install wget')("wget's WARC", () => {
  it('gives the users of a live crawl', async () => {
    const graph = generateGraph(40, 7);
    const site = await serveUntidy(graph);
    const cwd = scratch();
    const flags =
      '-q -r -l inf --no-proxy --no-http-keep-alive --no-iri --retry-on-http-error=429,503 --waitretry=0 --delete-after --warc-file=site';
    // wget reads no links on a page that first redirected to itself, so it is given every member.
    const urls = Object.keys(graph).map((name) => `${site.origin}/u/${encodeURIComponent(name)}`);
    await new Promise((done) => execFile('wget', [...flags.split(' '), ...urls], { cwd }, done));
    site.close();
    expect((await replay(site, join(cwd, 'site.warc.gz'))).lines).toEqual(expectedUsers(graph, 'member0'));
  });
});

describe("other recorders' files", () => {
  const site = { options: { url: 'http://127.0.0.1:8399/u/{user}', root: 'a', friend: '#friends a' } };
  function record(type, name, block, fields = {}) {
    const all = { 'WARC-Type': type, 'WARC-Target-URI': site.options.url.replace('{user}', name), ...fields };
    const lines = Object.entries({ ...all, 'Content-Length': block.length }).map((pair) => pair.join(': '));
    return `WARC/1.0\r\n${lines.join('\r\n')}\r\n\r\n${block}\r\n\r\n`;
  }
  const OK = 'HTTP/1.1 200 OK\r\n\r\n';
  const digest = { 'WARC-Payload-Digest': 'sha1:SAME' };

  it.each([
    ['a revisit by digest', record('revisit', 'a', OK, digest)],
    ['a revisit by address', record('revisit', 'a', '', { 'WARC-Refers-To-Target-URI': 'http://127.0.0.1:8399/u/z' })],
    ['a resource', record('resource', 'a', profile(['b']), { 'Content-Type': 'text/html' })],
    ['lines that end in LF', record('response', 'a', `HTTP/2 200\nserver: x\n\n${profile(['b'])}`)],
    [
      'joined chunks',
      record('response', 'a', `HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n${profile(['b'])}`),
    ],
  ])('are read with %s', async (_, first) => {
    const files = [fileWith('1.warc', first), fileWith('2.warc', record('response', 'z', OK + profile(['b']), digest))];
    expect((await replay(site, files)).statuses).toEqual({ a: 'fetched', b: 'queued' });
  });
});
