import { expect, it } from 'vitest';
import { insertRows, selectRows, toDateTime } from '../../store/connection/connection.js';
import { connectStore } from '../../store/open.js';
import { migrate } from '../../store/schema/migrate.js';
import { migrations } from '../../store/schema/migrations.js';
import { searchTorrents } from '../../store/search/search.js';
import { hashOf, sighting, T0 } from '../support/events.js';
import { atEnd, scratch } from '../support/scratch.js';
import { range } from '../support/servers.js';
import { addEvents } from '../support/stored.js';

const connection = await connectStore({ data: scratch() }, {});
atEnd(() => connection.close());
const run = (sql) => connection.execute({ sql });
const values = async (sql) => (await selectRows(connection, { sql })).map((row) => Object.values(row).join(' '));
const logged = [];
const log = { info: (line) => logged.push(line), warn: (line) => logged.push(line) };

// All in one microsecond, and with only three different ends to their ids.
const sightings = range(30).map((n) => sighting(0, { id: 4096 * 1000 * (n + 1) + (n % 3) }));

async function emptyStore(version) {
  for (const name of await values('SHOW TABLES')) await run(`DROP TABLE ${name} SYNC`);
  await run('CREATE TABLE _migrations (version UInt32, applied DateTime) ENGINE = MergeTree ORDER BY version');
  for (const sql of migrations.slice(0, version).flatMap(({ statements }) => statements)) await run(sql);
  await run(`INSERT INTO _migrations (version) SELECT ${version}`);
}

/** A store as the first release left it, with a day whose raw rows retention had dropped. */
async function firstRelease() {
  await emptyStore(4);
  const names = ['Amélie 2001 1080p.mkv', 'Οδυσσευς.pdf'];
  const added = toDateTime(T0);
  const searched = [...names, 'amélie, whose write was cut short'].map((name, n) => [hashOf(n), added, name]);
  await insertRows(connection, '_search', ['infohash', 'added', 'name_text'], searched);
  const stored = names.map((name, n) => [hashOf(n), added, name, 7, 1, [name], [7]]);
  await insertRows(
    connection,
    '_torrents',
    ['infohash', 'added', 'name', 'size', 'file_count', 'paths', 'sizes'],
    stored,
  );
  const raw = sightings.map(({ id }) => ['announce', hashOf(0), added, id]);
  await insertRows(connection, '_sightings', ['kind', 'infohash', 'time', 'id'], raw);
  const counts = [
    [hashOf(0), '2026-01-01', 25],
    [hashOf(0), '2025-01-01', 12],
  ];
  await insertRows(connection, '_swarms', ['infohash', 'time', 'seeders'], [[hashOf(0), added, 5]]);
  await insertRows(connection, '_announces', ['infohash', 'day', 'announces'], counts);
}

async function expectWhole() {
  const found = (text, match) => searchTorrents(connection, { text, match, files: false, sort: 'newest', limit: 9 });
  expect(await found('amelie', 'best')).toMatchObject([{ year: 2001, announces: 42, size: 7, verified: false }]);
  expect(await values('SELECT seeders FROM swarms')).toEqual(['5']);
  expect(await found('οδυσσευσ', 'exact')).toHaveLength(1);
  expect(await values('SELECT name, kind, sightings FROM origins')).toEqual(['before-upgrade import 30']);
  expect(
    await values('SELECT count() FROM files UNION ALL SELECT uniqExact(infohash, added, revision) FROM _search'),
  ).toEqual(['2', '2']);
}

const schema = async () => [
  ...(await values(`SELECT name, engine, sorting_key, partition_key, as_select FROM system.tables
                    WHERE database = 'weir' AND name != '_migrations' ORDER BY name`)),
  ...(await values(`SELECT table, name, type, default_expression FROM system.columns
                    WHERE database = 'weir' AND table != '_migrations' ORDER BY table, name`)),
  ...(await values('SELECT table, name, expr FROM system.data_skipping_indices ORDER BY table, name')),
];

it('gives the tables of a new store, in one of two processes that begin at once', async () => {
  await migrate(connection, 'new', log);
  const fresh = await schema();
  await firstRelease();
  await Promise.all([0, 1].map(() => migrate(connection, 'old', log)));
  expect(logged.filter((line) => line.includes('waiting'))).toHaveLength(1);
  expect(logged.filter((line) => /^upgrading the store needs up to \d+ MB/.test(line))).toHaveLength(1);
  expect(await schema()).toEqual(fresh);
  await expectWhole();
});

it('takes the events that an earlier release wrote for those that it stored, and keeps no whole id', async () => {
  await addEvents(connection, sightings.toReversed());
  expect(await values('SELECT count(), max(id) FROM _sightings FINAL')).toEqual([`30 ${9 * 4096 + 2}`]);
  expect(await values('SELECT sum(announces) FROM torrents')).toEqual(['42']);
});

it('comes to the same end when it is cut short again and again', { timeout: 300_000 }, async () => {
  await firstRelease();
  // Each attempt ends after two writes that none before it has made.
  const made = new Set();
  let [cuts, left] = [0, 0];
  const write = (key, work) => {
    if (key.includes('_upgrading')) return work();
    if (left === 0) throw new Error('cut');
    if (!made.has(key)) left--;
    made.add(key);
    return work();
  };
  const failing = {
    query: (query) => connection.query(query),
    execute: async (statement) => write(statement.sql, () => connection.execute(statement)),
    insert: async (table, ...rest) => write(table, () => connection.insert(table, ...rest)),
  };
  for (let isDone = false; !isDone;) {
    left = 2;
    isDone = await migrate(failing, 'old', log).then(
      () => true,
      (error) => void (expect(error.message).toBe('cut'), cuts++),
    );
  }
  expect(cuts).toBeGreaterThan(40);
  await expectWhole();
});

it('reads again the names that the second release misread, and only those', async () => {
  await emptyStore(11);
  const stored = [
    ['Der.lange.Frühling.2017.720p', 'a.mkv', 'video', 'movie', 'Der lange', 2017, [], []],
    ['Pond Patrol - S02E21 - 1969 HDTV', 'a.mkv', 'video', 'tv', 'Pond Patrol', 1969, [2], [21]],
    ['Pond.Life.S2014.720p', 'a.mkv', 'video', 'tv', 'Pond Life', null, [20], [14]],
    ['Marsh (1975) [2011 Remaster]', 'a.flac', 'audio', 'music', 'Marsh', 2011, [], []],
    ['Fjord 2021 1080p BluRay', 'a.exe', 'software', 'software', 'Fjord', 2021, [], []],
    ['Amélie 2001', 'a.mkv', 'video', 'movie', 'Amélie', 2001, [], []],
  ];
  const keyOf = (n) => [hashOf(n), toDateTime(T0 + n), 2];
  await insertRows(
    connection,
    '_torrents',
    'infohash added revision name paths sizes size file_count category content title year seasons episodes'.split(' '),
    stored.map(([name, path, ...read], n) => [...keyOf(n), name, [path], [7], 7, 1, ...read]),
  );
  const searched = stored.map(([name], n) => [...keyOf(n), name.toLowerCase()]);
  await insertRows(connection, '_search', ['infohash', 'added', 'revision', 'name_text'], searched);
  await migrate(connection, 'old', log);
  expect(
    await values('SELECT content, title, year, seasons, revision > 2 FROM _torrents FINAL ORDER BY added'),
  ).toEqual([
    'movie Der lange Frühling 2017  1',
    'tv Pond Patrol  2 1',
    'tv Pond Life  2014 1',
    'music Marsh 1975  1',
    'fake Fjord 2021  1',
    'movie Amélie 2001  0',
  ]);
  const search = { text: '', title: '"der lange frühling"', files: false, sort: 'newest', limit: 9 };
  expect(await searchTorrents(connection, search)).toMatchObject([{ infohash: hashOf(0) }]);
});

it("refuses to begin without the disk that it needs, and spares a user's table of a new view's name", async () => {
  await firstRelease();
  await run('CREATE TABLE origins ENGINE = MergeTree ORDER BY () AS SELECT 7');
  const full = Object.assign(Object.create(connection), {
    query: (query) => connection.query({ ...query, sql: query.sql.replace('max(free_space)', '0') }),
  });
  await expect(migrate(full, 'old', log)).rejects.toThrow(/needs up to 1 MB of free disk/);
  expect(await values('SELECT count() FROM _sightings')).toEqual(['30']);
  await migrate(connection, 'old', log);
  expect(await values('SELECT * FROM origins')).toEqual(['7']);
  expect(logged.at(-1)).toContain('of your own named "origins"');
});
