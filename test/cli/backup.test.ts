import { existsSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { expect, it } from 'vitest';
import { toJson } from '../../engine/event-json.js';
import { sighting, torrent } from '../support/events.js';
import { project } from '../support/project.js';
import { viewsOf } from '../support/views.js';
import { rows, sql, start } from '../support/weir.js';

it('restores every view, the search index and the saved state, and the store goes on working', async () => {
  const user = project();
  const [data, restored] = [user.path('data'), user.path("it's back")];
  await user.weir('sample', '--data', data);
  expect((await user.weir('backup', 'backups/one', '--data', data)).code).toBe(0);
  expect(statSync(user.path('backups/one')).mode & 0o777).toBe(0o700);
  const before = await viewsOf(data);
  const key = readFileSync(`${data}/peer-key`, 'utf8');
  rmSync(data, { recursive: true });

  expect((await user.weir('restore', 'backups/one', '--data', restored)).code).toBe(0);
  expect(await viewsOf(restored)).toEqual(before);
  expect(readFileSync(`${restored}/peer-key`, 'utf8')).toBe(key);
  expect(await rows('search', 'saltmarsh', '--data', restored)).toMatchObject([{ name: 'Saltmarsh Survey Maps' }]);
  user.write('more.jsonl', [sighting(1), torrent(1)].map((event) => JSON.stringify(toJson(event))).join('\n'));
  await user.weir('run', 'jsonl', '--set', 'paths=more.jsonl', '--data', restored);
  const [added] = await rows('search', 'torrent 1', '--data', restored);
  expect(added).toMatchObject({ name: 'torrent 1', announces: 1, first_seen: expect.stringMatching(/^2026-01-01/) });

  const refusal = async (...args) => {
    const { code, err } = await user.weir(...args);
    return `${code} ${err}`;
  };
  expect(await refusal('restore', 'backups/one', '--data', restored)).toMatch(/^1 .*is not empty/);
  expect(await refusal('backup', 'backups/one', '--data', restored)).toMatch(/^1 .*exists/);
  expect(await refusal('backup', `${restored}/inner`, '--data', restored)).toMatch(/^2 .*inside the data folder/);
  expect(await refusal('backup', 'two', '--data', 'nowhere')).toMatch(/^1 .*no store/);
  expect(await refusal('backup', 'two', '--clickhouse', 'http://localhost:1')).toMatch(/^2 .*embedded store/);
  expect(await refusal('restore', 'backups', '--data', 'new')).toMatch(/^1 .*not a finished backup/);
  rmSync(user.path('backups/one/tables-3/data'), { recursive: true });
  expect(await refusal('restore', 'backups/one', '--data', 'new')).toMatch(/^1 .*nothing was restored/);
  expect(readdirSync(user.path('new'))).toEqual([]);
  user.write('backups/one/weir-backup', '999');
  expect(await refusal('restore', 'backups/one', '--data', 'newer')).toMatch(/^1 .*newer Weir/);
  expect(existsSync(user.path('newer'))).toBe(false);
});

it('backs up while a pipeline writes: all that was stored is there, searchable and counted', async () => {
  const user = project();
  const [data, restored] = [user.path('data'), user.path('restored')];
  const run = start(['run', 'jsonl', '--set', 'paths=-', '--data', data]);
  let sent = 0;
  const send = () =>
    run.stdin.write([sighting(++sent), torrent(sent)].map((event) => `${JSON.stringify(toJson(event))}\n`).join(''));
  const writing = setInterval(send, 5);
  const count = async (folder, view) => (await sql(folder, `SELECT count() AS n FROM ${view}`))[0].n;
  let stored;
  try {
    await expect.poll(() => existsSync(`${data}/weir.sock`)).toBe(true);
    await expect.poll(async () => (stored = await count(data, 'torrents'))).toBeGreaterThan(0);
    expect(await user.weir('backup', 'live', '--data', data)).toMatchObject({ code: 0 });
  } finally {
    clearInterval(writing);
  }
  run.stdin.end();
  expect((await run.ended).code).toBe(0);
  expect(await count(data, 'torrents')).toBe(sent);

  expect((await user.weir('restore', 'live', '--data', restored)).code).toBe(0);
  const torrents = await count(restored, 'torrents');
  expect(torrents).toBeGreaterThanOrEqual(stored);
  expect(await rows('search', 'torrent', '--limit', '100000', '--data', restored)).toHaveLength(torrents);
  expect(await count(restored, 'daily_announces')).toBe(await count(restored, 'sightings'));
});
