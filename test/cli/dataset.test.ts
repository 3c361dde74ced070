import { execFileSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { appendFileSync, cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { selectRows } from '../../store/connection/connection.js';
import { prepareOwnTable } from '../../store/schema/own-tables.js';
import { publicViews } from '../../store/schema/public-views.js';
import { SAMPLE } from '../support/captures.js';
import { hashOf, sighting, T0, torrent } from '../support/events.js';
import { describeWith } from '../support/needs.js';
import { pythonWith } from '../support/python.js';
import { scratch } from '../support/scratch.js';
import { testStore } from '../support/stored.js';
import { sql, start, weir } from '../support/weir.js';

const KEY = 'one key for all of these stores';
const PRIVATE = hashOf('private');
const python = pythonWith('import duckdb', 'duckdb>=1.1,<2');
const [whole, anonymous] = [join(scratch(), 'a set {*}'), join(scratch(), 'set')];
let store, exports;

const manifestOf = (folder) => JSON.parse(readFileSync(join(folder, 'manifest.json'), 'utf8'));
const select = async (sql) => (await selectRows(store.connection, { sql })).map(Object.values);
const replay = (data) =>
  start(['replay', SAMPLE, '--set', 'messages=true', '--set', 'keep_addresses=true', '--data', data], {
    env: { WEIR_PEER_KEY: KEY },
  }).ended;

beforeAll(async () => {
  store = await testStore();
  await replay(store.data);
  const site = { time: T0, site: 'zoo.test', crawl: 'first', case_sensitive: false };
  const user = (name, path, more) => ({
    type: 'user',
    ...site,
    name,
    level: path.length - 1,
    path,
    status: 'fetched',
    ...more,
  });
  await store.add([
    torrent('private', { time: T0, size: 1, private: true }),
    torrent(1, {
      name: 'no files',
      size: undefined,
      files: [],
      comment: 'by Otterly',
      content: 'music',
      fields: { uploader: 'Otterly' },
    }),
    sighting(1, { infohash: PRIVATE, origin: 'old' }),
    sighting(2, { time: T0 + 86_400e6, origin: 'old', town: 'Otterly' }),
    ...[0, 1].map((n) => ({ type: 'swarm', time: T0 + n, infohash: hashOf(1), seeders: 4 + n, leechers: 2 })),
    user('Otterly', ['Otterly'], { url: 'http://zoo.test/Otterly', fields: { town: 'Otterly' } }),
    user('Badgerly', ['Otterly', 'Badgerly'], {
      changes: [{ friend: 'Heronly', change: 'removed', time: '2026-01-01T00:00:00Z' }],
    }),
    { type: 'friendship', ...site, user: 'Otterly', friend: 'BADGERLY', position: 0 },
    ...[3, 4].map((n) => sighting(n, { infohash: hashOf(1), time: T0 - 86_400e6 + n, origin: 'old' })),
  ]);
  // As retention leaves a day.
  for (const table of ['_sightings', '_announce_slots'])
    await store.connection.execute({ sql: `ALTER TABLE ${table} DROP PARTITION '2025-12-31'` });
  const columns = {
    id: 'UInt64',
    time: 'DateTime',
    day: 'Date',
    tags: 'Array(String)',
    ratio: 'Nullable(Float64)',
    ip: 'IPv4',
    uuid: 'UUID',
    price: 'Decimal(9, 2)',
  };
  await prepareOwnTable(store.connection, { name: 'hits', key: ['id'], columns });
  await store.connection.execute({
    sql: "INSERT INTO _own_hits VALUES (18446744073709551615, '2026-01-01 10:00:00', '2026-01-02', ['Otterly'], NULL, '127.0.0.9', generateUUIDv4(), 1.25)",
  });
  exports = [
    await weir('export', 'dataset', whole, '--private', '--data', store.data),
    await weir('export', 'dataset', anonymous, '--anonymise', '--data', store.data),
  ];
});

describe('a data set', () => {
  it('says what it left out, and holds no key', () => {
    expect(exports).toMatchObject([
      { code: 0 },
      { code: 0, err: expect.stringMatching(/Left out 1 private torrent[^]*own tables.*: hits/) },
    ]);
    expect(manifestOf(anonymous)).toMatchObject({
      version: expect.stringMatching(/^\d/),
      options: { anonymise: true, private: false },
    });
    const captures = [{ file: 'base.pcap.gz', sha256: hash('sha256', readFileSync(SAMPLE)) }];
    expect(manifestOf(whole).origins[0]).toMatchObject({ name: 'base.pcap.gz', kind: 'capture', captures });
    expect(JSON.stringify([manifestOf(whole), manifestOf(anonymous)])).not.toContain(KEY);
    for (const { name, sha256 } of manifestOf(whole).files)
      expect(hash('sha256', readFileSync(join(whole, name)))).toBe(sha256);
  });

  it('comes back whole, and a replay with the same key then adds nothing', async () => {
    const views = (await publicViews(store.connection)).map(({ name }) => name);
    const digest = `SELECT ${views.map((view) => `(SELECT toString((count(), sum(cityHash64(toString(tuple(*)))))) FROM ${view}) AS of_${view}`)}`;
    const [expected] = await selectRows(store.connection, { sql: digest });
    const data = scratch();
    const { code, err } = await weir('import', whole, '--set', 'keep_addresses=true', '--data', data);
    expect(code, err).toBe(0);
    expect(await sql(data, digest)).toEqual([expected]);
    await replay(data);
    expect(await sql(data, digest)).toEqual([expected]);
    const hashes = `SELECT DISTINCT peer = lower(hex(left(SHA256('${KEY}' || address), 8))) FROM dht_messages`;
    expect(await select(hashes)).toEqual([[1]]);
  }, 300_000);

  it('is not written over another, nor read once it was changed', async () => {
    expect(await weir('export', 'dataset', whole, '--anonymise', '--data', store.data)).toMatchObject({
      code: 2,
      err: expect.stringContaining('not empty'),
    });
    const changed = scratch();
    cpSync(anonymous, changed, { recursive: true });
    appendFileSync(join(changed, 'users.parquet'), 'x');
    expect(await weir('import', changed, '--data', store.data)).toMatchObject({
      code: 1,
      err: expect.stringContaining('users.parquet: its checksum'),
    });
  });

  describeWith(python, 'apt install python3-pip')('in DuckDB', () => {
    function duck(folder, queries) {
      const script =
        'import duckdb, json, sys; print(json.dumps([duckdb.sql(q).fetchall() for q in json.load(sys.stdin)], default=str))';
      return JSON.parse(
        execFileSync(python.command, ['-c', script], {
          cwd: folder,
          env: python.env,
          input: JSON.stringify(queries),
          maxBuffer: 2 ** 28,
        }),
      );
    }

    it("has the manifest's rows, as text, numbers and times", async () => {
      const { files } = manifestOf(whole);
      expect(
        duck(
          whole,
          files.map(({ name }) => `SELECT count(*) FROM '${name}'`),
        ).flat(2),
      ).toEqual(files.map(({ rows }) => rows));
      const top = 'ORDER BY announces DESC, infohash LIMIT 3';
      expect(duck(whole, [`SELECT name, announces, epoch_us(added) FROM 'torrents.parquet' ${top}`])).toEqual([
        await select(`SELECT name, announces, toUnixTimestamp64Micro(added) FROM torrents ${top}`),
      ]);
    });

    it('names nobody once it is anonymised, and still joins', async () => {
      const files = readdirSync(anonymous).filter((name) => name.endsWith('.parquet'));
      const text = duck(
        anonymous,
        files.map((name) => `SELECT CAST(t AS VARCHAR) FROM '${name}' t`),
      )
        .flat(2)
        .join('\n');
      const known = await select(
        "SELECT DISTINCT arrayJoin([peer, subnet, to_peer, left(node_id, 8), address]) AS value FROM dht_messages WHERE value != ''",
      );
      expect([...known.flat(), PRIVATE].filter((value) => text.includes(value))).toEqual([]);
      expect(text).not.toMatch(/(otter|badger|heron)ly/i);
      const counts = (of) => [
        `SELECT count(*), count(DISTINCT peer), count(DISTINCT node_id), count(DISTINCT subnet), count(DISTINCT target) FROM ${of('dht_messages')}`,
        `SELECT count(*) FROM ${of('sightings')} WHERE peer IN (SELECT peer FROM ${of('dht_nodes')}) AND infohash IN (SELECT infohash FROM ${of('torrents')})`,
        `SELECT count(*) FROM ${of('dht_messages')} WHERE nodes[1] IN (SELECT left(node_id, 8) FROM ${of('dht_nodes')})`,
        `SELECT count(*) FROM ${of('friendships')} WHERE lower(friend) IN (SELECT lower(path[2]) FROM ${of('users')})`,
      ];
      expect(
        duck(
          anonymous,
          counts((view) => `'${view}.parquet'`),
        ),
      ).toEqual(await Promise.all(counts((view) => view).map(select)));
      expect(await weir('import', anonymous, '--data', scratch())).toMatchObject({ code: 0 });
    });
  });
});
