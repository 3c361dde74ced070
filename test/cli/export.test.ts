import { beforeAll, expect, it } from 'vitest';
import { hashOf, sighting, T0, torrent } from '../support/events.js';
import { scratch } from '../support/scratch.js';
import { testStore } from '../support/stored.js';
import { fileWith, parseLines, sql, start, weir } from '../support/weir.js';

const V2 = hashOf('second').padEnd(64, '0');
const DAY = 86_400e6;
let store;

beforeAll(async () => {
  store = await testStore();
  const announce = (id, infohash, day) => sighting(id, { infohash, kind: 'announce', time: T0 + day * DAY + id });
  await store.add([
    torrent(1, { name: 'Harbour "Lights"\n\0\u2028 🚀', comment: 'null', infohash_v2: V2, time: T0 + 7 }),
    torrent(2, { name: 'a\ufffd', raw_name: '61ff', size: 2 ** 42, files: [{ path: '', size: 2 ** 42 }] }),
    torrent(3, { name: 'Heron', content: 'comic', files: [], size: 0 }),
    torrent(4, { name: '', time: 0 }),
    ...[
      announce(1, hashOf(1), -1),
      announce(2, hashOf(1), 1),
      announce(3, V2.slice(0, 40), 1),
      announce(4, hashOf(9), 1),
    ],
    sighting(5, { infohash: hashOf(2), kind: 'get_peers' }),
    { type: 'swarm', time: T0 + DAY, infohash: V2.slice(0, 40), seeders: 0, leechers: 2 },
  ]);
});

const VIEWS = `SELECT (SELECT arraySort(groupArray(toJSONString(tuple(*)))) FROM torrents) AS torrents,
  (SELECT arraySort(groupArray(tuple(*))) FROM files) AS files,
  (SELECT arraySort(groupArray(tuple(*))) FROM daily_announces WHERE infohash != '${hashOf(9)}') AS announces`;

it('loses nothing through a pipe, and counts nothing twice in the store that it came from', async () => {
  const expected = await sql(store.data, VIEWS);
  expect(expected[0].announces.map((day) => Object.values(day)[2])).toEqual([1, 2]);
  const { out } = await weir('export', 'torrents', '--data', store.data);
  expect(parseLines(out)).toHaveLength(4);
  for (const data of [scratch(), store.data]) {
    const piped = start(['import', '-', '--data', data]);
    piped.stdin.end(out);
    expect(await piped.ended).toMatchObject({ code: 0, err: expect.not.stringContaining('standard input') });
    expect(await sql(data, VIEWS)).toEqual(expected);
  }
});

it("takes the search's terms and filters", async () => {
  const names = async (...words) =>
    parseLines((await weir('export', 'torrents', ...words, '--data', store.data)).out).map(({ name }) => name);
  expect(await names('h', '--exclude', 'lights')).toEqual(['Heron']);
  expect(await names('--min-size', '1TB')).toEqual(['a\ufffd']);
});

it("completes an imported row with the torrent's files, and keeps its date, seeders and content", async () => {
  const data = scratch();
  const row = { infohash: hashOf(1), name: 'Heron', date: '2018-05-10', category: 'Comics', seeders: 3 };
  const real = { infohash: hashOf(1), name: 'Heron 1', files: [{ path: 'egret.bin', size: 5 }] };
  for (const one of [row, real, row]) await weir('import', fileWith('rows', JSON.stringify(one)), '--data', data);
  expect(await sql(data, 'SELECT name, size, toDate(added) AS day, content, seeders FROM torrents')).toEqual([
    { name: 'Heron 1', size: 5, day: '2018-05-10', content: 'comic', seeders: 3 },
  ]);
});

it.each([[['torrents', '--format', 'csv'], 'exported as jsonl']])('refuses %j', async (words, cause) => {
  expect(await weir('export', ...words, '--data', store.data)).toMatchObject({
    code: 2,
    err: expect.stringContaining(cause),
  });
});
