// The newest 20 matches and a count capped at 1,000, beside PostgreSQL with a trigram index.
import assert from 'node:assert/strict';
import { openStore } from '../../dist/store/open.js';
import { queries, torrents } from '../search/corpus.mjs';
import { loadPostgres, startPostgres } from '../search/postgres.mjs';
import { addSightings, loadWeir, settle, timeSearch } from '../search/weir.mjs';
import { median, percentile, scratch, startWeir, set } from '../support.mjs';

const ROUNDS = 3;
const TEXTS = Object.values(queries()).flat();
const fileCount = (random) => (random() < 0.7 ? 1 : 2 + Math.floor(random() * 6));

/** Each query's median time after a warm-up, and its answer. */
async function measure(time) {
  const rounds = [];
  for (let round = 0; round <= ROUNDS; round++) rounds.push(await time(TEXTS));
  const times = TEXTS.map((_, index) => median(rounds.slice(1).map((results) => results[index].ms)));
  return { times, p50: median(times), p95: percentile(times, 0.95), answers: rounds[0].map(({ answer }) => answer) };
}

async function measureWeir(count, searches) {
  const data = scratch();
  await loadWeir(data, torrents(count, fileCount));
  const connection = await openStore({ data });
  await addSightings(connection, count, 4 * count);
  // Any run brings the totals up to date.
  await startWeir(['run', 'jsonl', ...set({ paths: '/dev/null' }), '--data', data]).ended;
  await settle(connection);
  const results = [];
  for (const search of searches) results.push(await measure((texts) => timeSearch(connection, texts, search)));
  await connection.close();
  return results;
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
  const [small] = await measureWeir(count / 10, [{}]);
  const [newest, announces, files] = await measureWeir(count, [{}, { sort: 'announces' }, { files: true }]);
  const postgres = await startPostgres();
  await loadPostgres(postgres, torrents(count, fileCount), false);
  const other = await measure((texts) => timePostgres(postgres, texts));
  await postgres.stop();
  assert.deepEqual(newest.answers, other.answers);

  const beside = postgres.name;
  const sorts = Object.keys(queries()).map((sort, index) => {
    const [weir, theirs] = [newest, other].map(({ times }) => median(times.slice(5 * index, 5 * index + 5)));
    return { what: `  median ms, ${sort}`, weir, beside, other: theirs };
  });
  const shares = (name, rows) => ['p50', 'p95'].map((share) => ({ what: `${share} ms, ${name}`, ...rows(share) }));
  return [
    ...shares('newest', (share) => ({
      weir: newest[share],
      beside,
      other: other[share],
      atMost: share === 'p50' ? 2 : 1 / 7,
    })),
    ...sorts,
    ...shares('by announces', (share) => ({ weir: announces[share] })),
    ...shares('with --files', (share) => ({ weir: files[share] })),
    ...shares('growth', (share) => ({ weir: newest[share], beside: 'a tenth of the store', other: small[share] })),
  ];
}
