// The stores that the search benchmarks ask, and how they are timed.
import { chmodSync, cpSync, existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { openStore } from '../../dist/store/open.js';
import { settle as settleTotals } from '../../dist/store/sightings/settle.js';
import { median, percentile, scratch } from '../support.mjs';
import { queries, repeated, torrents } from './corpus.mjs';
import { loadPostgres, startPostgres } from './postgres.mjs';
import { addSightings, loadWeir, multiply, serveWeir, settle } from './weir.mjs';

const ROUNDS = 3;
/** Only these pass through the pipeline, which is slow. Larger stores repeat their names with other hashes. */
const ORIGINALS = { full: 250_000, quick: 10_000 };
const TEXTS = Object.values(queries()).flat();
const fileCount = (random) => (random() < 0.7 ? 1 : 2 + Math.floor(random() * 6));

/** Each query's median time after a warm-up, its time in the warm-up, which no query cache helps, and its answer. */
export async function measure(time) {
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

/** Gives the folder of a store of `count` torrents and four times as many sightings. */
export async function weirStore(count, full) {
  const originals = ORIGINALS[full ? 'full' : 'quick'];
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
  await settleTotals(connection, 0);
  await settle(connection);
  await connection.close();
  markLoaded();
  return data;
}

export async function loadedPostgres(count, full) {
  const originals = ORIGINALS[full ? 'full' : 'quick'];
  const { folder, isLoaded, markLoaded } = storeFolder(`postgres-${count}`);
  const postgres = await startPostgres(folder);
  if (!isLoaded) await loadPostgres(postgres, repeated(torrents(originals, fileCount), count / originals), false);
  markLoaded();
  return postgres;
}

export async function measureWeir(data, searches) {
  const server = await serveWeir(data);
  const results = [];
  for (const parameters of searches) {
    results.push(await measure((texts) => server.time(texts, parameters)));
  }
  await server.stop();
  return results;
}

/** A benchmark's rows for the median and the 95th percentile. */
export const shares = (name, row) => ['p50', 'p95'].map((share) => ({ what: `${share} ms, ${name}`, ...row(share) }));
