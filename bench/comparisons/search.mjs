// The first 20 matches and a count capped at 1,000, beside PostgreSQL with a trigram index.
import assert from 'node:assert/strict';
import { queries, typingErrors } from '../search/corpus.mjs';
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
  const data = await weirStore(count, full);
  const exact = await measureWeir(data, { match: 'exact' });
  const best = await measureWeir(data, {});
  const announces = await measureWeir(data, { sort: 'announces' });
  const files = await measureWeir(data, { files: true });
  const mistyped = await measureWeir(data, {}, typingErrors());
  const other = await measurePostgres(await loadedPostgres(count, full));
  assert.deepEqual(...[exact, other].map(({ results }) => results.map(({ answer }) => answer)));

  const besidePostgres = (name, weir) => [
    ...shares(name, (share) => ({
      ...{ weir: weir[share], beside: other.name, other: other[share] },
      atMost: { p50: 2, p95: 1 / 10 }[share],
    })),
    ...Object.keys(queries()).map((sort, index) => {
      const [ours, theirs] = [weir, other].map(({ times }) => median(times.slice(5 * index, 5 * index + 5)));
      return { what: `  median ms, ${sort}`, weir: ours, beside: other.name, other: theirs };
    }),
  ];
  return [
    ...besidePostgres('exact and newest', exact),
    ...besidePostgres('best match', best),
    ...shares('by announces', (share) => ({ weir: announces[share] })),
    ...shares('with --files', (share) => ({ weir: files[share] })),
    ...shares('with a typing error', (share) => ({ weir: mistyped[share] })),
    {
      what: `  suggestions for ${mistyped.times.length} of them`,
      weir: mistyped.results.filter(({ suggestion }) => suggestion).length,
    },
  ];
}
