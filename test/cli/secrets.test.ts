import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { gunzipSync, gzipSync } from 'node:zlib';
import { expect, it } from 'vitest';
import { z } from 'zod';
import { Secret } from '../../base/secret.js';
import { catalogue } from '../../catalogue.js';
import { hashOf } from '../support/events.js';
import { webServer } from '../support/hook.js';
import { scratch } from '../support/scratch.js';
import { freePorts } from '../support/servers.js';
import { fileWith, set, sql, start, weir } from '../support/weir.js';
import { serving } from '../web/site.js';

const PLANTED = /PLANTED\w+/gi;
const JSON_TYPE = { 'content-type': 'application/json' };
const pipeline = (streams, params) => fileWith('p.yaml', JSON.stringify({ params, streams }));

/** Each planted secret in the texts and in the folders' files, with its place. */
function leaks(texts, ...folders) {
  const paths = folders.flatMap((folder) => readdirSync(folder, { recursive: true }).map((name) => join(folder, name)));
  const read = (path) =>
    (path.endsWith('.gz') ? gunzipSync(readFileSync(path)) : readFileSync(path)).toString('latin1');
  const files = paths
    .filter((path) => statSync(path, { throwIfNoEntry: false })?.isFile())
    .map((path) => [path, path + read(path)]);
  return [...Object.entries(texts), ...files].flatMap(([place, text]) =>
    [...new Set(String(text).match(PLANTED))].map((secret) => `${secret} in ${place}`),
  );
}

it('shows a secret in no form that a message or a file would take', () => {
  const options = { url: new Secret('https://a.test/PLANTED1', 'https://a.test'), password: new Secret('PLANTED2') };
  const forms = [JSON.stringify(options), inspect(options, { showHidden: true }), `${options.url} ${options.password}`];
  expect(leaks({ ...forms })).toEqual([]);
  expect(options.password.reveal()).toBe('PLANTED2');
});

it('has marked every option whose name says that it may hold one', async () => {
  const unmarked = [];
  for (const listing of catalogue) {
    const { schema, name } = (await listing.load()).definition;
    for (const [option, shape] of Object.entries(
      z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' }).properties,
    )) {
      const isMarked = shape.writeOnly || shape.items?.writeOnly;
      if (/^(url|lookup|headers|cookies|caches|password|token|peer_key)$/.test(option) && !isMarked)
        unmarked.push(`${name}.${option}`);
    }
  }
  // A record's headers are data, made of the event's fields.
  expect(unmarked.filter((option) => option !== 'kafka.headers')).toEqual([]);
});

it("keeps a friend site's keys out of the store, the saved pages, the recording and the log", async () => {
  const lists = { ann: ['bob', 'cy', 'di', 'ed'], bob: ['ann'] };
  const site = await webServer(({ url, headers }) => {
    const { pathname, searchParams } = new URL(url, site.url);
    const [, key, user] = pathname.split('/');
    if (key !== 'PLANTED1path' || searchParams.get('access_token') !== 'PLANTED2') return 401;
    if (user === 'lookup')
      return [200, JSON_TYPE, JSON.stringify({ id: searchParams.get('k') === 'PLANTED3x9' && 'ann' })];
    if (user === 'cy') return 500;
    if (user === 'di') return [302, { location: `/login?back=${encodeURIComponent(url)}` }];
    if (user === 'ed') return [302, { location: `http://elsewhere.localhost${url}` }];
    const page = Number(searchParams.get('page') ?? 0);
    searchParams.set('page', page + 1);
    const next = page + 1 < lists[user].length && `${site.url}${pathname}?${searchParams}`;
    const body = JSON.stringify({ friends: [{ id: lists[user][page] }], next, token: 'PLANTED2' }).replaceAll(
      '/',
      '\\/',
    );
    return headers.cookie === 'sid=PLANTED5' && headers.authorization === 'Bearer PLANTED4'
      ? [200, { ...JSON_TYPE, 'content-encoding': 'gzip', link: `<${url}>; rel=self` }, gzipSync(body)]
      : 401;
  });
  const [data, replayed, warc] = [scratch(), scratch(), join(scratch(), 'site.warc.gz')];
  const params = (token) => ({
    url: `${site.url}/PLANTED1path/{user}?limit=1&access_token=${token}`,
    lookup: `${site.url}/PLANTED1path/lookup?access_token=${token}&k=PLANTED3x9&name={user}`,
    ...{ headers: 'Authorization: Bearer PLANTED4', cookies: 'sid=PLANTED5', root: 'ann', format: 'json', delay: 0 },
    ...{ friend: '$.friends[*]', name_from: '$.id', next: '$.next', retries: 0 },
  });
  const crawl = await weir('run', 'friends', ...set(params('PLANTED2')), '--record', warc, '--data', data);
  const refused = await weir('run', 'friends', ...set(params('PLANTED6')), '--data', data);
  expect([crawl.code, refused.code]).toEqual([1, 1]);
  const USERS = 'SELECT name, status, url FROM users ORDER BY name';
  const users = await sql(data, USERS);
  expect(users.map(({ status }) => status)).toEqual(['fetched', 'fetched', 'failed', 'forbidden', 'forbidden']);
  const graph = await weir('export', 'graph', '--format', 'gexf', '--data', data);
  expect(
    leaks(
      { crawl: crawl.err, refused: refused.err, users: JSON.stringify(users), graph: graph.out },
      data,
      join(warc, '..'),
    ),
  ).toEqual([]);
  expect(statSync(warc).mode & 0o777).toBe(0o600);

  // Whoever is given the recording needs no key.
  await weir('run', 'friends', ...set({ ...params('unknown-1234x5678'), warc }), '--data', replayed);
  expect(await sql(replayed, USERS)).toEqual(users);
});

it("sends a login to each user's own subdomain, and not on to another", async () => {
  const seen = {};
  const site = await webServer(({ url, headers }) => {
    const user = headers.host.split('.')[0];
    seen[user] = leaks({ request: url + JSON.stringify(headers) }).length;
    const other = (name) => `http://${headers.host.replace(user, name)}${url}`;
    if (user === 'bob') return [302, { location: other('ads') }];
    return [200, {}, user === 'ann' ? `<b>bob</b><a href="${other('cdn')}">more</a>` : ''];
  });
  const params = {
    url: `${site.url.replace('127.0.0.1', '{user}.localhost')}/?key=PLANTED1`,
    root: 'ann',
    friend: 'b',
    next: 'a',
  };
  const login = { headers: 'Authorization: Bearer PLANTED2', cookies: 'sid=PLANTED3', delay: 0 };
  const data = scratch();
  await weir('run', 'friends', ...set({ ...params, ...login }), '--data', data);
  expect(seen).toEqual({ ann: 3, bob: 3, ads: 0, cdn: 0 });
  expect(await sql(data, "SELECT url FROM users WHERE name = 'bob'")).toEqual([
    { url: `${site.url.replace('127.0.0.1', 'bob.localhost')}/` },
  ]);
});

it("keeps a feed's, a hook's and a cache's off every page, metric and file, while they fail", async () => {
  const answers = [
    () => [200, JSON_TYPE, JSON.stringify([{ id: 1 }])],
    ({ url }) => [200, JSON_TYPE, `{"a": ${url.split('=')[1]}}`],
    ({ url }) => [301, { location: `http://elsewhere.localhost${url}` }],
  ];
  const server = await webServer((request) => {
    if (request.url.startsWith('/feed')) return (answers.length > 1 ? answers.shift() : answers[0])(request);
    return [
      400,
      {},
      `no ${request.url} for ${request.headers.authorization} ${request.headers['x-key']} ${request.body}`,
    ];
  });
  const headers = { 'X-Key': '${header}' };
  const given = {
    feed: `${server.url}/feed?passkey=PLANTED1`,
    part: 'PLANTED2',
    header: 'PLANTED3',
    cache: `${server.url}/PLANTED4/{hash}`,
    word: 'PLANTED5',
  };
  const file = pipeline(
    {
      feed: {
        source: { http: { url: '${feed}', headers, every: '1s' } },
        sinks: [
          {
            http: {
              url: `${server.url.replace('//', '//me:${word}@')}/hook/\${part}`,
              headers,
              body: { id: '{{ id }}', token: '${word}' },
            },
          },
        ],
      },
      links: {
        source: { magnets: { paths: [fileWith('links', hashOf(1))] } },
        operators: [{ resolve: { via: ['caches'], caches: ['${cache}'] } }],
        sinks: ['jsonl'],
      },
    },
    Object.fromEntries(Object.keys(given).map((name) => [name, null])),
  );
  const data = scratch();
  const run = await serving(['run', file, ...set(given), '--serve', '0', '--data', data]);
  await expect.poll(() => run.output.err).toMatch(/leads off the site/);
  expect(run.output.err).toMatch(/answered 400/);
  const pages = {};
  for (const path of ['/', '/pipeline', '/metrics', '/readyz', '/healthz'])
    pages[path] = await (await fetch(run.url + path)).text();
  expect(pages['/pipeline']).toContain('answered 400');
  const { err } = await run.stop();
  const backup = join(scratch(), 'backup');
  await weir('backup', backup, '--data', data);
  const commands = [['check', file, ...set(given)], ['graph', file, ...set(given)], ['dead-letters']];
  const said = await Promise.all(commands.map((args) => weir(...args, '--data', data)));
  expect(leaks({ ...pages, err, said: JSON.stringify(said) }, data, backup)).toEqual([]);

  expect(await weir('dead-letters', 'retry', '--data', data)).toMatchObject({
    code: 2,
    err: expect.stringContaining('Give them again: --set feed=… --set part=… --set header=…'),
  });
  server.answer = () => 200;
  await weir('dead-letters', 'retry', ...set(given), '--data', data);
  expect(server.requests.findLast(({ method }) => method === 'POST')).toMatchObject({
    status: 200,
    body: '{"id":1,"token":"PLANTED5"}',
  });
});

it('keeps passwords and the peer key out of the messages of servers that are away', async () => {
  const [port] = await freePorts(1);
  const kafka = { brokers: [`127.0.0.1:${port}`], topic: 'a', username: 'me', password: '${a}' };
  const source = { capture: { paths: ['sample/base.pcap.gz'], peer_key: '${b}' } };
  const file = pipeline({ all: { source, sinks: [{ kafka }] } }, { a: null, b: null });
  const data = scratch();
  const runs = await Promise.all([
    weir('run', file, ...set({ a: 'PLANTED1', b: 'PLANTED2andlongenough' }), '--data', data),
    weir('sql', 'SELECT 1', '--clickhouse', `http://me:PLANTED3@127.0.0.1:${port}`, '--data', data),
    start(
      [
        'run',
        'friends',
        ...set({ url: `http://127.0.0.1:${port}/{user}`, root: 'a', friend: 'a', retries: 0 }),
        '--data',
        data,
      ],
      {
        env: { http_proxy: `http://me:PLANTED4@127.0.0.1:${port}`, no_proxy: '', NO_PROXY: '' },
      },
    ).ended,
  ]);
  expect(runs.map(({ code }) => code)).toEqual([1, 1, 1]);
  expect(leaks({ runs: JSON.stringify(runs) }, data)).toEqual([]);
});

it.each([
  ['watch', 'url=ftp://a.test/PLANTED1'],
  ['watch', 'https://a.test/PLANTED1?a=b'],
  ['watch', 'Authorization: Bearer PLANTED1'],
  ['watch', 'headers=Bearer PLANTED1:2'],
  ['watch', 'headers=Key: PLANTED1\u0001'],
  ['friends', 'url=https://{user}.a.test/?token=PLANTED1', 'root=a b/c'],
  ['friends', 'url=https://me:PLANTED1@a.test/{user}'],
  ['friends', 'cookies=PLANTED1'],
  ['magnets', 'caches=https://a.test/PLANTED1'],
  ['split-crawler', 'peer_key=PLANTED1'],
])('does not quote a mistyped secret: %s %s', async (name, ...settings) => {
  const usual = {
    watch: { search: 'a', url: 'https://a.test' },
    friends: { url: 'https://a.test/{user}', root: 'a', friend: 'a' },
  };
  const { code, err } = await weir(
    'check',
    name,
    ...set(usual[name] ?? {}),
    ...settings.flatMap((one) => ['--set', one]),
  );
  expect([code, ...leaks({ err })]).toEqual([2]);
});
