import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { createServer, get } from 'node:http';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { ClickHouseLogLevel, createClient } from '@clickhouse/client';
import { beforeAll, describe, expect, it } from 'vitest';
import { selectRows } from '../../store/connection/connection.js';
import { checkStatement } from '../../store/connection/guest/check.js';
import { isPlainSql, loadReport, REPORT_NAMES, runReport } from '../../store/reports.js';
import { hashOf } from '../support/events.js';
import { describeWith } from '../support/needs.js';
import { pythonWith } from '../support/python.js';
import { atEnd, scratch } from '../support/scratch.js';
import { fileWith, weir } from '../support/weir.js';
import { filledStore, NASTY, serving } from './site.js';

const TOKEN = 'a secret of some length';
const python = pythonWith('import clickhouse_connect', 'clickhouse-connect>=1.12,<2');
let store, url;

async function ask(sql, parameters = {}, headers = { 'X-ClickHouse-Key': TOKEN }) {
  const response = await fetch(`${url}?${new URLSearchParams(parameters)}`, { method: 'POST', body: sql, headers });
  return { status: response.status, text: (await response.text()).trimEnd() };
}

async function sqlPortOf(env) {
  const { output } = await serving(['serve', '--port', '0', '--sql-port', '0', '--data', store.data], env);
  return /SQL at (\S+)/.exec(output.err)[1];
}

// This process holds the store, as a crawl would.
beforeAll(async () => {
  store = await filledStore();
  url = await sqlPortOf({ WEIR_TOKEN: TOKEN });
});

describe('real clients', () => {
  it('@clickhouse/client reads rows, binds parameters and gets errors with their codes', async () => {
    const client = createClient({
      url,
      password: TOKEN,
      compression: { response: true },
      log: { level: ClickHouseLogLevel.OFF },
    });
    atEnd(() => client.close());
    expect(await client.ping({ select: true })).toEqual({ success: true });
    const query = 'SELECT infohash, added FROM torrents WHERE name IN {names:Array(String)} OR name = {name:String}';
    const found = await client.query({
      query,
      query_params: { names: ["a'\t\\"], name: NASTY },
      format: 'JSONEachRow',
    });
    expect(await found.json()).toEqual([{ infohash: hashOf(3), added: '2026-01-01 00:00:00.000003' }]);
    await expect(client.query({ query: 'SELECT nothing FROM torrents' })).rejects.toMatchObject({ code: '47' });
    await expect(client.command({ query: 'DROP VIEW torrents' })).rejects.toMatchObject({ type: 'ACCESS_DENIED' });
  });

  describeWith(python, 'apt install python3-pip')('clickhouse-connect', () => {
    it('connects, lists the views and reads typed rows', async () => {
      const script = `
import clickhouse_connect, json, sys
client = clickhouse_connect.get_client(host='127.0.0.1', port=int(sys.argv[1]), password=sys.argv[2])
query = 'SELECT name, size, added FROM torrents WHERE has({hashes:Array(String)}, infohash)'
rows = client.query(query, parameters={'hashes': [sys.argv[3]]}).result_rows
print(json.dumps([rows, client.command('EXISTS TABLE files'), client.query('SHOW DATABASES').result_rows], default=str))`;
      const args = ['-c', script, new URL(url).port, TOKEN, hashOf(3)];
      const { stdout } = await promisify(execFile)(python.command, args, { env: python.env });
      expect(JSON.parse(stdout)).toEqual([[[NASTY, 4, '2026-01-01 00:00:00.000003']], 1, [['public']]]);
    });
  });
});

describe('a guest', () => {
  it('gets the rows that the owner gets', async () => {
    for (const report of ['trending', 'dht-size', 'categories'].map(loadReport)) {
      const { status, text } = await ask(report.sql, { default_format: 'JSON' });
      expect(status, text).toBe(200);
      expect(JSON.parse(text).data).toEqual(await runReport(store.connection, report));
    }
  });

  it('may run every query of the cookbook and the reports', async () => {
    const reports = REPORT_NAMES.map(loadReport).filter(isPlainSql);
    const cookbook = readFileSync('docs/cookbook.md', 'utf8').match(/(?<=```sql\n)[^`]+/g);
    for (const sql of [...cookbook, ...reports.map(({ sql }) => sql)])
      await expect(checkStatement(store.connection, sql, new AbortController().signal), sql).resolves.toBeDefined();
  });

  it("sees users' tables come, change and go, and no private one", async () => {
    const run = (sql) => store.connection.execute({ sql });
    await run("CREATE TABLE `my notes` ENGINE = Log AS SELECT 'kept' AS note");
    expect((await ask('SELECT * FROM `my notes`')).text).toBe('kept');
    await run("CREATE OR REPLACE TABLE `my notes` ENGINE = Log AS SELECT 'kept' AS note, 2 AS more");
    expect((await ask('select * from "my notes" format csv;')).text).toBe('"kept",2');
    await run('DROP TABLE `my notes`');
    const tables = (await ask('SHOW TABLES')).text.split('\n');
    expect(tables).toContain('dht_nodes');
    expect(tables.filter((name) => /^_|notes/.test(name))).toEqual([]);
  });

  it('reads no file or URL, writes nothing and lifts no limit', async () => {
    const [secret, target] = [fileWith('secret.txt', 'top secret'), join(scratch(), 'written')];
    let visits = 0;
    const site = createServer((_, response) => response.end(String(++visits))).listen(0, '127.0.0.1');
    atEnd(() => site.close());
    await once(site, 'listening');
    const host = `127.0.0.1:${site.address().port}`;
    await store.connection.execute({ sql: 'CREATE FUNCTION ownersReader AS (path) -> file(path)' });
    const statements = [
      `SELECT file('${secret}')`,
      `SELECT "fi\\x6ce" /* spelled oddly */ ('${secret}')`,
      `SELECT arrayMap(file, ['${secret}'])`,
      `SELECT * APPLY file FROM (SELECT '${secret}')`,
      `SELECT * APPLY (path -> file(path)) FROM (SELECT '${secret}')`,
      `SELECT ownersReader('${secret}')`,
      `SELECT * FROM file('${secret}', LineAsString)`,
      `SELECT * FROM default.\`${secret}\``,
      `SELECT * FROM eval('SELECT file(''${secret}'')')`,
      `SELECT * FROM format(Values, 'a String', '(file(''${secret}''))')`,
      `DESCRIBE url('http://${host}/')`,
      `SELECT hasColumnInTable('${host}', 'system', 'one', 'dummy')`,
      `SELECT 1 INTO OUTFILE '${target}'`,
      `INSERT INTO FUNCTION file('${target}', CSV) SELECT 1`,
      `SELECT 1 FORMAT Template`,
      'SELECT * FROM weir._torrents',
      "SELECT * FROM merge('weir', '^_')",
      'SELECT query FROM system.processes',
      'SELECT 1 WHERE 1 IN `system`.processes',
      'SELECT * FROM {database:Identifier}.processes',
      'SHOW PROCESSLIST',
      'SELECT * FROM (SELECT 1 SETTINGS max_memory_usage = 0)',
      'SET ROLE owner',
      'SELECT 1 PARALLEL WITH SET ROLE owner',
      'TRUNCATE TABLE weir._torrents',
    ];
    for (const sql of statements) {
      const { status, text } = await ask(sql, { param_database: 'system' });
      expect([status, /\(ACCESS_DENIED\)/.test(text)], `${sql}: ${text}`).toEqual([403, true]);
    }
    for (const sql of ['SELECT 1; SET ROLE owner', 'SELECT * FROM `system.processes`'])
      expect((await ask(sql)).status, sql).toBe(400);
    for (const name of ['readonly', 'max_memory_usage', 'param_a = 1, readonly'])
      expect((await ask('SELECT 1', { [name]: '0' })).status, name).toBe(403);
    expect([visits, existsSync(target)]).toEqual([0, false]);
  });

  it("is held by the engine's own rights, without the check of names", async () => {
    for (const sql of ['SELECT * FROM weir.torrents', 'DROP VIEW torrents', 'CREATE TABLE t (a Int8) ENGINE = Log'])
      await expect(selectRows(store.connection, { sql, guest: {} }), sql).rejects.toThrow(/ACCESS_DENIED|READONLY/);
  });

  it('can lower a limit, and gets an error and no part of a result that is too large', async () => {
    const limit = (seconds) => ask("SELECT getSetting('max_execution_time')", { max_execution_time: seconds });
    expect([await limit('5'), await limit('0'), await limit('900')].map(({ text }) => text)).toEqual(['5', '60', '60']);
    const large = await ask('SELECT 1 FROM numbers(11000000)', { result_overflow_mode: 'break' });
    expect(large).toEqual({ status: 400, text: expect.stringMatching(/^Code: 396/) });
    expect((await ask(`SELECT '${'x'.repeat(300_000)}'`)).status).toBe(413);
  });
});

describe('a result', () => {
  // ClickHouse counts a constant once, however many rows repeat it, so no limit of its own keeps this out of memory.
  const huge = (signal) =>
    fetch(url, {
      method: 'POST',
      body: "SELECT repeat('x', 999) FROM numbers(50000)",
      headers: { 'X-ClickHouse-Key': TOKEN },
      signal,
    });

  it('is sent as it is read, and frees its place when its client leaves', async () => {
    const leaving = new AbortController();
    const unread = await Promise.all([huge(leaving.signal), huge(leaving.signal)]);
    expect(unread.map(({ headers }) => headers.get('transfer-encoding'))).toEqual(['chunked', 'chunked']);
    leaving.abort();
    expect((await (await huge()).arrayBuffer()).byteLength).toBe(50_000_000);
    expect(readdirSync(join(store.data, 'results'))).toEqual([]);
  });

  it('may be empty, or sorted by a column named format', async () => {
    expect(await ask('SELECT 1 WHERE 0')).toEqual({ status: 200, text: '' });
    expect((await ask('SELECT number AS format FROM numbers(2) ORDER BY format DESC')).text).toBe('1\n0');
  });
});

describe('access', () => {
  it('needs the token', async () => {
    expect((await ask('SELECT 1', {}, {})).status).toBe(401);
    expect((await ask('SELECT 1', { password: 'guessed' }, {})).status).toBe(401);
    expect(await ask('SELECT 1', { password: TOKEN }, {})).toEqual({ status: 200, text: '1' });
  });

  it("is closed to other sites' pages, to which a browser would lend its sign-in", async () => {
    const from = (site) => ask('SELECT 1', {}, { 'X-ClickHouse-Key': TOKEN, 'Sec-Fetch-Site': site });
    expect([(await from('cross-site')).status, (await from('none')).status]).toEqual([403, 200]);
  });

  it("is for this machine's names only, without a token", async () => {
    const open = `${await sqlPortOf({})}?query=SELECT+1`;
    const statusFor = async (host) => (await once(get(open, { headers: { host } }), 'response'))[0].resume().statusCode;
    expect([await statusFor('localhost'), await statusFor('elsewhere.test')]).toEqual([200, 403]);
  });

  it('is refused for a server, which has its own', async () => {
    const result = await weir('serve', '--sql-port', '0', '--clickhouse', url);
    expect(result).toMatchObject({ code: 2, err: expect.stringContaining('embedded store') });
  });
});
