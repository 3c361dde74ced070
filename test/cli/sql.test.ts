import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { spawn } from 'node:child_process';
import { expect, it } from 'vitest';
import { scratch } from '../support/scratch.js';
import { bin, sql, start, weir } from '../support/weir.js';

const data = scratch();
const printed = async (query, format) => (await weir('sql', query, '--format', format, '--data', data)).out;
const HOSTILE = String.raw`SELECT '=1+1' AS a, -1 AS b, 'x,"y"\n\x1b[2J' AS c, NULL AS d, 18446744073709551615 AS e, '山水' AS f`;

it('keeps crawled text as text in every format', async () => {
  expect(await printed(HOSTILE, 'csv')).toBe(`a,b,c,d,e,f\n'=1+1,-1,"x,""y""\n\x1b[2J",,18446744073709551615,山水\n`);
  expect(await printed(HOSTILE, 'TSV')).toBe(
    `a\tb\tc\td\te\tf\n'=1+1\t-1\tx,"y"\\n\x1b[2J\t\t18446744073709551615\t山水\n`,
  );
  expect(await printed(HOSTILE, 'table')).toBe(
    'a      b  c                     d                     e  f\n=1+1  -1  x,"y"\\u000a\\u001b[2J     18446744073709551615  山水\n',
  );
  expect(JSON.parse(await printed(HOSTILE, 'jsonl'))).toMatchObject({ a: '=1+1', c: 'x,"y"\n\x1b[2J', d: null });
});

it('gives one header and one Parquet file for a result of many blocks', async () => {
  const query = 'SELECT number FROM numbers(200000); -- all of them';
  expect((await printed(query, 'csv')).split('\n')).toHaveLength(200_002);
  const file = join(scratch(), 'out.parquet');
  writeFileSync(
    file,
    await buffer(spawn(process.execPath, [bin, 'sql', query, '--format', 'parquet', '--data', data]).stdout),
  );
  expect(await sql(data, `SELECT count() AS n FROM file('${file}')`)).toEqual([{ n: 200_000 }]);
});

it('runs any statement, with its own FORMAT or from standard input', async () => {
  await sql(data, 'CREATE TABLE mine (n Int8) ENGINE = MergeTree ORDER BY n');
  await sql(data, 'INSERT INTO mine VALUES (7)');
  expect(await printed('SELECT n FROM mine FORMAT JSONCompactEachRow', 'table')).toBe('[7]\n');
  const piped = start(['sql', '-', '--format', 'csv', '--data', data]);
  piped.stdin.end('\ufeff-- mine\r\nSELECT n\r\nFROM mine;\r\n');
  expect((await piped.ended).out).toBe('n\n7\n');
});

it('ends quietly when its reader leaves', async () => {
  const query = start(['sql', 'SELECT * FROM numbers(1000000)', '--data', data]);
  query.stdout.once('data', () => query.stdout.destroy());
  expect(await query.ended).toMatchObject({ code: 0, err: '' });
});

it.each([
  [['sql', 'SELECT nam FROM torrents'], 1, /^weir: Unknown expression identifier `nam`.*\['name'\]/],
  [['sql', 'SELECT 1 +'], 1, /^weir: Syntax error: failed at position 11/],
  [['sql', 'SELECT 1', '--format', 'xml'], 2, /Given: "xml"/],
  [['serch', 'x'], 2, /Did you mean search/],
  [['run', 'dth'], 2, /unknown pipeline "dth"; did you mean "dht"/],
  [['run', 'absent.yaml'], 2, /absent.yaml: no such file/],
  [['run', 'import', '--set', 'paths'], 2, /expected name=value/],
])('says what is wrong with %j, without a stack', async (args, code, message) => {
  const result = await weir(...args, '--data', data);
  expect(result).toMatchObject({ code, out: '', err: expect.stringMatching(message) });
  expect(result.err).not.toMatch(/^\s+at /m);
});
