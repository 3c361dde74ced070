import { beforeAll, expect, it } from 'vitest';
import { selectNumber } from '../../store/connection/connection.js';
import { replicatedDatabase } from '../../store/connection/server/replication.js';
import { TABLES } from '../../store/schema/tables.js';
import { keepOut } from '../../store/torrents/purged.js';
import { removePurged } from '../../store/torrents/purge.js';
import { hashOf, sighting, torrent } from '../support/events.js';
import { describeWith } from '../support/needs.js';
import { hasNginx, startGateway, startNginx } from '../support/proxies.js';
import { scratch } from '../support/scratch.js';
import {
  describeWithCluster,
  freePorts,
  largeTorrent,
  linesOf,
  range,
  sharedDatabase,
  startClickHouse,
} from '../support/servers.js';
import { addEvents } from '../support/stored.js';
import { opened } from '../support/twin-stores.js';
import { fileWith, rows, set, weir } from '../support/weir.js';

describeWithCluster('a ClickHouse server as others run it', { timeout: 300_000 }, () => {
  let server;
  const ask = async (body, url = server.url) => (await (await fetch(url, { method: 'POST', body })).text()).trim();
  const storing = (events, url, ...more) =>
    weir(
      'run',
      'jsonl',
      ...set({ paths: fileWith('in.jsonl', linesOf(events)) }),
      '--data',
      scratch(),
      '--clickhouse',
      url,
      ...more,
    );

  beforeAll(async () => {
    const user = (name, profile) =>
      `<${name}><password>p</password><profile>${profile}</profile><networks><ip>127.0.0.1</ip></networks><grants>` +
      `<query>GRANT ALL ON ${name}.*</query><query>GRANT TABLE ENGINE ON *</query></grants></${name}>`;
    const pins = ['old_parts_lifetime', 'index_granularity'].map(
      (name) => `<merge_tree_${name}><const/></merge_tree_${name}>`,
    );
    const profiles = `<pinned><constraints>${pins.join('')}</constraints></pinned>`;
    // These servers have no UUID of their own, so only the native port tells two of them apart.
    const [nativePort] = await freePorts(1);
    server = await startClickHouse({
      nativePort,
      xml: { users: user('own', 'default') + user('pinned', 'pinned'), profiles },
    });
  });

  it.for([
    ['has rights on its own database only', 'own'],
    ["has a profile that pins tables' settings", 'pinned'],
  ])('works for a user who %s', async ([, name]) => {
    const url = `http://${name}:p@127.0.0.1:${server.port}/${name}`;
    const run = await storing([torrent(1), torrent(2), sighting(1)], url);
    expect(run).toMatchObject({ code: 0, err: expect.not.stringContaining('trying again') });
    expect(await rows('search', 'torrent', '--sort', 'announces', '--clickhouse', url)).toMatchObject([
      { infohash: hashOf(1), announces: 1 },
      { infohash: hashOf(2), announces: 0 },
    ]);
  });

  it('is waited for while it wakes', async () => {
    let asleep = 2;
    const url = await startGateway(server.url, (body, passOn) =>
      asleep-- > 0 ? new Response('<html>', { status: 503 }) : passOn(body),
    );
    expect(await storing([torrent(1)], `${url}/woken`)).toMatchObject({ code: 0 });
    expect(await ask('SELECT infohash FROM woken.torrents')).toBe(hashOf(1));
  });

  describeWith(hasNginx, 'apt install nginx')('behind nginx', () => {
    it('gets all that fits in requests of 1 MB, and the rest is a dead letter that names the limit', async () => {
      const url = await startNginx([server.port]);
      const events = [
        ...range(3).map((n) => largeTorrent(n, 4000)),
        largeTorrent(3, 25_000),
        ...range(20_000).map((n) => sighting(n, { infohash: hashOf(n % 2) })),
      ];
      const { err } = await storing(events, `${url}/limited`);
      expect(err).toMatch(/413.*client_max_body_size/);
      expect(err).not.toMatch(/trying again|<html>/);
      expect(await ask('SELECT count(), sum(file_count), sum(announces) FROM limited.torrents')).toBe(
        '3\t12000\t20000',
      );
    });

    it('is refused beside another, even where ON CLUSTER gave both databases one UUID', async () => {
      const other = new URL(await sharedDatabase());
      const urls = [server.url, other.origin];
      const name = other.pathname.slice(1);
      for (const url of urls) await ask(`CREATE DATABASE ${name} UUID '11111111-1111-4111-8111-111111111111'`, url);
      const run = await storing([torrent(1)], `${await startNginx([server.port, other.port])}/${name}`);
      expect(run).toMatchObject({ code: 1, err: expect.stringContaining('leads to several ClickHouse servers') });
      for (const url of urls) expect(await ask(`SHOW TABLES FROM ${name}`, url)).toBe('');
    });
  });

  // These servers have no Keeper. The gateway says that the database is Replicated, and creates plain tables for Weir's.
  it('with a Replicated database gets Replicated tables, and writes that wait for every replica', async () => {
    const [created, quorums, deletions] = [[], new Set(), []];
    const url = await startGateway(server.url, async (body, passOn, settings) => {
      if (settings.query) quorums.add(settings.insert_quorum);
      if (settings.query) return passOn(body);
      const sql = body.toString();
      if (sql.includes('ENGINE = Replicated')) created.push(sql);
      if (/^ALTER .* DELETE/.test(sql)) deletions.push(sql);
      if (sql.includes('system.clusters'))
        return Response.json({
          shards: 1,
          hosts: [
            ['a', 9000],
            ['b', 9000],
          ],
        });
      return passOn(sql.replace('any(d.engine)', "'Replicated'").replace('ENGINE = Replicated', 'ENGINE = '));
    });
    const { connection } = await opened({ clickhouse: `${url}/kept` });
    await addEvents(connection, [torrent(1), torrent(2), sighting(1)]);
    await keepOut(connection, [[hashOf(2), 'test']]);
    await removePurged(connection);
    expect(await selectNumber(connection, { sql: 'SELECT sum(announces) + count() FROM torrents' })).toBe(2);
    expect([...quorums]).toEqual(['2']);
    expect(new Set(deletions.map((sql) => sql.split('SETTINGS ').at(-1)))).toEqual(new Set(['mutations_sync = 2']));
    expect(new Set(created.map((sql) => /_\w+/.exec(sql)[0]))).toEqual(new Set(TABLES.map(({ name }) => name)));

    // The server takes each statement up to where it needs a Replicated database, or Keeper.
    await ask('CREATE DATABASE unkept');
    for (const sql of created)
      expect(await ask(sql, `${server.url}/?database=unkept`)).toContain('when using the Replicated database engine');
    expect(await ask(replicatedDatabase('other', 'pond'))).toContain("Requested cluster 'pond' not found");
  });
});
