// The first 20 matches and a count capped at 1,000, beside PostgreSQL with a trigram index.
import assert from 'node:assert/strict';
import { queries } from '../search/corpus.mjs';
import { loadedPostgres, measure, measureWeir, shares, weirStore } from '../search/stores.mjs';
import { median } from '../support.mjs';

async function measurePostgres(postgres) {
  const result = await measure((texts) => timePostgres(postgres, texts));
  await postgres.stop();
  return { ...result, name: postgres.name };
}

async function timePostgres({ psql }, texts) {
  const statements = texts.map((text) => {
    const where = text
      .split(' ')
      .map((term) => `name_text LIKE '%${term}%'`)
      .join(' AND ');
    return `SELECT encode(infohash, 'hex'), name, size, added FROM torrents WHERE ${where} ORDER BY added DESC LIMIT 20;
      SELECT count(*) FROM (SELECT 1 FROM torrents WHERE ${where} LIMIT 1000) AS matches;\n`;
  });
  const output = await psql(['\\timing on\n', ...statements]);
  return [...output.matchAll(/([^]*?)Time: ([\d.]+).*\n(\d+)\nTime: ([\d.]+).*\n/g)].map(
    ([, rows, first, count, second]) => ({
      ms: Number(first) + Number(second),
      answer: { hashes: rows.match(/^[0-9a-f]{40}/gm) ?? [], count: Number(count) },
    }),
  );
}

export default async function ({ full }) {
  const count = full ? 5_000_000 : 100_000;
  const searches = [{}, { files: true }, { match: 'best' }, { sort: 'announces' }];
  const [newest, files, best, announces] = await measureWeir(await weirStore(count, full), searches);
  const other = await measurePostgres(await loadedPostgres(count, full));
  assert.deepEqual(newest.answers, other.answers);

  const beside = other.name;
  const sorts = Object.keys(queries()).map((sort, index) => {
    const [weir, theirs] = [newest, other].map(({ times }) => median(times.slice(5 * index, 5 * index + 5)));
    return { what: `  median ms, ${sort}`, weir, beside, other: theirs };
  });
  const targets = { p50: 3, p95: 1 / 8 };
  const besideNewest = (times) => (share) => ({
    weir: times[share],
    beside: 'newest',
    other: newest[share],
    atMost: 2,
  });
  return [
    ...shares('newest', (share) => ({ weir: newest[share], beside, other: other[share], atMost: targets[share] })),
    ...sorts,
    ...shares('first time asked', (share) => ({ weir: newest.first[share], beside, other: other.first[share] })),
    ...shares('best match', besideNewest(best)),
    ...shares('by announces', besideNewest(announces)),
    ...shares('with --files', (share) => ({ weir: files[share] })),
  ];
}
