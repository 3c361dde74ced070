import { once } from 'node:events';
import { createServer } from 'node:http';
import { beforeAll, expect, it } from 'vitest';
import { selectRows } from '../../store/connection/connection.js';
import { LATEST_VERSION } from '../../store/schema/migrate.js';
import { openStore } from '../../store/open.js';
import { writerId } from '../../store/sightings/origins.js';
import { expireDays } from '../../store/sightings/retention.js';
import { parseServerUrl } from '../../store/connection/server/address.js';
import { hashOf, sighting, T0, torrent } from '../support/events.js';
import { atEnd, scratch } from '../support/scratch.js';
import {
  describeWithClickHouse,
  freePorts,
  largeTorrent,
  linesOf,
  range,
  startClickHouse,
} from '../support/servers.js';
import { isRelayed } from '../support/servers/clickhouse.mjs';
import { fileWith, rows, start, weir } from '../support/weir.js';

it.each([
  ['http://host:8123', { origin: 'http://host:8123', database: 'weir', username: 'default', password: '' }],
  [
    ' HTTPS://me:a%2Fb@c%@Host/crawl/ ',
    { origin: 'https://host', database: 'crawl', username: 'me', password: 'a/b@c%' },
  ],
  [
    'http://[::1]:1/?user=me&password=p&database=d',
    { origin: 'http://[::1]:1', database: 'd', username: 'me', password: 'p' },
  ],
])('reads the URL %s', (url, address) => expect(parseServerUrl(url)).toEqual(address));

it.each([
  'me:sesame@host',
  'http://me:1/sesame@host',
  'http://me:1#sesame@host',
  'http://me:1?sesame@host',
  'http://h/a`sesame',
])('refuses %s without repeating it', (url) =>
  expect(() => parseServerUrl(url)).toThrow(/^--clickhouse: (?!.*sesame)/),
);

describeWithClickHouse('a ClickHouse server', () => {
  const DAY = 86_400_000_000;
  const sightings = range(600).map((n) => sighting(n, { infohash: hashOf(n % 4), time: T0 + (n % 3) * DAY + n }));
  const others = [
    torrent(0, { name: `山水之间 it's "quoted" \\ {a:String} \t 22.04`, comment: 'two\nlines' }),
    torrent(1, { name: 'Hybrid harbour', infohash_v2: `${hashOf(3)}${'0'.repeat(24)}` }),
    largeTorrent(2, 3000),
    { type: 'swarm', time: T0, infohash: hashOf(0), seeders: 3, leechers: 4 },
    {
      type: 'traffic',
      time: T0,
      observer: '0123456789abcdef',
      method: 'ping',
      direction: 'in',
      family: 'ipv4',
      client: 'LT',
      messages: 60,
      by_second: Array(60).fill(1),
    },
    { type: 'user', time: T0, site: 's', name: 'b', level: 1, path: ['a', 'b'], status: 'fetched' },
    { type: 'friendship', time: T0, site: 's', user: 'a', friend: 'b' },
  ];
  const embedded = scratch();
  let server;
  const at = (database) => ['--clickhouse', `${server.url}/${database}`];
  const store = async (events, ...place) => {
    const result = await weir(
      'run',
      'jsonl',
      '--set',
      `paths=${fileWith('in.jsonl', linesOf(events))}`,
      '--data',
      scratch(),
      ...place,
    );
    expect(result).toMatchObject({ code: 0, err: expect.not.stringContaining('warning') });
  };
  const open = async (database) => {
    const connection = await openStore({ data: embedded, clickhouse: `${server.url}/${database}` });
    atEnd(() => connection.close());
    return connection;
  };
  const VIEWS = ['sightings', 'torrents', 'files', 'dht_traffic', 'users', 'friendships'];
  const everything = VIEWS.map((view) => `SELECT '${view}' AS view, toJSONString(tuple(*)) AS row FROM ${view}`);
  const contents = (...place) =>
    rows('sql', `SELECT * FROM (${everything.join(' UNION ALL ')}) ORDER BY ALL`, ...place);
  let expected;

  beforeAll(async () => {
    server = await startClickHouse({ users: { crawler: 'sesame/4711' } });
    await store([...sightings, ...others], '--data', embedded);
    await store([...sightings, ...others], ...at('same'));
    expected = await contents('--data', embedded);
  });

  it('has tables that sync what they are given', async () => {
    const sql = `SELECT engine_full LIKE '%fsync_after_insert = 1%' AS syncs FROM system.tables
                 WHERE database = currentDatabase() AND engine LIKE '%MergeTree' GROUP BY syncs`;
    expect(await selectRows(await open('same'), { sql })).toEqual([{ syncs: 1 }]);
  });

  it('is checked and mended by the doctor', async () => {
    await store(others, ...at('ailing'));
    await (await open('ailing')).execute({ sql: 'TRUNCATE TABLE _search' });
    const doctor = await weir('doctor', '--repair', ...at('ailing'));
    expect(doctor).toMatchObject({ code: 0, out: expect.stringContaining("3 stored torrents can't be found") });
    expect(await rows('search', 'harbour', ...at('ailing'))).toHaveLength(1);
  });

  it('holds what the embedded store holds', async () => {
    expect(new Set(expected.map(({ view }) => view))).toEqual(new Set(VIEWS));
    expect(await contents(...at('same'))).toEqual(expected);
  });

  it.each([
    [['search', '山', '22.04'], '山水之间'],
    [['search', "it's", '{a:String}', '\\', '--match', 'exact', '--format', 'csv'], hashOf(0)],
    [['search', hashOf('2/7'), '--files', '--sort', 'size', '--format', 'tsv'], hashOf(2)],
    [['search', 'r', '--sort', 'announces', '--format', 'jsonl'], '"announces":300'],
    [['search', 'hybridharbour', '--match', 'best', '--format', 'csv'], hashOf(1)],
    [['path', 'b'], 'fetched'],
    [['sql', 'SELECT kind, count() FROM sightings GROUP BY kind; -- all'], '600'],
    [['sql', 'SELECT 1 AS one FORMAT Vertical'], 'one: 1'],
    [['sql', 'DESCRIBE files'], 'path'],
    // Parquet names the release that wrote it.
    ...(isRelayed ? [] : [[['sql', 'SELECT * FROM torrents ORDER BY infohash', '--format', 'parquet'], 'PAR1']]),
  ])('answers %j as the embedded store does', async (args, part) => {
    const [here, there] = await Promise.all([weir(...args, '--data', embedded), weir(...args, ...at('same'))]);
    expect(there).toEqual(here);
    expect(there).toMatchObject({ code: 0, out: expect.stringContaining(part) });
  });

  it('fails without rows when a query fails late', async () => {
    const query = 'SELECT number, throwIf(number = 900000) FROM numbers(1000000)';
    expect(await weir('sql', query, '--format', 'csv', ...at('same'))).toMatchObject({
      code: 1,
      out: '',
      err: expect.stringContaining('FUNCTION_THROW_IF'),
    });
  });

  it('takes RowBinary rows that begin with white space', async () => {
    const connection = await open('binary');
    await connection.execute({ sql: 'CREATE TABLE bytes (value UInt8) ENGINE = Memory' });
    await connection.insert('bytes', ['value'], Buffer.from([10, 32, 255]), 'RowBinary');
    const sql = 'SELECT groupArray(value) AS bytes FROM bytes';
    expect(await selectRows(connection, { sql })).toEqual([{ bytes: [10, 32, 255] }]);
  });

  it('migrates from many connections at once', async () => {
    for (const round of range(2)) {
      const [first] = await Promise.all(range(8).map(() => open(`race-${round}`)));
      const sql = 'SELECT max(version) AS version, (SELECT count() FROM torrents) AS torrents FROM _migrations';
      expect(await selectRows(first, { sql })).toEqual([{ version: LATEST_VERSION, torrents: 0 }]);
    }
  });

  it('counts exactly with several writers whose events overlap, and keeps the totals past retention', async () => {
    await Promise.all(
      range(3).map((n) => store([...sightings.slice(n * 150, n * 150 + 300), ...others], ...at('many'))),
    );
    expect(await contents(...at('many'))).toEqual(expected);
    const connections = await Promise.all([open('many'), open('many')]);
    const writer = await writerId(connections[0], 'jsonl');
    await Promise.all(connections.map((connection) => expireDays(connection, writer, Date.now() + 60_000)));
    await store(sightings, ...at('many'));
    expect(await contents(...at('many'))).toEqual(expected.filter(({ view }) => view !== 'sightings'));
  });

  it('takes a copy of embedded stores, merged and without doubles', async () => {
    const halves = [scratch(), scratch()];
    await store([...sightings.slice(0, 400), ...others], '--data', halves[0]);
    await store(sightings.slice(200), '--data', halves[1]);
    for (const data of [...halves, halves[0]]) {
      expect(await weir('copy', '--data', data, ...at('copy'))).toMatchObject({ code: 0 });
    }
    expect(await contents(...at('copy'))).toEqual(expected);
    expect(await rows('search', '山水', ...at('copy'))).toMatchObject([{ infohash: hashOf(0), announces: 150 }]);
    expect(await weir('copy', '--data', scratch(), ...at('copy'))).toMatchObject({
      code: 1,
      err: expect.stringContaining('no store'),
    });
  });

  it.skipIf(isRelayed)('ends a query on the server when its asker stops', async () => {
    const connection = await open('same');
    const running = async () =>
      (await selectRows(connection, { sql: "SELECT 1 FROM system.processes WHERE startsWith(query, 'SELECT 4711')" }))
        .length;
    const asker = start([
      'sql',
      'SELECT 4711, count() FROM system.numbers WHERE sleepEachRow(0.1) SETTINGS max_block_size = 1',
      ...at('same'),
    ]);
    await expect.poll(running).toBe(1);
    expect((await asker.stop()).code).toBe(0);
    await expect.poll(running).toBe(0);
  });

  it.skipIf(isRelayed)("keeps a pipeline going while people's queries fill their slots", async () => {
    const connection = await open('same');
    const stop = new AbortController();
    const sql = 'SELECT count() FROM system.numbers WHERE sleepEachRow(0.1) SETTINGS max_block_size = 1';
    const asked = Promise.allSettled(
      range(20).map(() => selectRows(connection, { sql, interactive: true, signal: stop.signal })),
    );
    const count =
      "SELECT count() AS running FROM system.processes WHERE query LIKE 'SELECT count() FROM system.numbers%0.1%'";
    await expect.poll(() => selectRows(connection, { sql: count })).toEqual([{ running: 4 }]);
    stop.abort();
    expect(new Set((await asked).map(({ reason }) => reason.name))).toEqual(new Set(['AbortError']));
    await expect.poll(() => selectRows(connection, { sql: count })).toEqual([{ running: 0 }]);
  });

  it.skipIf(isRelayed)('logs in, and says plainly what keeps it out, but never the password', async () => {
    const as = (password, port = server.port) => `http://crawler:${password}@127.0.0.1:${port}`;
    expect(
      await rows('sql', 'SELECT currentUser() AS user, currentDatabase() AS name', '--clickhouse', as('sesame%2F4711')),
    ).toEqual([{ user: 'crawler', name: 'weir' }]);
    const answering = async (text) => {
      const stranger = createServer((_, response) => response.end(text)).listen(0, '127.0.0.1');
      await once(stranger, 'listening');
      atEnd(() => stranger.close());
      return stranger.address().port;
    };
    await (await open('newer')).execute({ sql: 'INSERT INTO _migrations (version) VALUES (999)' });
    const cases = [
      [as('sesame'), 'refused the user "crawler": wrong user name or password'],
      [as('sesame', (await freePorts(1))[0]), 'connection refused'],
      [as('sesame', await answering('24.8.14.39\n')), 'is version 24.8.14.39. Weir needs'],
      [as('sesame', await answering('<html>')), 'answers, but not as ClickHouse'],
      [`${as('sesame%2F4711')}/newer`, 'is from a newer Weir'],
    ];
    for (const [url, message] of cases) {
      const run = [
        'run',
        'jsonl',
        '--set',
        `paths=${fileWith('in.jsonl', '')}`,
        '--data',
        scratch(),
        '--clickhouse',
        url,
      ];
      const { code, err } = await start(run, { env: { WEIR_DEBUG: '1' } }).ended;
      expect({ code, err }).toEqual({ code: 1, err: expect.stringContaining(message) });
      expect(err).not.toMatch(/sesame|trying again/);
    }
  });
});
