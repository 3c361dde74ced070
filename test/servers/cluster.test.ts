import { beforeAll, describe, expect, it } from 'vitest';
import { selectNumber, selectRows } from '../../store/connection/connection.js';
import { SHIPPED_REPORTS } from '../../store/reports/catalogue.js';
import { LATEST_VERSION } from '../../store/schema/migrate.js';
import { createStatement } from '../../store/schema/table.js';
import { search } from '../../store/schema/torrent-tables.js';
import { SEARCH_ORDERS } from '../../store/search/order.js';
import { writerId } from '../../store/sightings/origins.js';
import { expireDays } from '../../store/sightings/retention.js';
import { copyStore } from '../../store/upkeep/copy.js';
import { evictOnce } from '../../store/upkeep/eviction.js';
import { tableUsage } from '../../store/upkeep/usage.js';
import { hashOf, sighting, torrent } from '../support/events.js';
import { reportRows } from '../support/reports.js';
import { describeWithCluster, pipelineOf, range, startCluster } from '../support/servers.js';
import { addEvents } from '../support/stored.js';
import { contentsOf, MIXED_EVENTS, opened } from '../support/twin-stores.js';
import { fileWith, root, set, start, weir } from '../support/weir.js';
import { servingHere } from '../web/site.js';

const MAIN_VIEWS = ['torrents', 'files', 'sightings', 'daily_announces', 'friendships', 'notes'];

describeWithCluster('two shards of two replicas', { timeout: 600_000 }, () => {
  let cluster, embedded, sharded;
  const onBoth = (work) => Promise.all([embedded, sharded].map(work));
  /** Gives the answer, once the cluster's has been found to be the embedded store's. */
  async function alike(ask) {
    const [here, there] = await onBoth(ask);
    expect(there).toEqual(here);
    return there;
  }
  const command = (...args) =>
    alike(async ({ flags }) => {
      const { code, out, err } = await weir(...args, ...flags);
      expect(code, err).toBe(0);
      // Each store has its own id in its origins, and a graph's edges are numbered as they come.
      return out
        .replace(/\b[0-9a-f]{12}:|<edge id="\w+"/g, '')
        .split('\n')
        .sort();
    });
  const askServer = async (n, sql) => {
    const reply = await fetch(`${cluster.servers[n].url}/?database=weir`, { method: 'POST', body: sql });
    return (await reply.text()).trim();
  };
  const askEach = (sql) => Promise.all(range(4).map((n) => askServer(n, sql)));
  const doctor = (...args) => weir('doctor', ...args, ...sharded.flags);

  beforeAll(async () => {
    cluster = await startCluster({ more: { three: [[0], [1], [2]] } });
    [embedded, sharded] = await Promise.all([opened(), opened(cluster.at('weir'))]);
    const notes = range(60).map((n) => JSON.stringify({ infohash: hashOf(n % 40), stars: n }));
    const columns = { infohash: 'String', stars: 'UInt32' };
    const noting = pipelineOf({
      notes: {
        source: { jsonl: { paths: [fileWith('notes.jsonl', notes.join('\n'))], types: ['row'] } },
        sinks: [{ clickhouse: { table: 'notes', key: ['infohash'], columns } }],
      },
    });
    const replaying = ['run', 'replay', ...set({ paths: `${root}/sample/base.pcap.gz`, messages: true })];
    await onBoth(async (store) => {
      for (const args of [replaying, ['run', noting]]) {
        const { code, err } = await start([...args, ...store.flags], { env: { WEIR_PEER_KEY: 'k'.repeat(32) } }).ended;
        if (code !== 0) throw new Error(err);
      }
      await addEvents(store.connection, MIXED_EVENTS);
      store.url = await servingHere(store);
    });
  });

  describe("give the embedded store's answers", () => {
    it('in every view', async () => {
      const contents = await alike((store) => contentsOf(store));
      expect(Object.keys(contents).filter((view) => contents[view].length === 0)).toEqual([
        expect.stringMatching(/^(purged|friendship_changes)$/),
        expect.stringMatching(/^(purged|friendship_changes)$/),
      ]);
    });

    it('though each shard has only its part, with all rows of a torrent or a site together', async () => {
      const [first, second, third, fourth] = (await askEach('SELECT count() FROM _torrents FINAL')).map(Number);
      expect([second, fourth]).toEqual([first, third]);
      expect(first + third).toBe(await selectNumber(embedded.connection, { sql: 'SELECT count() FROM torrents' }));
      expect(Math.min(first, third)).toBeGreaterThan(450);
      const strays = (table, key, owner) =>
        `(SELECT count() FROM ${table} WHERE ${key} NOT IN (SELECT ${key} FROM ${owner}))`;
      const parts = ['_files', '_search'].map((table) => strays(table, 'infohash', '_torrents'));
      const sql = `SELECT ${[...parts, strays('_friendships', 'site', '_users')].join(' + ')}`;
      expect(await askEach(sql)).toEqual(['0', '0', '0', '0']);
    });

    it('to another client, which reads a view on any one server', async () => {
      const sql = 'SELECT count() + (SELECT count() FROM daily_announces) + (SELECT count() FROM notes) FROM torrents';
      expect(await askEach(sql)).toEqual(Array(4).fill(String(await selectNumber(embedded.connection, { sql }))));
    });

    it.for(SHIPPED_REPORTS)('in the report %s', async (name) => {
      await alike(({ connection }) => reportRows(connection, name));
    });

    it.for([
      'SELECT name, count() FROM sightings JOIN torrents USING infohash GROUP BY name',
      'SELECT t.name, n.stars FROM notes AS n LEFT JOIN torrents AS t ON t.infohash = n.infohash',
      "SELECT count(), countIf(name = '') FROM torrents AS t RIGHT JOIN sightings AS s ON s.infohash = t.infohash",
      'SELECT count() FROM swarms AS a FULL JOIN torrents AS b ON a.seeders = b.size',
      'SELECT count() FROM torrents AS a JOIN torrents AS b ON a.announces = b.size',
      'SELECT count() FROM users AS a JOIN friendships AS b ON a.name = b.friend AND a.site != b.site',
      'SELECT count() FROM torrents WHERE size IN (SELECT seeders FROM swarms)',
      'SELECT count() FROM torrents WHERE size NOT IN (SELECT seeders FROM swarms UNION ALL SELECT stars FROM notes)',
      'WITH few AS (SELECT stars FROM notes) SELECT sum(size) FROM files WHERE size IN few',
      'SELECT name FROM torrents WHERE announces > (SELECT 5 * avg(announces) FROM torrents)',
      'SELECT infohash, rank() OVER (PARTITION BY category ORDER BY size DESC) FROM torrents',
      'SELECT category, name FROM torrents ORDER BY size DESC, infohash LIMIT 2 BY category',
      'SELECT uniqExact(client), medianExact(port), count(DISTINCT kind) FROM sightings',
      'SELECT count() FROM weir.torrents JOIN weir.notes USING infohash',
      'SELECT count() FROM weir._own_notes FINAL',
      'SELECT infohash FROM sightings EXCEPT SELECT infohash FROM torrents',
    ])('to %s', async (sql) => {
      const rows = await alike(async ({ connection }) =>
        (await selectRows(connection, { sql, free: true })).map((row) => Object.values(row).join()).sort(),
      );
      expect(rows.join()).toMatch(/[1-9]/);
    });

    it.for([
      ...SEARCH_ORDERS.flatMap((sort) => [`light&sort=${sort}`, `heron+720p&sort=${sort}&offset=5`]),
      ...['lantren', 'uber+1984', '山', 'harbourlight', 'almanac+-epub&category=video', hashOf('second 20')],
    ])('to the search %s', async (query) => {
      const found = await alike(async ({ url }) => (await fetch(`${url}/api/v1/search?q=${query}`)).json());
      expect(found.torrents[0] ?? found.suggestion).toBeTruthy();
    });

    it.for([
      '/search?q=light',
      '/search?q=meadow+1080p',
      `/torrents/${hashOf(10)}`,
      '/titles/series/heron-light',
      '/api?t=tvsearch&q=heron+light&season=2',
      '/search.rss?q=lantern',
      '/friends',
      '/friends?user=member7',
      '/friends?user=member7&from=member4&site=site1.test',
      '/api/v1/path?user=member7',
    ])('on the page %s', async (path) => {
      const { status } = await alike(async ({ url }) => {
        const reply = await fetch(url + path);
        const text = (await reply.text())
          .replaceAll(url, '')
          .replace(/<code>.*?<\/code>|nonce=".*?"|[\d.,]+ m?s\b/gs, '');
        return { status: reply.status, lines: text.split('\n') };
      });
      expect(status).toBe(200);
    });

    it('to a guest, and on the pages that describe the store', async () => {
      const body = JSON.stringify({ sql: 'SELECT count() FROM torrents JOIN notes USING infohash' });
      const request = { method: 'POST', headers: { 'content-type': 'application/json' }, body };
      expect(await alike(async ({ url }) => (await (await fetch(`${url}/sql`, request)).json()).rows)).toEqual([
        ['40'],
      ]);
      for (const path of ['/', '/sql', '/reports', '/readyz'])
        expect((await fetch(sharded.url + path)).status).toBe(200);
    });

    it.for([[['export', 'torrents', 'heron']], [['export', 'graph', '--format', 'gexf']]])(
      'in weir %j',
      async ([args]) => {
        expect((await command(...args)).length).toBeGreaterThan(100);
      },
    );
  });

  describe('are filled by a copy', () => {
    it('of an embedded store, which goes on where it was cut, and pass it on to a larger cluster', async () => {
      const [two, three] = await Promise.all([opened(cluster.at('moved')), opened(cluster.at('larger', 'three'))]);
      const inserted = [];
      const copy = (cutAt) => {
        const insert = async (table, ...rest) => {
          if (table === '_sightings' && inserted.push(table) === cutAt) throw new Error('cut');
          return two.connection.insert(table, ...rest);
        };
        const to = Object.assign(Object.create(two.connection), { insert });
        return copyStore(embedded.connection, to, new AbortController().signal, () => {}, 100_000);
      };
      await expect(copy(4)).rejects.toThrow('cut');
      const first = await selectNumber(two.connection, { sql: 'SELECT count() FROM _sightings' });
      const resumed = Date.now();
      await copy();
      const sql = `SELECT count() FROM _sightings WHERE written >= ${resumed}`;
      const expected = await contentsOf(embedded);
      expect(first).toBeGreaterThan(0);
      expect(await selectNumber(two.connection, { sql })).toBe(expected.sightings.length - first);
      const from = ['--from', two.clickhouse, '--from-cluster', 'weir'];
      expect(await weir('copy', ...from, ...three.flags)).toMatchObject({ code: 0 });
      expect(await contentsOf(three)).toEqual(expected);
    });
  });

  describe('refuse', () => {
    it.for([
      ['one server alone', () => ['--clickhouse', cluster.servers[0].url], 'holds only shard 1 of 2'],
      ['another layout', () => cluster.at('weir', 'three').flags, 'move the rows with "weir copy"'],
      ['an unknown name', () => ['--clickhouse', sharded.clickhouse, '--cluster', 'pond'], 'It has: three, weir'],
      ['too few URLs', () => ['--clickhouse', cluster.servers[0].url, '--cluster', 'weir'], 'has 4 servers'],
    ])('%s', async ([, flags, message]) => {
      const { code, out, err } = await weir('sql', 'SELECT count() FROM torrents', ...flags());
      expect({ failed: code > 0, out, err }).toEqual({ failed: true, out: '', err: expect.stringContaining(message) });
    });
  });

  describe('remove what the embedded store removes', () => {
    it('in a purge, by retention and by eviction', async () => {
      await command('purge', hashOf(10), hashOf(20), hashOf(4));
      await onBoth(async ({ connection }) => {
        await expireDays(connection, await writerId(connection, 'test'), Date.now() + 60_000);
        // All hashes without a torrent go, since which of them are oldest depends on the clock.
        const tables = (await tableUsage(connection)).filter(({ table }) => table === '_seen');
        await evictOnce(connection, { tables, cap: 1, excess: 1e9, now: Date.now() });
      });
      const { torrents } = await alike((store) => contentsOf(store, [...MAIN_VIEWS, 'hybrids', 'origin_announces']));
      expect(torrents.filter((row) => row.includes(hashOf(10)) || row.includes(hashOf(11)))).toHaveLength(1);
      expect(await askEach(`SELECT count() FROM _search WHERE infohash = '${hashOf(4)}'`)).toEqual(Array(4).fill('0'));
    });
  });

  describe('lose a server', () => {
    const sameRows = () => alike((store) => contentsOf(store, MAIN_VIEWS));

    it('and go on reading, take no write without it, and upgrade it when it is back', async () => {
      await askServer(0, 'DROP VIEW hybrids');
      await askServer(0, createStatement({ ...search, name: 'earlier', engine: 'ReplacingMergeTree' }));
      await askServer(0, 'INSERT INTO earlier SELECT * FROM _search');
      await askServer(0, 'EXCHANGE TABLES earlier AND _search');
      await askServer(0, 'DROP TABLE earlier SYNC');
      const searchTable = `SELECT engine, total_rows > 100 FROM system.tables WHERE database = 'weir' AND name = '_search'`;
      expect(await askServer(0, searchTable)).toBe('ReplacingMergeTree\t1');
      await askServer(0, 'TRUNCATE TABLE _migrations');
      await askServer(0, 'INSERT INTO _migrations (version) VALUES (15)');
      await cluster.servers[0].stop();
      await sameRows();
      const events = [torrent(5000), sighting(5000)];
      await expect(addEvents(sharded.connection, events)).rejects.toThrow(/needs every server.*can't reach/);
      await cluster.servers[0].start();
      await onBoth(({ connection }) => addEvents(connection, events));
      expect(await askServer(0, 'SELECT max(version) FROM _migrations')).toBe(String(LATEST_VERSION));
      expect(await askServer(0, 'SELECT count() > 100 FROM hybrids')).toBe('1');
      expect(await askServer(0, searchTable)).toBe('MergeTree\t1');
    });

    it('and read nothing from an empty one in its place, until the doctor has filled it', async () => {
      await cluster.servers[1].stop();
      cluster.servers[1].empty();
      await cluster.servers[1].start();
      await sameRows();
      await askServer(3, "ALTER TABLE _files DELETE WHERE infohash < '4' SETTINGS mutations_sync = 1");
      const found = await doctor();
      expect(found).toMatchObject({ code: 1, out: expect.stringContaining('lacks all rows of shard 1') });
      expect(found.out).toMatch(/lacks rows that a replica has \(\d+ of _files\)/);
      expect(await doctor('--repair')).toMatchObject({ code: 0 });
      await Promise.all([0, 2].map((n) => cluster.servers[n].stop()));
      await sameRows();
    });

    it('and give no part of an answer without a whole shard', async () => {
      await cluster.servers[3].stop();
      expect(await weir('sql', 'SELECT infohash FROM torrents', ...sharded.flags)).toMatchObject({
        code: 1,
        out: '',
        err: expect.stringContaining('a whole shard is away'),
      });
    });
  });
});
