import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { selectRows } from '../../store/connection/connection.js';
import { openStore } from '../../store/open.js';
import { prepareOwnTable } from '../../store/schema/own-tables.js';
import { removeOrigin } from '../../store/sightings/remove-origin.js';
import { keepOut } from '../../store/torrents/purged.js';
import { copyStore } from '../../store/upkeep/copy.js';
import { evictOnce } from '../../store/upkeep/eviction.js';
import { bytesOf, tableUsage } from '../../store/upkeep/usage.js';
import { play } from '../support/captures.js';
import { hashOf, torrent } from '../support/events.js';
import * as build from '../support/packets.mjs';
import { atEnd, scratch } from '../support/scratch.js';
import { describeWithClickHouse, range, sharedDatabase } from '../support/servers.js';
import { addEvents, testStore } from '../support/stored.js';
import { fileWith, weir } from '../support/weir.js';

const HERE = { address: '192.0.2.1', port: 6881 };
/** Announces of one hash from a network, `step` microseconds apart. */
const announces = (count, network, step = 1e6) =>
  range(count).map((n) => {
    const query = build.query(
      'announce_peer',
      { info_hash: Buffer.from(hashOf(1), 'hex'), port: 1, token: network },
      `${n}`,
    );
    return {
      time: build.NOON + n * step,
      packet: build.udp({ address: `${network}.${n % 250}`, port: 6881 }, HERE, query),
    };
  });
// The two begin in the same microsecond.
const [east, west] = [announces(20, '198.51.100'), announces(10, '203.0.113')];

const replay = async (connection, origin, records) =>
  addEvents(connection, (await play([build.pcap(records)], { origin, messages: true })).events);
const values = async (connection, sql) =>
  (await selectRows(connection, { sql })).map((row) => Object.values(row).join(' '));
const totals = (connection) =>
  values(connection, 'SELECT announces, (SELECT sum(announces) FROM daily_announces) FROM torrents');

describe('captures in one store', async () => {
  const { data, connection, add } = await testStore();
  const byOrigin = (view, count = 'count()') =>
    values(connection, `SELECT origin, ${count} FROM ${view} GROUP BY origin ORDER BY origin`);

  it('are told apart, and a packet belongs to the first that brought it', async () => {
    await add([torrent(1)]);
    await replay(connection, 'east', east.slice(5));
    await replay(connection, 'whole', east);
    await replay(connection, 'a: west', west);
    const wanted = ['a: west 10', 'east 15', 'whole 5'];
    for (const view of ['sightings', 'dht_messages']) expect(await byOrigin(view)).toEqual(wanted);
    expect(await byOrigin('dht_traffic', 'sum(messages)')).toEqual(wanted);
    expect(
      await values(connection, "SELECT name, sightings FROM origins WHERE kind = 'capture' ORDER BY name"),
    ).toEqual(wanted);
    expect(await totals(connection)).toEqual(['30 30']);
  });

  it('are removed by name with their counts and times, and can be replayed again', async () => {
    const purge = (...args) => weir('purge', '--data', data, '--origin', ...args);
    expect(await purge('eest')).toMatchObject({ code: 2, err: expect.stringContaining('did you mean "east"') });
    expect(await purge('east', '--dry-run')).toMatchObject({ code: 0, err: expect.stringContaining('15 sightings') });
    expect(await totals(connection)).toEqual(['30 30']);
    expect(await purge('east')).toMatchObject({ code: 0 });
    expect(await byOrigin('sightings')).toEqual(['a: west 10', 'whole 5']);
    expect(await totals(connection)).toEqual(['15 15']);
    await removeOrigin(connection, 'whole', false);
    expect(await values(connection, 'SELECT last_seen FROM torrents')).toEqual(['2026-03-01T12:00:09.000000Z']);
    await replay(connection, 'east', east);
    expect(await totals(connection)).toEqual(['30 30']);
  });

  it('count once when they are replayed after their raw rows have gone, under any name', async () => {
    await removeOrigin(connection, 'east', true);
    expect(await byOrigin('sightings')).toEqual(['a: west 10']);
    await replay(connection, 'renamed', east);
    expect(await totals(connection)).toEqual(['30 30']);
  });

  it.each([
    ['from the middle of a second', (all) => all.slice(1234, 2345)],
    ['of every 7th packet', (all) => all.filter((_, n) => n % 7 === 3)],
  ])('count their traffic once with an excerpt %s', async (_, cut) => {
    await connection.execute({ sql: 'TRUNCATE TABLE _traffic' });
    const [whole, elsewhere] = ['198.51.100', '203.0.113'].map((network) => announces(3000, network, 30_000));
    for (const [origin, records] of Object.entries({ excerpt: cut(whole), whole, elsewhere })) {
      await add((await play([build.pcap(records)], { origin })).traffic);
    }
    expect(await values(connection, 'SELECT sum(messages) FROM dht_traffic')).toEqual(['6000']);
  });
});

for (const dropsRaw of [false, true])
  describeWithClickHouse(`stores with ${dropsRaw ? 'only counts' : 'raw rows'}`, () => {
    const stores = [];
    const open = async () => {
      const clickhouse = await sharedDatabase();
      const connection = await openStore({ data: '', clickhouse });
      atEnd(() => connection.close());
      return { connection, place: ['--clickhouse', clickhouse] };
    };
    // All under one name, as crawls on several machines are. The last repeats the first.
    beforeAll(async () => {
      for (const records of [east, west, east]) {
        const store = await open();
        await addEvents(store.connection, [torrent(1)]);
        await replay(store.connection, 'dht', records);
        if (dropsRaw) await removeOrigin(store.connection, 'dht', true);
        stores.push(store);
      }
    });

    it('add up by copy, however often, and leave the raw rows that were there', async () => {
      const { connection } = await open();
      await replay(connection, 'here', west);
      for (const from of [...stores, stores[0]])
        await copyStore(from.connection, connection, new AbortController().signal, () => {});
      expect(await totals(connection)).toEqual(['30 30']);
      expect(await values(connection, "SELECT count() FROM sightings WHERE origin = 'here'")).toEqual(['10']);
      expect(await values(connection, 'SELECT sum(messages) FROM dht_traffic')).toEqual(['30']);
    });

    it('add up by export', async () => {
      const exported = await Promise.all(stores.map(({ place }) => weir('export', 'torrents', ...place)));
      const file = fileWith('all.jsonl', exported.map(({ out }) => out).join(''));
      const { connection, place } = stores[1];
      expect(await weir('import', file, file, ...place)).toMatchObject({ code: 0 });
      expect(await totals(connection)).toEqual(['30 30']);
    });
  });

describeWithClickHouse('a store on a server', () => {
  async function open(url) {
    const connection = await openStore({ data: '', clickhouse: url ?? (await sharedDatabase()) });
    atEnd(() => connection.close());
    return connection;
  }

  it('gets the last row of each key by a copy, and no torrent that it has purged', async () => {
    const [from, to] = [await open(), await open()];
    await addEvents(from, [torrent(1), torrent(2)]);
    await replay(from, 'east', east);
    await prepareOwnTable(from, { name: 'state', key: ['id'], columns: { id: 'UInt32', v: 'UInt32' } });
    await from.execute({ sql: 'SYSTEM STOP MERGES _own_state' });
    await from.execute({ sql: 'INSERT INTO _own_state SELECT number, 1 FROM numbers(60000)' });
    await from.execute({ sql: 'INSERT INTO _own_state SELECT number * 100, 2 FROM numbers(600)' });
    await keepOut(to, [[hashOf(1), 'rule']]);
    await copyStore(from, to, new AbortController().signal, () => {});
    expect(await values(to, 'SELECT count(), countIf(v = 2) FROM _own_state')).toEqual(['60000 600']);
    expect(await values(to, 'SELECT name, (SELECT count() FROM sightings) FROM torrents')).toEqual(['torrent 2 0']);
  });

  it("counts a data set's sightings once where they overlap its own", async () => {
    const clickhouse = await sharedDatabase();
    const [connection, folder] = [await open(clickhouse), join(scratch(), 'set')];
    await addEvents(connection, [torrent(1)]);
    await replay(connection, 'late', east.slice(5));
    expect(await weir('export', 'dataset', folder, '--clickhouse', clickhouse)).toMatchObject({ code: 0 });
    await removeOrigin(connection, 'late', false);
    await replay(connection, 'early', east.slice(0, 15));
    expect(await weir('import', folder, '--clickhouse', clickhouse)).toMatchObject({ code: 0 });
    expect(await totals(connection)).toEqual(['20 20']);
  });

  it('evicts an imported collection no sooner than what was crawled before it came', async () => {
    const connection = await open();
    await addEvents(
      connection,
      range(20).map((n) => torrent(n, { name: 'crawled', time: Date.now() * 1000 })),
    );
    await addEvents(
      connection,
      range(20, 20).map((n) => torrent(n, { name: 'imported', time: n })),
    );
    const tables = await tableUsage(connection);
    await evictOnce(connection, { tables, cap: 1, excess: bytesOf(tables) / 4, now: Date.now() });
    const [left] = await selectRows(connection, {
      sql: "SELECT countIf(name = 'imported') AS imported, countIf(name = 'crawled') AS crawled FROM torrents",
    });
    expect(left.imported).toBe(20);
    expect(left.crawled).toBeLessThan(15);
  });

  it('evicts the oldest estimates of hashes without a torrent, and no torrent in their place', async () => {
    const connection = await open();
    const estimate = (n) => ({ type: 'swarm', time: 1e15 + n, infohash: hashOf(n), seeders: 7, leechers: 0 });
    await addEvents(connection, [torrent(0), torrent(1), ...range(5000).map(estimate)]);
    const tables = await tableUsage(connection);
    const shortage = { tables, cap: bytesOf(tables), excess: bytesOf(tables, ['_swarms']) / 2, now: Date.now() };
    expect(await evictOnce(connection, shortage)).toMatch(/the 2,50\d hashes without a torrent/);
    expect(await values(connection, 'SELECT seeders FROM torrents')).toEqual(['7', '7']);
    const left = await values(connection, 'SELECT infohash FROM swarms ORDER BY time');
    expect(left).toEqual([0, 1, ...range(left.length - 2, 5002 - left.length)].map(hashOf));
    expect(left.length).toBeLessThan(2501);
  });
});
