import { expect, it } from 'vitest';
import { selectRows } from '../../store/connection/connection.js';
import { knownHashes } from '../../store/torrents/known.js';
import { hashOf, sighting, T0, torrent } from '../support/events.js';
import { linesOf } from '../support/servers.js';
import { testStore } from '../support/stored.js';
import { fileWith, weir } from '../support/weir.js';

const SECOND = hashOf('second');
const events = [
  torrent(1, { name: 'Harbour Lights' }),
  torrent(2, { name: 'Codec pack', size: 5, infohash_v2: SECOND.padEnd(64, '0') }),
  torrent(3, { name: 'Codec handbook', size: 5000 }),
  torrent(4, { name: 'Heron.2018.1080p.mkv.exe' }),
  torrent(5, { name: 'Nothing to tell by', content: 'adult' }),
  sighting(1, { infohash: hashOf(1) }),
  sighting(2, { infohash: SECOND }),
  { type: 'swarm', time: T0, infohash: hashOf(2), seeders: 1, leechers: 1 },
];

it('keeps what a search or a list selects out of the store and the crawl, until it is undone', async () => {
  const { data, connection, add } = await testStore();
  await add(events);
  const column = async (sql) => (await selectRows(connection, { sql })).flatMap(Object.values);
  const names = () => column('SELECT name FROM torrents ORDER BY name');
  const arriveAgain = () => weir('run', 'jsonl', '--set', `paths=${fileWith('all', linesOf(events))}`, '--data', data);
  const bySearch = ['purge', '--search', 'codec', '--max-size', '1kB', '--since', '20000d', '--data', data];

  expect(await weir(...bySearch)).toEqual({ code: 0, out: `${hashOf(2)}  Codec pack\n`, err: 'Removed 1 torrent.\n' });
  expect((await weir('purge', 'builtin:fakes', 'builtin:adult', hashOf(9), '--data', data)).err).toContain('Removed 2');
  expect(await arriveAgain()).toMatchObject({ code: 0, err: expect.stringContaining('purged 3') });
  expect(await names()).toEqual(['Codec handbook', 'Harbour Lights']);
  expect(await column('SELECT infohash FROM sightings UNION ALL SELECT infohash FROM _swarms')).toEqual([hashOf(1)]);
  expect(await knownHashes(connection, [SECOND, hashOf(9), hashOf(10)])).toEqual(new Set([SECOND, hashOf(9)]));

  expect((await weir(...bySearch, '--undo')).err).toBe('2 hashes may be stored again.\n');
  await arriveAgain();
  expect(await names()).toEqual(['Codec handbook', 'Codec pack', 'Harbour Lights']);
  expect((await weir('purge', '--undo', '--all', '--data', data)).err).toBe('3 hashes may be stored again.\n');
});

it.each([
  [[], 'name a list'],
  [['--search', ' '], 'name a list'],
  [['builtin:fakes', '--min-size', '1'], 'only one of these'],
  [['builtin:fake'], 'did you mean "fakes"'],
])('refuses %j', async (words, cause) => {
  expect(await weir('purge', ...words)).toMatchObject({ code: 2, err: expect.stringContaining(cause) });
});
