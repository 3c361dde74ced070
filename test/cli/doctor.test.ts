import { readdirSync, readFileSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { selectRows } from '../../store/connection/connection.js';
import { connectStore } from '../../store/open.js';
import { hashOf, sighting, torrent } from '../support/events.js';
import { scratch } from '../support/scratch.js';
import { linesOf, range } from '../support/servers.js';
import { testStore } from '../support/stored.js';
import { fileWith, rows, sql, weir } from '../support/weir.js';

const events = range(5).flatMap((n) => [torrent(n, { name: `harbour ${n}` }), sighting(n)]);
const found = async (data) => (await rows('search', 'harbour', '--data', data)).map(({ announces }) => announces);

it('finds lost search rows, a lost view and an empty key in a store that is in use, and mends them', async () => {
  const data = scratch();
  await weir('run', 'jsonl', '--set', `paths=${fileWith('in.jsonl', linesOf(events))}`, '--data', data);
  const connection = await connectStore({ data }, {});
  try {
    await connection.execute({ sql: `ALTER TABLE _search DELETE WHERE size > 2 SETTINGS mutations_sync = 1` });
    await connection.execute({ sql: 'DROP VIEW files' });
    writeFileSync(join(data, 'peer-key'), '');
    expect(await found(data)).toHaveLength(2);
    const { code, out } = await weir('doctor', '--data', data);
    expect({ code, out: out.replace(data, 'DATA') }).toEqual({
      code: 1,
      out: `folder: ok
peer key: DATA/peer-key is empty
tables: the store lacks files
broken parts: ok
checksums: ok
search rows: 3 stored torrents can't be found
names: ok
To mend: weir doctor --repair
`,
    });
    expect(await weir('doctor', '--repair', '--data', data)).toMatchObject({ code: 0 });
    expect(await found(data)).toEqual([1, 1, 1, 1, 1]);
    expect(await selectRows(connection, { sql: 'SELECT count() AS n FROM files' })).toEqual([{ n: 5 }]);
    expect(readFileSync(join(data, 'peer-key'), 'utf8')).toMatch(/^[0-9a-f]{32}$/);
  } finally {
    await connection.close();
  }
});

it(
  'opens a store with over 100 broken parts, tells of them, and derives what it can',
  { timeout: 300_000 },
  async () => {
    const data = scratch();
    const days = range(120).map((n) => sighting(1000 + n, { time: Date.UTC(2025, 0, 1 + n) * 1000, kind: 'sample' }));
    await weir('run', 'jsonl', '--set', `paths=${fileWith('in.jsonl', linesOf([...events, ...days]))}`, '--data', data);
    const parts = await sql(
      data,
      `SELECT path FROM system.parts WHERE active AND (table IN ('_search', '_announces') OR partition LIKE '2025-%')`,
    );
    // As a power cut leaves files that were never synced.
    for (const { path } of parts) for (const name of readdirSync(path)) truncateSync(join(path, name));

    const search = await weir('search', 'harbour', '--data', data);
    expect(search.err).toMatch(/has 12\d broken parts \(.*120 of _sightings\).*Run "weir doctor"/);
    const repair = await weir('doctor', '--repair', '--data', data);
    expect(repair).toMatchObject({ code: 1, out: expect.stringContaining('Rows of _sightings may be lost') });
    expect(await found(data)).toEqual([1, 1, 1, 1, 1]);
    expect(await weir('doctor', '--data', data)).toMatchObject({ code: 0, err: '' });
  },
);

it('finds a changed byte, and gives up only a part that can be derived again', async () => {
  const { data, connection, add } = await testStore();
  await add([...events, torrent(9, { infohash_v2: hashOf(10).padEnd(64, '0') })]);
  const parts = await selectRows(connection, {
    sql: `SELECT path FROM system.parts WHERE active AND table IN ('_second_hashes', '_sightings')`,
  });
  for (const path of parts.map(({ path }) => join(path, 'data.bin'))) {
    const bytes = readFileSync(path);
    bytes[statSync(path).size - 1] ^= 1;
    writeFileSync(path, bytes);
  }
  const { code, out } = await weir('doctor', '--repair', '--data', data);
  expect(code).toBe(1);
  expect(out).toMatch(/of _second_hashes doesn't match its checksums\n {2}Mended/);
  expect(out).toMatch(/of _sightings doesn't match its checksums\n {2}Restore a backup, or give up its rows/);
  expect(await selectRows(connection, { sql: 'SELECT hash FROM _second_hashes' })).toEqual([{ hash: hashOf(10) }]);
  expect(await selectRows(connection, { sql: 'SELECT count() AS n FROM _sightings' })).toEqual([{ n: 5 }]);
});
