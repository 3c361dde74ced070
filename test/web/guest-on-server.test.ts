import { beforeAll, expect, it } from 'vitest';
import { openStore } from '../../store/open.js';
import { torrent } from '../support/events.js';
import { atEnd, scratch } from '../support/scratch.js';
import { describeWithClickHouse, sharedDatabase } from '../support/servers.js';
import { addEvents } from '../support/stored.js';
import { fileWith } from '../support/weir.js';
import { servingHere } from './site.js';

describeWithClickHouse('/sql on a server', () => {
  let url, database;
  async function post(path, body) {
    const headers = { 'content-type': 'application/json' };
    return (await fetch(url + path, { method: 'POST', headers, body: JSON.stringify(body) })).json();
  }

  beforeAll(async () => {
    const location = { data: scratch(), clickhouse: await sharedDatabase() };
    const connection = await openStore(location);
    atEnd(() => connection.close());
    await addEvents(connection, [torrent(1), torrent(2)]);
    [url, database] = [await servingHere({ connection, ...location }), location.clickhouse.split('/').at(-1)];
  });

  it('reads the views, within the limits, and saves a report', async () => {
    const sql = "SELECT name, getSetting('max_execution_time'), getSetting('readonly') FROM torrents ORDER BY name";
    expect((await post('/sql', { sql })).rows).toEqual([1, 2].map((n) => [`torrent ${n}`, '60', '2']));
    expect((await post('/sql', { sql: 'SHOW TABLES' })).rows.flat().filter((name) => /^_|^files$/.test(name))).toEqual([
      'files',
    ]);
    const report = { title: 'Mine', description: '', sql: 'SELECT count() AS n FROM files', replace: false };
    expect(await post('/reports', report)).toEqual({ url: '/reports/mine' });
    expect(await (await fetch(`${url}/api/v1/reports/mine?since=2026-01-01`)).json()).toMatchObject({
      rows: [{ n: 2 }],
    });
  });

  it('reads nothing else, and writes nothing', async () => {
    const statements = [
      'SELECT * FROM _torrents',
      `SELECT * FROM ${database}."_torrents"`,
      'SELECT 1 WHERE 1 IN _torrents',
      "SELECT * FROM merge('^_torrents$')",
      'SELECT * FROM information_schema.tables',
      'SELECT * FROM system.tables',
      'SELECT * FROM system.users',
      `SELECT file('${fileWith('secret.txt', 'secret')}')`,
      'SELECT 1 SETTINGS max_execution_time = 0',
      'DROP VIEW torrents',
    ];
    for (const sql of statements) expect((await post('/sql', { sql })).error, sql).toContain('ACCESS_DENIED');
  });
});
