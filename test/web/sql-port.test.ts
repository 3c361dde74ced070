import { execFile } from 'node:child_process';
import { hash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { createServer, get } from 'node:http';
import { basename, join } from 'node:path';
import { promisify } from 'node:util';
import { ClickHouseLogLevel, createClient } from '@clickhouse/client';
import { beforeAll, describe, expect, it } from 'vitest';
import { cityHash128 } from '../../protocols/clickhouse/city-hash.js';
import { selectRows } from '../../store/connection/connection.js';
import { shippedReport } from '../../store/reports/catalogue.js';
import { askAsGrafana, browseAsDBeaver, describeWithGo, describeWithJdbc } from '../support/clients/index.js';
import { hashOf } from '../support/events.js';
import { describeWith } from '../support/needs.js';
import { pythonWith } from '../support/python.js';
import { reportRows } from '../support/reports.js';
import { atEnd, scratch } from '../support/scratch.js';
import { describeWithClickHouse, range, sharedDatabase } from '../support/servers.js';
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

  describeWithGo("Grafana's clickhouse-go", () => {
    it("pings, fills the query builder's lists, and runs every query of the dashboard", async () => {
      const { panels, templating } = JSON.parse(readFileSync('examples/grafana-dashboard.json', 'utf8'));
      // As the data source expands them.
      const expanded = (sql) =>
        sql
          .replace(/\$__timeFilter\((\w+)\)/g, '$1 >= toDateTime(1767225600) AND $1 <= toDateTime(1767398400)')
          .replaceAll('$__interval_s', '3600')
          .replaceAll('${origin:singlequote}', "'test'");
      const builder = ['SHOW DATABASES', 'SHOW TABLES FROM "public"', 'DESC TABLE "public"."files"'];
      const others = ['SELECT * FROM torrents ORDER BY size DESC LIMIT 1', 'SELECT 1 WHERE 0', 'SELECT nothing'];
      const dashboard = [templating.list[1].query, ...panels.map(({ targets }) => expanded(targets[0].rawSql))];
      const answers = await askAsGrafana(new URL(url).host, TOKEN, [...builder, ...others, ...dashboard]);
      const [databases, tables, columns, [largest], none, mistake, origins, ...drawn] = answers;
      expect([databases, origins, none]).toEqual([[['public']], [['test']], []]);
      expect([tables.flat(), largest]).toEqual([
        expect.arrayContaining(['torrents']),
        expect.arrayContaining([2 ** 31]),
      ]);
      expect([columns.map(([name]) => name), mistake]).toEqual([
        ['infohash', 'path', 'size'],
        expect.stringContaining('47'),
      ]);
      expect(drawn.map(([first]) => first)).toEqual([
        ...[[35], [35], [5], [1]],
        ['2026-01-01T00:00:00Z', expect.any(String), expect.any(Number)],
        ['2026-01-01T01:00:00Z', 'announce', 5],
        ['2026-01-01T00:00:00Z', expect.any(String), expect.any(Number)],
        ['LT', 7],
        ['Harbour.Lights.S01E02.1080p.mkv', 6, 2 ** 31, 4, '2026-01-02T06:00:00Z'],
      ]);
    }, 600_000);
  });

  describeWithJdbc("DBeaver's clickhouse-jdbc", () => {
    it('connects with its defaults, fills the navigator, and reads rows and errors', async () => {
      const found = await browseAsDBeaver(new URL(url).host, TOKEN);
      expect(found).toEqual({
        valid: ['true'],
        engines: expect.arrayContaining(['View']),
        types: expect.arrayContaining(['UInt64']),
        'table types': expect.arrayContaining(['VIEW']),
        ...{ catalogs: [], keys: [], sizes: [] },
        schemas: ['public'],
        tables: expect.arrayContaining(['files', 'torrents']),
        columns: ['infohash', 'path', 'size'],
        functions: ['uniqExact'],
        source: [expect.stringContaining('CREATE VIEW public.files')],
        rows: ['Harbour.Lights.S01E02.1080p.mkv', 'ＬＩＧＨＴhouse songs'],
        mistake: [expect.stringContaining('UNKNOWN_IDENTIFIER')],
      });
    }, 600_000);
  });
});

describeWithClickHouse('beside a server', () => {
  async function bytesFrom(address, sql, parameters) {
    const headers = address === url ? { 'X-ClickHouse-Key': TOKEN } : {};
    const reply = await fetch(`${address}?${new URLSearchParams(parameters)}`, { method: 'POST', body: sql, headers });
    return Buffer.from(await reply.arrayBuffer());
  }

  it('Native has the same bytes in each revision', async () => {
    const server = new URL(await sharedDatabase()).origin;
    const statements = [
      `SELECT toLowCardinality('a') AS l, [NULL, 1] AS a, map('k', (1, 'v')) AS m, toDateTime(0, 'Asia/Tokyo') AS t, '' AS "é"`,
      'SELECT number, toString(number) FROM numbers(150000)',
    ];
    for (const sql of statements) {
      for (const client_protocol_version of [54405, 54460]) {
        const parameters = { default_format: 'Native', client_protocol_version };
        const [ours, theirs] = await Promise.all([url, server].map((address) => bytesFrom(address, sql, parameters)));
        expect(hash('sha1', ours), `${sql} in ${client_protocol_version}`).toBe(hash('sha1', theirs));
      }
    }
  });

  it('a compressed frame of any length has the same checksum', async () => {
    const server = new URL(await sharedDatabase()).origin;
    for (const length of [...range(45, 1), ...range(12).map((n) => 120 + 29 * n), 70_000]) {
      const sql = `SELECT left(arrayStringConcat(arrayMap(n -> SHA256(toString(n)), range(3000))), ${length}) FORMAT RawBLOB`;
      const frame = await bytesFrom(server, sql, { compress: 1 });
      const checked = frame.subarray(16, 16 + frame.readUInt32LE(17));
      expect(cityHash128(checked), String(length)).toEqual([frame.readBigUInt64LE(0), frame.readBigUInt64LE(8)]);
    }
  });
});

describe('a guest', () => {
  it('gets the rows that the owner gets', async () => {
    for (const name of ['trending', 'top-torrents', 'categories']) {
      const { status, text } = await ask(shippedReport(name).query, { default_format: 'JSON' });
      expect(status, text).toBe(200);
      expect(JSON.parse(text).data).toEqual(await reportRows(store.connection, name));
    }
  });

  it('gets CSV in which text stays text, as the command writes it', async () => {
    const sql = `SELECT name, -size AS "=less", NULL, ['a;=b'] FROM torrents WHERE infohash = '${hashOf(3)}'`;
    const { out } = await weir('sql', sql, '--format', 'csv', '--data', store.data);
    expect(out).toMatch(/^name,'=less,.*\n"'=1\+1 .*,-4,,/s);
    expect((await ask(`${sql} FORMAT CSVWithNames`)).text).toBe(out.trimEnd());
    expect((await ask(sql, { default_format: 'csv' })).text).toBe(out.slice(out.indexOf('\n')).trim());
  });

  it('is shown no path of the machine', async () => {
    const catalogues = ['databases', 'tables', 'columns', 'parts', 'settings'].map(
      (name) => `SELECT * FROM system.${name}`,
    );
    for (const sql of [...catalogues, 'SHOW CREATE TABLE torrents', 'EXISTS TABLE torrents SELECT', 'SELECT nothing'])
      expect((await ask(sql)).text, sql).not.toContain(basename(store.data));
    expect((await ask('SELECT DISTINCT system.tables.database, metadata_path FROM `system`.tables')).text).toBe(
      'public',
    );
  });

  it("sees users' tables come, change and go, and no private one", async () => {
    const run = (sql) => store.connection.execute({ sql });
    await run("CREATE TABLE `my notes` ENGINE = Log AS SELECT 'kept' AS note");
    expect((await ask('SELECT * FROM `my notes`')).text).toBe('kept');
    await run("CREATE OR REPLACE TABLE `my notes` ENGINE = Log AS SELECT 'kept' AS note, 2 AS more");
    expect((await ask('select * from "my notes" format csv;')).text).toBe('kept,2');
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
      `SELECT * FROM values('a String DEFAULT file(''${secret}'')', 'x')`,
      `SELECT * FROM values(('a String DEFAULT file(''${secret}'')', 1).1, 'x')`,
      "SHOW TABLES LIKE '%' LIMIT 1",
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
