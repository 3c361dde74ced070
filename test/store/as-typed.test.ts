import fc from 'fast-check';
import { beforeAll, describe, expect, it } from 'vitest';
import { selectNumber } from '../../store/connection/connection.js';
import { adviceFor } from '../../store/search/advice.js';
import { conditionsOf } from '../../store/search/conditions.js';
import { parseTyped, typedFilters } from '../../store/search/filters.js';
import { readQuery } from '../../store/search/query.js';
import { searchTorrents } from '../../store/search/search.js';
import { tiersOf } from '../../store/search/tiers.js';
import { typedHash } from '../../store/search/typed-hash.js';
import { hashOf, T0, torrent } from '../support/events.js';
import { testStore } from '../support/stored.js';
import { weir } from '../support/weir.js';
import { servingHere } from '../web/site.js';

/** Each has a short name for the tests, and its seeders. Oldest first. */
const RELEASES = {
  e2: ['Reed.S01E02.720p.HDTV-GRP', 2],
  e1: ['Reed.S01E01.720p.HDTV-GRP', 3],
  s2: ['Reed.S02E01.720p.HDTV-GRP', 4],
  pack: ['Тростник / Reed [S01] (2004) BDRip', 1],
  longer: ['Reed in Winter S01E01 1080p', 500],
  film: ['Kingfisher.2014.1080p.BluRay.x264-GRP', 5],
  fake: ['Kingfisher.2014.1080p.FREE.mkv.exe', 9999],
  sequel: ['Kingfisher 2 2016 720p', 1],
  stereo: ['Kingfisher 2014 720p DD 2.0', 9],
  five: ['[Subs] Heron Days - 05 [1080p]', 2],
  batch: ['[Subs] Heron Days (01-08) [720p]', 1],
  twelve: ['[Subs] Heron Days - 12 [5A5F55C1]', 50],
  spelt: ['Die.Moewe.kehrt.zurueck.2016.720p', 2],
  dotted: ['Die Möwe kehrt zurück 2016 720p', 1],
  greetings: ['Grüße vom Steuerprüfer 2001 720p', 1],
  blue: ['Blue Lock 1999 720p', 1],
  open: ['Open Season 2 (2008)', 1],
  office: ['The Sluice 2005 720p', 1],
  keeper: ['Sluice Keeper 2006 720p', 80],
  yearly: ['Pond.Life.S2014.720p.HDTV', 1],
  chinese: ['山間的飛鳥 第2季第5集 720p', 1],
  russian: ['Зелёный берег 2010 720p', 1],
  accent: ['Amélie 2001 720p', 1],
  near: ['Bergen 2010 720p', 1],
  nearer: ['Berger Lantern 2011 720p', 1],
  again: ['Bergen 2010 1080p', 1],
  secret: ['Tidewater 2020 720p', 1, { private: true }],
};
const keyOf = new Map(Object.keys(RELEASES).map((key) => [hashOf(key), key]));

let store;
const searchOf = (text, { sort = 'best', ...typed } = {}) => ({
  ...parseTyped(typedFilters, typed),
  ...{ text, files: false, sort, limit: 20 },
});
const found = async (text, typed) =>
  (await searchTorrents(store.connection, searchOf(text, typed))).map(({ infohash }) => keyOf.get(infohash)).join(' ');

beforeAll(async () => {
  store = await testStore();
  await store.add(
    Object.entries(RELEASES).flatMap(([key, [name, seeders, more]], n) => [
      torrent(n, {
        infohash: hashOf(key),
        name,
        files: [{ path: key === 'fake' ? name : 'a.mkv', size: 5e9 }],
        ...more,
      }),
      { type: 'swarm', time: T0, infohash: hashOf(key), seeders, leechers: 0 },
    ]),
  );
});

it.each([
  ['reed', 's2 e1 e2 pack longer'],
  ['reed hdtv', 's2 e1 e2'],
  ['reed in winter', 'longer'],
  ['sluice', 'office keeper'],
  ['kingfisher', 'stereo film sequel fake'],
  ['kingfisher 2', 'sequel stereo'],
  ['reed season 1 episode 2', 'e2'],
  ['Reed Staffel 2 Folge 1', 's2'],
  ['reed 1 сезон 2 серия', 'e2'],
  ['reed s1 e2', 'e2'],
  ['reed season 1', 'e1 e2 pack longer'],
  ['open season 2', 'open'],
  ['heron days s1e5', 'five batch'],
  ['heron days 5', 'five batch'],
  ['heron days ep 12', 'twelve'],
  ['heron days 55', ''],
  ['pond life s2014', 'yearly'],
  ['山间的飞鸟第二季第五集', 'chinese'],
  ['Die Möwe kehrt zurück', 'spelt dotted'],
  ['moewe zurueck', 'spelt dotted'],
  ['"kehrt zurueck"', 'spelt dotted'],
  ['gruesse steuerpruefer', 'greetings'],
  ['blue', 'blue'],
  ['reed -hdtv,winter', 'pack'],
])('finds %s', async (text, wanted) => expect(await found(text)).toBe(wanted));

it.each([
  ['', { title: '"Reed"', sort: 'episode' }, 'pack e1 e2 s2'],
  ['', { title: 'reed', season: 'S01', episode: 'E01' }, 'longer e1'],
  ['', { title: '“heron days”', season: 'Season 1', sort: 'episode' }, 'batch five twelve'],
  ['', { title: 'heron days', season: '1', match: 'exact' }, ''],
  ['kingfisher', { sort: 'seeders' }, 'stereo film sequel fake'],
  ['', { content: 'fake' }, 'fake'],
  ['reed', { exclude: 'hdtv,winter' }, 'pack'],
  ['reed', { exclude: 'hdtv, "in winter"; x' }, 'pack'],
  ['reed', { exclude: 'hdtv,winter', match: 'exact' }, 'pack'],
])('finds "%s" with %j', async (text, typed, wanted) => expect(await found(text, typed)).toBe(wanted));

it('reads a size without its B', () => {
  expect(parseTyped(typedFilters, { min_size: '700 m', max_size: '4G' })).toMatchObject({
    min_size: 7e8,
    max_size: 4e9,
  });
});

describe('a hash', () => {
  const hash = hashOf('film');
  it.each([
    `Info Hash: ${hash}`,
    `Info hash v1:\t${hash.toUpperCase()}`,
    `btih:${hash}`,
    `hash ${hash}`,
    `Хеш: ${hash}`,
    hash.replace(/.{8}/g, '$& '),
    `Hash = ${hash.match(/../g).join(':')}`,
    `http://127.0.0.1:9347/torrents/${hash}?q=a`,
    `example.org/details.php?id=${hash}`,
    `https://example.org/${hash}.torrent`,
  ])('is found in %s', async (text) => expect(await found(text)).toBe('film'));

  it.each([`film ${hash}`, `https://example.org/${hash}0`, 'dead beef '.repeat(4), `Title: ${'a'.repeat(32)}`])(
    'is not seen in %s',
    (text) => expect(typedHash(text)).toBeUndefined(),
  );
});

describe('a typing error', () => {
  const suggestion = async (text, typed, more) =>
    (await adviceFor(store.connection, { ...searchOf(text, typed), ...more }))?.suggestion;

  it.each([
    ['kingfsher', 'kingfisher'],
    ['Kignfisher 2014 1080p', 'kingfisher 2014 1080p'],
    ['qingfishr', 'kingfisher'],
    ['herno dyas s1e5 -sample', 'heron days s1e5 -sample'],
    ['"reed in wintter"', '"reed in winter"'],
    ['amelei', 'amélie'],
    ['зиленый берег', 'зелёный берег'],
    ['山间地飞鸟', '山間的飛鳥'],
    ['山间飞鸟', '山間的飛鳥'],
    ['berget', 'bergen'],
    ['berget lantern', 'berger lantern'],
    ['kingfisher 2013', undefined],
    ['kingfsher 2013', undefined],
    ['reed lantern', undefined],
    ['zzyzx', undefined],
  ])('%s gives %s', async (text, wanted) => expect(await suggestion(text)).toBe(wanted));

  it('is corrected within the filters, so that no feed tells of a private torrent', async () => {
    expect(await suggestion('berget', { year: '2011' })).toBe('berger');
    expect(await suggestion('tidewatr')).toBe('tidewater');
    expect(await suggestion('tidewatr', {}, { isPublic: true })).toBeUndefined();
  });

  it('is only suggested to programs', async () => {
    const url = await servingHere(store);
    const get = async (path) => (await fetch(url + path)).text();
    expect(JSON.parse(await get('/api/v1/search?q=kingfsher'))).toMatchObject({
      torrents: [],
      suggestion: 'kingfisher',
    });
    for (const path of ['/search.rss?q=kingfsher', '/api?t=movie&q=kingfsher']) {
      expect(await get(path)).toMatch(/Did you mean &quot;kingfisher&quot;\?<\/description>\s*<\/channel>/);
    }
    expect(await get('/search.rss?q=kingfisher+free')).toContain('<description>Fake: a program');
    expect(await weir('search', 'kingfsher', '--format', 'jsonl', '--data', store.data)).toEqual({
      ...{ code: 0, out: '' },
      err: 'No torrent matches. Did you mean "kingfisher"?\n',
    });
  });
});

it('marks a fake in the table, and purges only what was typed', async () => {
  const run = async (...args) => (await weir(...args, '--data', store.data)).out;
  expect((await run('search', 'kingfisher')).trim().split('\n').at(-1)).toMatch(/^\[FAKE: a program] Kingfisher/);
  expect(await run('purge', '--search', 'amelie', '--dry-run')).not.toContain('Amélie');
  expect(await run('purge', '--search', 'amelie', '--match', 'best', '--dry-run')).toContain('Amélie');
});

it('loses no match and no tier to an index', async () => {
  const pieces = 'he|ron|man|and|ü|ue|ß|5|S01E02|é|山|間|берег|ร|🚀|c++| | |.|-'.split('|');
  const text = fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 6 }).map((parts) => parts.join(''));
  const names = fc.sample(text, { seed: 1, numRuns: 500 });
  const filesOf = (n) => [{ path: `${names.at(-n)}.mkv`, size: 1 }];
  await store.add(names.map((name, n) => torrent(n, { name: `${name} 720p`, files: filesOf(n) })));
  const count = (conditions) =>
    selectNumber(store.connection, { sql: `SELECT count() FROM _search WHERE ${['1', ...conditions].join(' AND ')}` });
  let matches = 0;
  for (const [n, query] of names.slice(0, 40).entries()) {
    const { indexed: narrowing, onText } = conditionsOf({
      text: query,
      files: n % 2 === 0,
      match: n % 5 ? 'best' : 'exact',
    });
    const tiers = tiersOf(readQuery(query).wanted).map((tier) => [tier.narrowing, [tier.condition]]);
    for (const [indexed, compared] of [[narrowing, onText], ...tiers]) {
      const all = await count(compared);
      expect(await count([...indexed, ...compared]), query).toBe(all);
      matches += all;
    }
  }
  expect(matches).toBeGreaterThan(500);
});
