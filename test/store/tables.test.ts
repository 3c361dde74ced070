import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { withinRun } from '../../engine/run.js';
import { defineSource } from '../../engine/component.js';
import { message } from '../../events/message.js';
import { tokenize } from '../../operators/tokenize.js';
import { clickhouse } from '../../sinks/clickhouse.js';
import { bind, selectRows } from '../../store/connection/connection.js';
import { knownHashes } from '../../store/torrents/known.js';
import { searchTorrents } from '../../store/search/search.js';
import { storeTorrents } from '../../store/torrents/write.js';
import { openStore } from '../../store/open.js';
import { removePurged } from '../../store/torrents/purge.js';
import { keepOut } from '../../store/torrents/purged.js';
import { writerId } from '../../store/sightings/origins.js';
import { Settler } from '../../store/sightings/settle.js';
import { expireDays } from '../../store/sightings/retention.js';
import { storeSightings } from '../../sinks/clickhouse/tables/sightings.js';
import { testRun } from '../support/engine.js';
import { hashOf, sighting, T0, torrent } from '../support/events.js';
import { scratch } from '../support/scratch.js';
import { addEvents, destination } from '../support/stored.js';

const DAY = 86_400e6;
const data = scratch();
let connection;
beforeAll(async () => void (connection = await openStore({ data })));
afterAll(() => connection.close());

const select = (sql) => selectRows(connection, { sql });
const torrentRow = async (n) => (await select(`SELECT * FROM torrents WHERE infohash = '${hashOf(n)}'`))[0];
const seen = (n, count, fields, from = 0) =>
  Array.from({ length: count }, (_, i) => sighting(n, { id: from + i, ...fields }));

/** One run that stores the events. */
async function store(events, options) {
  const run = testRun({ data });
  const source = defineSource({ name: 's', options: {}, run: (_, outlet) => outlet.deliver(events) })();
  const input = events[0]?.type === 'torrent' ? source.pipe(tokenize()) : source;
  await withinRun(run, () => run.execute(input.pipe(clickhouse(options))));
  return run;
}

it('sets aside a message whose ID is not hex, and stores the rest of its batch', async () => {
  const messages = Array.from({ length: 300 }, (_, id) => ({ type: 'message', time: T0, ...message.testDefaults(id) }));
  messages[270].node_id = 'z'.repeat(40);
  const { letters } = await store(messages);
  expect(letters).toMatchObject([{ subject: messages[270], reason: expect.stringContaining('not hex') }]);
  expect(await select('SELECT count() AS n FROM dht_messages')).toEqual([{ n: 299 }]);
});

describe('counts', () => {
  it('stay exact when events come again in other batches', async () => {
    const announces = [...seen(1, 600), ...seen(1, 400, { time: T0 + DAY })];
    await store([torrent(1, { time: T0 + 5 })]);
    await store(announces.slice(0, 800), { batch_rows: 300 });
    await store([...announces.slice(200), ...seen(1, 5, { kind: 'get_peers', time: T0 })], { batch_rows: 170 });
    expect(await torrentRow(1)).toMatchObject({
      announces: 1000,
      first_seen: '2026-01-01T00:00:00.000000Z',
      last_seen: '2026-01-02T00:00:00.000000Z',
    });
    expect(await select(`SELECT count() AS n FROM sightings WHERE infohash = '${hashOf(1)}'`)).toEqual([{ n: 1005 }]);
  });

  it('that a killed run left behind are made good by the next, whatever it stores', async () => {
    await new Settler(connection).track(async (written) =>
      storeSightings(await destination(connection, { written }), seen(2, 7)),
    );
    await store([torrent(2)]);
    expect((await torrentRow(2)).announces).toBe(7);
  });

  it('of both hashes go to a hybrid', async () => {
    await store([
      torrent(3, { name: 'a b&c', infohash_v2: hashOf(4).padEnd(64, 'f') }),
      torrent(5, { infohash_v2: hashOf(5).padEnd(64, 'f') }),
    ]);
    await store([...seen(3, 2), ...seen(4, 3, { time: T0 + 99 }), ...seen(5, 4)]);
    expect(await torrentRow(3)).toMatchObject({
      announces: 5,
      last_seen: '2026-01-01T00:00:00.000099Z',
      magnet: `magnet:?xt=urn:btih:${hashOf(3)}&xt=urn:btmh:1220${hashOf(4).padEnd(64, 'f')}&dn=a%20b%26c`,
    });
    expect(await torrentRow(5)).toMatchObject({ announces: 4, magnet: expect.not.stringContaining('btih') });
    expect(await knownHashes(connection, [3, 4, 6].map(hashOf))).toEqual(new Set([3, 4].map(hashOf)));
  });
});

it('writes a torrent once that comes with its seeders, and keeps the latest estimate of several', async () => {
  const swarm = (n, time, seeders) => ({ type: 'swarm', infohash: hashOf(n), time, seeders, leechers: 1 });
  await connection.execute({ sql: 'SYSTEM STOP MERGES _torrents' });
  await addEvents(connection, [
    torrent(901),
    swarm(901, T0, 7),
    torrent(902),
    swarm(902, T0 + 1, 8),
    swarm(902, T0, 9),
  ]);
  expect(await select(`SELECT count() AS n FROM _torrents WHERE infohash = '${hashOf(901)}'`)).toEqual([{ n: 1 }]);
  await connection.execute({ sql: 'SYSTEM START MERGES _torrents' });
  expect([await torrentRow(901), await torrentRow(902)]).toMatchObject([{ seeders: 7 }, { seeders: 8 }]);
  const best = await searchTorrents(connection, { text: '', match: 'exact', files: false, sort: 'seeders', limit: 2 });
  expect(best.map(({ seeders }) => seeders)).toEqual([8, 7]);
});

describe('of two copies of a torrent', () => {
  const files = (...paths) => ({ size: paths.length, files: paths.map((path) => ({ path, size: 1 })) });
  const copies = {
    verified: { time: T0 + 3 * DAY, name: 'real', verified: true, ...files('a', 'b', 'c') },
    garbled: { time: T0 + 4 * DAY, name: 're\ufffdl', verified: true, ...files('a', 'b', '\ufffd') },
    dumped: { time: T0 + 2 * DAY, name: 'real [ad]', comment: 'hello', private: true, ...files('a') },
    bare: { time: T0 + DAY, name: 'real.', content: 'music', size: undefined, files: [] },
  };
  const orders = fc.sample(fc.shuffledSubarray(Object.values(copies), { minLength: 4 }), { seed: 1, numRuns: 8 });

  it('the verified one stays in any order, with the earliest date and what only the others say', async () => {
    for (const turn of [0, 1, 2, 3]) await store(orders.map((order, n) => torrent(100 + n, order[turn])));
    await store(Object.values(copies).map((copy) => torrent(100 + orders.length, copy)));
    const found = await searchTorrents(connection, {
      text: 're',
      files: false,
      sort: 'newest',
      limit: 99,
      since: T0 / 1000 + 1000,
    });
    const wanted = {
      name: 'real',
      file_count: 3,
      added: '2026-01-02T00:00:00.000000Z',
      comment: 'hello',
      content: 'music',
    };
    expect(found).toMatchObject(Array(orders.length + 1).fill({ ...wanted, verified: true, private: false }));
    const paths = `SELECT DISTINCT groupArray(path) AS paths FROM files JOIN torrents USING infohash WHERE name = 'real' GROUP BY infohash`;
    expect(await select(paths)).toEqual([{ paths: ['a', 'b', 'c'] }]);
  });

  it('an equal one adds no row, and one that brings a date keeps the totals', async () => {
    await store([torrent(10, { time: T0 + DAY })]);
    await store(seen(10, 3));
    await store([torrent(10, { time: T0 + 2 * DAY, name: 'other' })]);
    expect(await select(`SELECT count() AS n FROM _search WHERE infohash = '${hashOf(10)}'`)).toEqual([{ n: 1 }]);
    await storeTorrents(connection, [torrent(10, { name: 'other' })], Date.now());
    expect(await torrentRow(10)).toMatchObject({
      name: 'torrent 10',
      added: '2026-01-01T00:00:00.000010Z',
      announces: 3,
    });
  });
});

it('an unknown size or file count is NULL, and meets no bound', async () => {
  const sizes = [{ size: undefined, files: [] }, { size: 0, files: [] }, { size: 5, files: [] }, { size: 0 }];
  await store(sizes.map((size, n) => torrent(60 + n, { name: `sized ${n}`, ...size })));
  const found = async (bounds) =>
    (await searchTorrents(connection, { text: 'sized', files: false, sort: 'size', limit: 9, ...bounds })).map(
      ({ size, file_count }) => `${size} ${file_count}`,
    );
  expect(await found({})).toEqual(['5 null', '0 1', 'null null', 'null null']);
  for (const bound of [{ max_size: 9 }, { min_size: 0 }]) expect(await found(bound)).toEqual(['5 null', '0 1']);
});

it('the latest swarm size shows', async () => {
  await store([torrent(12)]);
  await store([2, 1].map((n) => ({ type: 'swarm', time: T0 + n, infohash: hashOf(12), seeders: 10 - n, leechers: 0 })));
  expect(await torrentRow(12)).toMatchObject({ seeders: 8, leechers: 0 });
});

it('an address is stored only on request', async () => {
  await store([sighting(20)]);
  await store([sighting(21)], { keep_addresses: true });
  const stored = await select(
    `SELECT address, port FROM sightings WHERE infohash IN ('${hashOf(20)}', '${hashOf(21)}') ORDER BY time`,
  );
  expect(stored).toEqual([
    { address: '', port: 0 },
    { address: '127.9.0.1', port: 6881 },
  ]);
});

it('a row that ClickHouse refuses goes to the dead letters alone', async () => {
  const run = await store([sighting(30), sighting(31, { id: 'not a number' }), sighting(32)]);
  expect(run.letters).toMatchObject([{ subject: { infohash: hashOf(31) } }]);
  expect(
    await select(`SELECT count() AS n FROM sightings WHERE infohash IN ('${hashOf(30)}', '${hashOf(32)}')`),
  ).toEqual([{ n: 2 }]);
});

it('any text stays text in a query', async () => {
  const text = `'); \\' \0 {text:String} $& \n -- 🚀\\`;
  expect(
    await select(bind({ sql: 'SELECT {text:String} AS a, {list:Array(String)} AS b', params: { text, list: [text] } })),
  ).toEqual([{ a: text, b: [text] }]);
});

it('a purge leaves nothing under a hash in any table', async () => {
  await keepOut(
    connection,
    [3, 4].map((n) => [hashOf(n), 'rule']),
  );
  await removePurged(connection);
  const tables = await select(
    "SELECT table FROM system.columns WHERE database = 'weir' AND name = 'infohash' AND table NOT LIKE '%purged'",
  );
  for (const { table } of tables) {
    expect(await select(`SELECT * FROM ${table} WHERE infohash IN ('${hashOf(3)}', '${hashOf(4)}')`), table).toEqual(
      [],
    );
  }
  expect((await torrentRow(5)).announces).toBe(4);
});

it('retention counts from the last write, keeps the totals, and refuses late sightings', async () => {
  await store([sighting(40, { kind: 'get_peers' })], { retention: '30d' });
  await store([], { retention: '30d' });
  expect((await select('SELECT count() AS n FROM sightings'))[0].n).toBeGreaterThan(1000);

  const before = await torrentRow(1);
  const expire = async (pipeline) => expireDays(connection, await writerId(connection, pipeline), Date.now() + 2000);
  expect(await expire('another')).toEqual([]);
  expect(await expire('pipeline')).toEqual(['2026-01-01', '2026-01-02']);
  const run = await store([...seen(1, 3, {}, 5000), sighting(1, { time: T0 + 9 * DAY, kind: 'sample' })]);
  expect(run.stages.find(({ role }) => role === 'sink')).toMatchObject({ out: 1, dropped: 3 });
  expect(await select('SELECT DISTINCT origin, kind FROM sightings ORDER BY origin')).toEqual([
    { origin: 'pipeline', kind: 'sample' },
    { origin: 'test', kind: 'announce' },
  ]);
  expect(await torrentRow(1)).toEqual({ ...before, last_seen: '2026-01-10T00:00:00.000000Z' });
  expect(await select(`SELECT * FROM _seen WHERE infohash = '${hashOf(40)}'`)).toEqual([]);
});

it('a full store ends the run and says so', async () => {
  await expect(store([torrent(50)], { max_size: '1kB' })).rejects.toThrow(/the store is full.*max_size is 1,000/);
  expect(await torrentRow(50)).toBeUndefined();
});

it('totals reach the few torrents among very many sighted hashes', async () => {
  await addEvents(connection, [torrent(911), torrent(912, { infohash_v2: hashOf(913).padEnd(64, 'f') })]);
  const settler = new Settler(connection);
  await settler.track((written) =>
    connection.execute({
      sql: `INSERT INTO _sightings (kind, infohash, time, written)
            SELECT 'get_peers', ['${hashOf(911)}', '${hashOf(913)}', lower(hex(SHA1(toString(-number))))][least(number + 1, 3)],
              toDateTime64('2026-02-01', 6, 'UTC'), ${written} FROM numbers(200001)`,
    }),
  );
  await settler.finish();
  const sighted = { last_seen: '2026-02-01T00:00:00.000000Z' };
  expect([await torrentRow(911), await torrentRow(912)]).toMatchObject([sighted, sighted]);
});
