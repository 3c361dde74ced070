import fc from 'fast-check';
import { beforeAll, describe, expect, it } from 'vitest';
import { parseTyped, typedFilters } from '../../store/search/filters.js';
import { foldedWords } from '../../store/search/fold.js';
import { readQuery } from '../../store/search/query.js';
import { searchAndCount, searchTorrents } from '../../store/search/search.js';
import { hashOf, sighting, T0, torrent } from '../support/events.js';
import { testStore } from '../support/stored.js';
import { weir } from '../support/weir.js';

/** Oldest first. */
const NAMES = [
  'Up.2009.1080p.BluRay.x264',
  'Amélie (2001) 2160p HEVC',
  "Schindler's List 1993",
  'Heron-Man S01E01',
  'Heron-Man S01E11 x265',
  'Salt & Pebble',
  'Зелёный БЕРЕГ',
  '山間的飛鳥',
  'ΟΔΥΣΣΕΙΑ',
  'Straße İstanbul',
  'Tidy C++',
  'Tidy C',
  'The Quarry 2020',
  'Quarry of the Damned 1999',
  'Star Trek',
  '!!!',
  'Marsh.2009.720p.WEB-UP',
  'Jupiter.2009.1080p',
];
const filed = torrent(50, {
  name: 'Scores',
  files: ["Études/L'été.pdf", 'Show.S01E03.hevc.mkv'].map((path) => ({ path, size: 1 })),
});

let store;
const names = async (text, options = {}) => {
  const search = { text, match: 'best', files: false, sort: 'best', limit: 20, ...options };
  return (await searchTorrents(store.connection, search)).map(({ name }) => name);
};

beforeAll(async () => {
  store = await testStore();
  await store.add([...NAMES.map((name, n) => torrent(n, { name })), filed]);
});

it.each([
  ['amelie', [1]],
  ['AME\u0301LIE 4k x265', [1]],
  ['schindlers list', [2]],
  ['schindler’s.list', [2]],
  ['heronman s1e1', [3]],
  ['heron man 1x11 h.265', [4]],
  ['heron -hevc', [3]],
  ['salt and pebble', [5]],
  ['зеленый берег', [6]],
  ['山间的飞鸟', [7]],
  ['οδυς', [8]],
  ['strasse istanbul', [9]],
  ['c++', [10]],
  ['"the quarry"', [12]],
  ['quarry -"of the"', [12]],
  ['uarr', [13, 12]],
  ['art', []],
  ['!!!', [15]],
  ['up 2009', [0, 16, 17]],
])('finds %s', async (text, wanted) => {
  expect(await names(text)).toEqual(wanted.map((n) => NAMES[n]));
});

it('folds the paths too', async () => {
  for (const text of ['etudes lete', 'scores s1e3 x265'])
    expect(await names(text, { files: true })).toEqual(['Scores']);
  expect(await names('etudes')).toEqual([]);
});

it.each([
  [{ title: 'the quarry' }, [12]],
  [{ year: '1993-2001' }, [13, 2, 1]],
  [{ resolution: '4K,720' }, [16, 1]],
  [{ codec: 'hevc', content: 'tv' }, [4]],
])('filters by %j', async (typed, wanted) => {
  expect(await names('', parseTyped(typedFilters, typed))).toEqual(wanted.map((n) => NAMES[n]));
});

it('matches exactly on request, whatever the sigma, and says when best match would find more', async () => {
  expect(await names('ΟΔΥΣ', { match: 'exact', sort: 'newest' })).toEqual(['ΟΔΥΣΣΕΙΑ']);
  expect(await weir('search', 'amelie', '--match', 'exact', '--data', store.data)).toEqual({
    code: 0,
    out: '',
    err: 'No torrent matches. Some do with --match best, which forgives spelling.\n',
  });
});

describe('any query', () => {
  const text = fc.string({ unit: fc.constantFrom(...'aEs1x0 -"“.+#&\'\\(*?é\u0301ßΣ飛🚀\0'), maxLength: 10 });

  it('is read into words that are already folded', () => {
    const property = fc.property(fc.oneof(text, fc.string({ unit: 'grapheme' })), (query) => {
      const { wanted, unwanted } = readQuery(query);
      for (const { words } of [...wanted, ...unwanted]) expect(words.join('')).toMatch(/^[^\s\\'"()[\]*?|.]+$/u);
    });
    fc.assert(property, { seed: 1, numRuns: 1000 });
  });

  it('finds the name that it is', async () => {
    const typed = fc.sample(text, { seed: 1, numRuns: 60 }).filter((name) => foldedWords(name).length > 0);
    const plain = [...new Set(typed.map((name) => `${name.replace(/-|["“]/g, ' ')} zq`))];
    await store.add(plain.map((name, n) => torrent(100 + n, { name })));
    for (const name of plain) expect(await names(name, { limit: 100 }), name).toContain(name);
  });
});

describe('among more matches than are ranked one by one', () => {
  const NAME_OF_TIER = ['Weir 2020', 'Film 2020 WEIR', 'Weird 2020'];
  const many = Array.from({ length: 3300 }, (_, n) => ({
    n: 1000 + n,
    tier: n < 30 ? 0 : 1 + (n % 2),
    announces: n % 41 === 0 ? 1 + (n % 7) : 0,
    seeders: n % 53 === 0 ? n % 5 : undefined,
  }));
  const scores = {
    best: ({ tier, announces, seeders = 0 }) => announces + seeders - 100 * tier,
    announces: ({ announces }) => announces,
    seeders: ({ seeders = -1 }) => seeders,
  };

  beforeAll(async () => {
    let id = 0;
    await store.add(
      many.flatMap(({ n, tier, announces, seeders }) => [
        torrent(n, { name: NAME_OF_TIER[tier] }),
        ...Array.from({ length: announces }, () => sighting(id++, { infohash: hashOf(n) })),
        ...(seeders === undefined ? [] : [{ type: 'swarm', time: T0, infohash: hashOf(n), seeders, leechers: 0 }]),
      ]),
    );
  });

  it('orders by title, popularity and age', async () => {
    for (const [sort, score] of Object.entries(scores)) {
      const wanted = many.toSorted((a, b) => score(b) - score(a) || b.n - a.n).map(({ n }) => hashOf(n));
      for (const [offset, limit] of [
        [0, 5],
        [20, 100],
      ]) {
        const search = { text: 'weir', match: 'best', files: false, sort, offset, limit };
        const { torrents, ...count } = await searchAndCount(store.connection, search);
        expect(
          torrents.map(({ infohash }) => infohash),
          sort,
        ).toEqual(wanted.slice(offset, offset + limit));
        expect(count).toEqual({ total: 1000, is_total_exact: false });
      }
    }
  });

  it('orders some hundred matches', async () => {
    const some = { text: 'weir', match: 'best', files: false, condition: "infohash < '3'" };
    for (const [sort, score] of Object.entries(scores)) {
      const wanted = many.toSorted((a, b) => score(b) - score(a) || b.n - a.n).map(({ n }) => hashOf(n));
      const found = await searchTorrents(store.connection, { ...some, sort, limit: 100 });
      expect(
        found.map(({ infohash }) => infohash),
        sort,
      ).toEqual(wanted.filter((hash) => hash < '3').slice(0, 100));
    }
  });

  it("orders those that the index can't tell from hundreds of leaders, by their current counts", async () => {
    const swarm = (n, seeders, time = T0) => ({ type: 'swarm', time, infohash: hashOf(n), seeders, leechers: 0 });
    const others = Array.from({ length: 900 }, (_, n) => 10_000 + n);
    await store.add(others.flatMap((n) => [torrent(n, { name: 'wei x eir' }), swarm(n, 100)]));
    // The rows with their earlier counts stay, since nothing is merged.
    await store.connection.execute({ sql: 'SYSTEM STOP MERGES _torrents' });
    const fallen = many.filter(({ seeders }) => seeders === undefined).slice(0, 40);
    await store.add(fallen.map(({ n }) => swarm(n, 50)));
    await store.add(fallen.map((one) => swarm(one.n, (one.seeders = 0), T0 + 1)));
    for (const [sort, score] of Object.entries(scores)) {
      const wanted = many.toSorted((a, b) => score(b) - score(a) || b.n - a.n).map(({ n }) => hashOf(n));
      for (const limit of [5, 150]) {
        const found = await searchTorrents(store.connection, {
          text: 'weir',
          match: 'best',
          files: false,
          sort,
          limit,
        });
        expect(
          found.map(({ infohash }) => infohash),
          sort,
        ).toEqual(wanted.slice(0, limit));
      }
    }
  });
});
