import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { torrentFile } from '../support/events.js';
import { scratch } from '../support/scratch.js';
import { fileWith, set, sql, start, weir } from '../support/weir.js';

const LISTEN = set({ bootstrap: '', host: '127.0.0.1', port: 0, nodes: 1 });
const importOne = (data, name) =>
  weir('import', fileWith('a.torrent', torrentFile({ name, length: 1 }).bytes), '--data', data);
const names = async (data) => (await sql(data, 'SELECT name FROM torrents ORDER BY name')).map(({ name }) => name);

/** A run that holds the store until it is stopped. */
async function holder(data, ...args) {
  const run = start(['run', 'dht', '--data', data, ...LISTEN, ...args]);
  await expect.poll(() => statSync(join(data, 'weir.sock'), { throwIfNoEntry: false })).toBeDefined();
  return run;
}
const running = (data, text) =>
  sql(data, `SELECT count() AS n FROM system.processes WHERE query LIKE '%${text}%' AND query NOT LIKE '%processes%'`);

it('other commands use the store through an owner-only socket, however deep the folder', async () => {
  const data = join(scratch(), 'deep'.repeat(40));
  const run = await holder(data);
  expect(statSync(join(data, 'weir.sock')).mode & 0o077).toBe(0);
  expect((await importOne(data, 'one')).code).toBe(0);
  expect(await names(data)).toEqual(['one']);

  const second = await weir('run', 'dht', '--data', data, ...LISTEN);
  expect(second).toMatchObject({ code: 1, err: expect.stringContaining('the pipeline "dht" is already running') });
  expect((await run.stop('SIGINT')).code).toBe(0);
});

it.each(['SIGKILL', 'SIGTERM'])('a query under way takes over when the holder ends by %s', async (signal) => {
  const data = scratch();
  const run = await holder(data);
  await importOne(data, 'one');
  const query = weir('sql', 'SELECT name, sleep(3) AS slept FROM torrents', '--format', 'csv', '--data', data);
  await expect.poll(() => running(data, 'slept')).toEqual([{ n: 1 }]);
  await run.stop(signal);
  expect(await query).toMatchObject({ code: 0, out: 'name,slept\none,0\n' });
});

it("an endless query is cancelled with its command, and doesn't hold up a stop", async () => {
  const data = scratch();
  const run = await holder(data);
  const endless = () =>
    start([
      'sql',
      'SELECT max(sleepEachRow(0.01)) AS endless FROM system.numbers SETTINGS max_block_size = 1',
      '--data',
      data,
    ]);
  const first = endless();
  await expect.poll(() => running(data, 'endless')).toEqual([{ n: 1 }]);
  await first.stop('SIGKILL');
  await expect.poll(() => running(data, 'endless')).toEqual([{ n: 0 }]);
  const second = endless();
  await expect.poll(() => running(data, 'endless')).toEqual([{ n: 1 }]);
  expect((await run.stop('SIGINT')).code).toBe(0);
  await expect.poll(() => running(data, 'endless')).toEqual([{ n: 1 }]);
  expect((await second.stop('SIGINT')).code).toBe(0);
});

it('commands that start together on an empty folder all succeed', async () => {
  const data = scratch();
  const results = await Promise.all(['a', 'b', 'c', 'd'].map((name) => importOne(data, name)));
  expect(results.filter(({ code }) => code !== 0)).toEqual([]);
  expect(await names(data)).toEqual(['a', 'b', 'c', 'd']);
});

it('a store from a newer Weir is refused, untouched', async () => {
  const data = scratch();
  await importOne(data, 'one');
  await sql(data, 'INSERT INTO _migrations (version) VALUES (999)');
  const refusal = { code: 1, err: expect.stringContaining('is from a newer Weir (its format is 999') };
  expect(await importOne(data, 'two')).toMatchObject(refusal);

  writeFileSync(join(data, 'store-version'), '999\n');
  const snapshot = () =>
    readdirSync(data, { recursive: true }).map((path) => `${path} ${statSync(join(data, path)).mtimeMs}`);
  const before = snapshot();
  expect(await weir('search', 'one', '--data', data)).toMatchObject(refusal);
  expect(snapshot()).toEqual(before);
  expect(readFileSync(join(data, 'store-version'), 'utf8')).toBe('999\n');
});
