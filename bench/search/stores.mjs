// The stores that the search benchmarks ask, and how they are timed.
import { chmodSync, cpSync, existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { openStore } from '../../dist/store/open.js';
import { settle as settleTotals } from '../../dist/store/sightings/settle.js';
import { median, percentile, scratch } from '../support.mjs';
import { queries, repeated, torrents } from './corpus.mjs';
import { loadPostgres, startPostgres } from './postgres.mjs';
import { addSightings, loadWeir, multiply, serveWeir, settle } from './weir.mjs';

/** Only these pass through the pipeline, which is slow. Larger stores repeat their names with other hashes. */
const ORIGINALS = { full: 250_000, quick: 10_000 };
const TEXTS = Object.values(queries()).flat();
const WARM_UP = Object.values(queries(1))
  .flat()
  .filter((text) => !TEXTS.includes(text));
const fileCount = (random) => (random() < 0.7 ? 1 : 2 + Math.floor(random() * 6));

export const spread = (times) => ({ p50: median(times), p95: percentile(times, 0.95) });

/** People seldom repeat a query, so each is asked once, of a server that was started afresh and has answered others. */
export async function measure(time, texts = TEXTS) {
  await time(WARM_UP);
  const results = await time(texts);
  const times = results.map(({ ms }) => ms);
  return { times, ...spread(times), results };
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

export async function measureWeir(data, parameters, texts) {
  const server = await serveWeir(data);
  const measured = await measure((some) => server.time(some, parameters), texts);
  await server.stop();
  return measured;
}

/** A benchmark's rows for the median and the 95th percentile. */
export const shares = (name, row) => ['p50', 'p95'].map((share) => ({ what: `${share} ms, ${name}`, ...row(share) }));
