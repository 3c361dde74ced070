import fc from 'fast-check';
import { beforeAll, describe, expect, it } from 'vitest';
import { selectRows } from '../../store/connection/connection.js';
import { parseTyped, typedFilters } from '../../store/search/filters.js';
import { countTorrents, findTorrents, torrentRows } from '../../store/search/search.js';
import { hashOf, sighting, T0, torrent } from '../support/events.js';
import { testStore } from '../support/stored.js';
import { rows, weir } from '../support/weir.js';

const WORDS =
  `Harbour lantern 22.04 C++ 100% a_b it's a\\b {x:String} ＦＵＬＬ Café ЁЖИК 山水之间 a中文 ちいさな 우체국 🚀`.split(
    ' ',
  );
const DAY = 86_400e6;
const fold = (text) => text.normalize('NFKC').toLowerCase();

const word = fc.constantFrom(...WORDS);
const phrase = fc
  .tuple(fc.array(word, { minLength: 1, maxLength: 4 }), fc.constantFrom(' ', '.', ''))
  .map(([words, glue]) => words.join(glue));
const generated = fc
  .sample(fc.tuple(phrase, fc.array(phrase, { maxLength: 2 })), { seed: 1, numRuns: 400 })
  .map(([name, paths], n) => ({
    ...torrent(n, { name, size: (n * 37) % 50 }),
    ...(paths.length > 0 && { files: paths.map((path) => ({ path, size: 1 })) }),
  }));
const announcesOf = (event) => (event.size % 3 === 0 ? event.size % 7 : 0);

const V2 = `${hashOf('v2')}${'0'.repeat(24)}`;
const later = (n, name, fields = {}) => torrent(n, { name, time: T0 + (n - 999) * DAY, ...fields });
const special = [
  later(1000, 'zz show S01E02.mkv', { size: 2e9 }),
  later(1001, 'zz show S02E02 sample.mkv', { size: 1e6 }),
  later(1002, 'zz atlas.epub', { size: 5e6 }),
  later(1003, 'zz hybrid', { infohash_v2: V2, files: [{ path: 'docs/Readme.txt', size: 1004 }] }),
];

let store;
const find = (text, options = {}) =>
  findTorrents(store.connection, { text, match: 'exact', files: false, sort: 'newest', limit: 1000, ...options });

beforeAll(async () => {
  store = await testStore();
  let id = 0;
  const announce = (infohash, times) =>
    Array.from({ length: times }, () => sighting(id++, { infohash, time: T0 + (id % 2) * DAY }));
  await store.add([
    ...generated,
    ...special,
    ...generated.flatMap((event) => announce(event.infohash, announcesOf(event))),
    ...announce(hashOf(1002), 8),
    ...announce(hashOf(1003), 5),
    ...announce(V2.slice(0, 40), 4),
    ...announce(hashOf('never resolved'), 50),
  ]);
});

describe('against a plain scan', () => {
  const fragment = fc
    .tuple(word, fc.nat(3), fc.integer({ min: 1, max: 5 }))
    .map(([text, from, length]) => [...text].slice(from, from + length).join('') || text);
  const ranks = { newest: () => 0, size: ({ size }) => size, announces: announcesOf };
  const search = fc.record({
    terms: fc.array(fragment, { minLength: 1, maxLength: 2 }),
    without: fc.array(fragment, { maxLength: 1 }),
    files: fc.boolean(),
    sort: fc.constantFrom(...Object.keys(ranks)),
    offset: fc.nat(5),
    limit: fc.constantFrom(1, 7, 1000),
  });

  it('finds, orders, pages and counts the same', () =>
    fc.assert(
      fc.asyncProperty(search, async ({ terms, without, files, sort, offset, limit }) => {
        const has = (event) => (term) =>
          [event.name, ...(files ? event.files.map(({ path }) => path) : [])].some((text) =>
            fold(text).includes(fold(term)),
          );
        const wanted = generated
          .filter((event) => terms.every(has(event)) && !without.some(has(event)))
          .sort((a, b) => ranks[sort](b) - ranks[sort](a) || b.time - a.time)
          .map(({ infohash }) => infohash);
        const filters = { text: terms.join(' '), exclude: [...without, 'zz'].join(' '), files, match: 'exact' };
        expect(await find('', { ...filters, sort, offset, limit })).toEqual(wanted.slice(offset, offset + limit));
        expect(await countTorrents(store.connection, filters, 50)).toBe(Math.min(50, wanted.length));
      }),
      { seed: 1, numRuns: 60 },
    ));
});

describe('hashes', () => {
  it.each([
    hashOf(1003),
    ` ${hashOf(1003).toUpperCase()}\n`,
    `magnet:?xt=urn:btih:${hashOf(1003)}&dn=x`,
    V2,
    V2.slice(0, 40),
    `magnet:?xt=urn:btmh:1220${V2}`,
  ])('finds a hybrid by %s', async (text) => expect(await find(text)).toEqual([hashOf(1003)]));

  it('finds nothing for a hash that is only announced', async () => {
    expect(await find(hashOf('never resolved'))).toEqual([]);
  });

  it("ranks a hybrid by both of its hashes' announces", async () => {
    const hashes = await find('', { sort: 'announces', limit: 2 });
    expect(await selectRows(store.connection, torrentRows(hashes, 'name, announces'))).toEqual([
      { name: 'zz hybrid', announces: 9 },
      { name: 'zz atlas.epub', announces: 8 },
    ]);
  });
});

describe('filters', () => {
  it.each([
    [{ category: 'Video, book' }, [1002, 1001, 1000]],
    [{ season: '1' }, [1000]],
    [{ episode: '02', exclude: 'SAMPLE' }, [1000]],
    [{ min_size: '5MB', max_size: '1 gb' }, [1002]],
    [{ since: '2026-01-03', until: '2026-01-04' }, [1002, 1001]],
    [{ until: '2026-01-02T00:00:01Z' }, [1000]],
    [{ seen_since: '2026-01-03' }, [1001]],
    [{ seen_since: '2026-01-02', seen_until: '2026-01-02' }, [1003, 1002, 1000]],
    [{ regex: 'S\\d+E\\d+\\.MKV$' }, [1000]],
    [{ category: '', since: ' ' }, [1003, 1002, 1001, 1000]],
  ])('applies %j', async (typed, wanted) => {
    expect(await find('zz', parseTyped(typedFilters, typed))).toEqual(wanted.map(hashOf));
  });

  it('anchors a pattern to each path', async () => {
    expect(await find('', { regex: '^docs/.*txt$', files: true })).toEqual([hashOf(1003)]);
    expect(await find('', { regex: 'hybrid.*txt', files: true })).toEqual([]);
  });

  it('are flags of the command', async () => {
    const found = await rows(
      'search',
      '--category',
      'video',
      '--exclude',
      'sample',
      '--min-size',
      '1GB',
      '--data',
      store.data,
    );
    expect(found).toMatchObject([{ name: 'zz show S01E02.mkv', category: 'video', season: 1, episode: 2 }]);
  });

  it.each([
    [['--since', '2026-02-30'], '--since: expected a day'],
    [['--category', 'films'], '--category: expected one of video'],
    [['--regex', '(a'], 'not valid RE2: missing )'],
    [['x', '--limit', '0'], '--limit: expected a whole number'],
    [[], 'give a term or a filter'],
  ])('refuses %j', async (flags, message) => {
    expect(await weir('search', ...flags, '--data', store.data)).toMatchObject({
      code: 2,
      err: expect.stringContaining(message),
    });
  });
});

describe('a torrent stored twice', () => {
  it('is found once, and only by the name that stays', async () => {
    const copies = Array.from({ length: 30 }, (_, n) =>
      torrent(2000, { name: 'twice \ufffd garbled', time: T0 + 9 * DAY + n }),
    );
    await store.add(copies);
    await store.add([torrent(2000, { name: 'twice mended', time: T0 + 8 * DAY })]);
    for (const sort of ['newest', 'size', 'announces'])
      expect(await find('twice', { sort, limit: 1 })).toEqual([hashOf(2000)]);
    expect(await find('garbled')).toEqual([]);
    expect(await countTorrents(store.connection, { text: 'twice', files: false }, 10)).toBe(1);
  });
});
