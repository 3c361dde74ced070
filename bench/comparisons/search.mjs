// The newest 20 matches and a count capped at 1,000, beside PostgreSQL with a trigram index.
import assert from 'node:assert/strict';
import { chmodSync, cpSync, existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { openStore } from '../../dist/store/open.js';
import { recount } from '../../dist/store/totals.js';
import { queries, repeated, torrents } from '../search/corpus.mjs';
import { loadPostgres, startPostgres } from '../search/postgres.mjs';
import { addSightings, loadWeir, multiply, serveWeir, settle } from '../search/weir.mjs';
import { median, percentile, scratch } from '../support.mjs';

const ROUNDS = 3;
const TEXTS = Object.values(queries()).flat();
const fileCount = (random) => (random() < 0.7 ? 1 : 2 + Math.floor(random() * 6));

/** Each query's median time after a warm-up, its time in the warm-up, which no query cache helps, and its answer. */
async function measure(time) {
  const rounds = [];
  for (let round = 0; round <= ROUNDS; round++) rounds.push(await time(TEXTS));
  const times = TEXTS.map((_, index) => median(rounds.slice(1).map((results) => results[index].ms)));
  const spread = (values) => ({ p50: median(values), p95: percentile(values, 0.95) });
  const first = spread(rounds[0].map(({ ms }) => ms));
  return { times, ...spread(times), first, answers: rounds[0].map(({ answer }) => answer) };
}

/** Loading takes most of the time. With WEIR_BENCH_KEEP set to a folder, it is done there once for many runs. */
function storeFolder(name) {
  const folder = join(process.env.WEIR_BENCH_KEEP ?? scratch(), name);
  mkdirSync(folder, { recursive: true });
  // PostgreSQL may run as another user.
  chmodSync(dirname(folder), 0o755);
  const mark = join(folder, 'loaded');
  return { folder, isLoaded: existsSync(mark), markLoaded: () => writeFileSync(mark, '') };
}

/** Gives the folder of a store of `count` torrents, of which `originals` came through the pipeline. */
export async function weirStore(originals, count) {
  const base = storeFolder(`weir-originals-${originals}`);
  const { folder: data, isLoaded, markLoaded } = storeFolder(`weir-${count}`);
  if (isLoaded) return data;
  if (!base.isLoaded) await loadWeir(base.folder, torrents(originals, fileCount)).then(base.markLoaded);
  rmSync(data, { recursive: true });
  cpSync(base.folder, data, { recursive: true, verbatimSymlinks: true });
  rmSync(join(data, 'loaded'));
  const connection = await openStore({ data });
  await multiply(connection, originals, count);
  await addSightings(connection, count, 4 * count);
  await recount(connection);
  await settle(connection);
  await connection.close();
  markLoaded();
  return data;
}

export async function loadedPostgres(originals, count) {
  const { folder, isLoaded, markLoaded } = storeFolder(`postgres-${count}`);
  const postgres = await startPostgres(folder);
  if (!isLoaded) await loadPostgres(postgres, repeated(torrents(originals, fileCount), count / originals), false);
  markLoaded();
  return postgres;
}

async function measureWeir(data, searches) {
  const server = await serveWeir(data);
  const results = [];
  for (const parameters of searches) results.push(await measure((texts) => server.time(texts, parameters)));
  await server.stop();
  return results;
}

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
  const [small] = await measureWeir(count / 10, [{}]);
  const [newest, announces, files] = await measureWeir(count, [{}, { sort: 'announces' }, { files: true }]);
  const other = await measurePostgres(count);
  assert.deepEqual(newest.answers, other.answers);

  const beside = other.name;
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
    ...shares('first time asked', (share) => ({ weir: newest.first[share], beside, other: other.first[share] })),
    ...shares('by announces', (share) => ({ weir: announces[share] })),
    ...shares('with --files', (share) => ({ weir: files[share] })),
    ...shares('growth', (share) => ({ weir: newest[share], beside: 'a tenth of the store', other: small[share] })),
  ];
}
