import { beforeAll, expect, it } from 'vitest';
import { insertRows, selectRows } from '../../store/connection/connection.js';
import { tokensOf } from '../../store/search/text.js';
import { searchAndCount } from '../../store/search/search.js';
import { countEarlierTorrents, upgradeNotice, upgradeTorrents } from '../../store/torrents/upgrade.js';
import { hashOf } from '../support/events.js';
import { testStore } from '../support/stored.js';

/** Two pages of the upgrade. */
const COUNT = 5100;
const ADDED = '2026-01-01 00:00:00';

let connection;
const search = (text, options) =>
  searchAndCount(connection, { text, files: false, sort: 'newest', limit: 20, ...options });
const rows = (sql) => selectRows(connection, { sql });

// Only the columns that the first release wrote.
beforeAll(async () => {
  ({ connection } = await testStore());
  const names = Array.from({ length: COUNT }, (_, n) => (n < 10 ? `Amélie ${1990 + n} 1080p.mkv` : `${n}.pdf`));
  const searchRow = (name, n) => [hashOf(n), ADDED, name, tokensOf(name)];
  const searchRows = [...names, 'amélie, whose write was cut short'].map((name, n) => searchRow(name.toLowerCase(), n));
  await insertRows(connection, '_search', ['infohash', 'added', 'name_text', 'name_tokens'], searchRows);
  await insertRows(
    connection,
    '_torrents',
    ['infohash', 'added', 'name', 'comment', 'file_count', 'paths', 'sizes'],
    names.map((name, n) => [hashOf(n), ADDED, name, 'kept', 1, [name], [7]]),
  );
});

it('reads earlier names in steps, and finds each torrent once before, between and after', async () => {
  const released = () => rows('SELECT infohash, name, comment, added, file_count FROM torrents ORDER BY infohash');
  const [before, found] = [await released(), await search('amélie')];
  const hashes = ({ torrents }) => torrents.map(({ infohash }) => infohash);
  expect(found.total).toBe(10);
  expect(await upgradeNotice(connection, { match: 'best' })).toContain('5,101 torrents');
  expect(await upgradeNotice(connection, { text: 'amélie' })).toBeUndefined();

  const stop = new AbortController();
  await expect(upgradeTorrents(connection, stop.signal, () => stop.abort())).rejects.toThrow();
  expect(await countEarlierTorrents(connection)).toBe(101);
  expect(hashes(await search('amélie'))).toEqual(hashes(found));

  await upgradeTorrents(connection);
  expect(hashes(await search('amelie', { match: 'best' }))).toEqual(hashes(found));
  expect((await search('', { year: [1993, 1993] })).torrents).toMatchObject([
    { infohash: hashOf(3), content: 'movie', title: 'Amélie', resolution: '1080p' },
  ]);
  expect(await released()).toEqual(before);
  await expect.poll(() => rows('SELECT count() AS rows FROM _search')).toEqual([{ rows: COUNT }]);
  expect(await upgradeNotice(connection, { match: 'best' })).toBeUndefined();
});
