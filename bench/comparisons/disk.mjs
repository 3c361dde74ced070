// Bytes on disk for a torrent of 30 files, with the indexes for searching names and paths.
import assert from 'node:assert/strict';
import { torrents } from '../search/corpus.mjs';
import { loadPostgres, startPostgres } from '../search/postgres.mjs';
import { loadWeir } from '../search/weir.mjs';
import { scratch, sql } from '../support.mjs';

export default async function ({ full }) {
  const count = full ? 100_000 : 10_000;
  const [data, work] = [scratch(), () => torrents(count, () => 30)];
  await loadWeir(data, work());
  const [{ bytes }] = await sql(
    "SELECT sum(bytes_on_disk) AS bytes FROM system.parts WHERE database = 'weir' AND active",
    '--data',
    data,
  );
  const [stored] = await sql('SELECT count() AS files, toString(sum(size)) AS size FROM files', '--data', data);

  const postgres = await startPostgres();
  await loadPostgres(postgres, work(), true);
  const answer = await postgres.psql(
    "SELECT sum(cardinality(paths)), sum(size), pg_total_relation_size('torrents') FROM torrents;",
  );
  await postgres.stop();
  const [files, size, total] = answer.trim().split('|');
  assert.deepEqual(stored, { files: Number(files), size });
  return [
    { what: 'bytes a torrent', weir: bytes / count, atMost: 2000 },
    { what: 'bytes a torrent', weir: bytes / count, beside: postgres.name, other: total / count },
  ];
}
