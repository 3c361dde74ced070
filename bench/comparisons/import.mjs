// `weir import` of an index dump in CSV and of a magnetico database, and its peak memory beside a tenth of the rows.
// The database is made with the sqlite3 command. PostgreSQL copies a tenth of the CSV rows into a table with a trigram index.
import { deepStrictEqual } from 'node:assert';
import { createReadStream, createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { measureWeir } from '../measure.mjs';
import { torrents } from '../search/corpus.mjs';
import { startPostgres } from '../search/postgres.mjs';
import { scratch, sql, start } from '../support.mjs';

const MEAN_FILES = 15;
const seconds = (time) => Date.parse(time) / 1000;

async function dump(count) {
  const path = join(scratch(), 'dump.csv');
  function* lines() {
    yield 'infohash,name,size_bytes,created_unix,seeders,leechers\n';
    for (const { infohash, name, size, time } of torrents(count, () => 1)) {
      yield `${infohash},"${name}",${size},${seconds(time)},${size % 50},${size % 7}\n`;
    }
  }
  await pipeline(lines, createWriteStream(path));
  return { path, expected: { torrents: count, files: 0 } };
}

async function magnetico(count) {
  const path = join(scratch(), 'database.sqlite3');
  const expected = { torrents: 0, files: 0 };
  function* statements() {
    yield `CREATE TABLE torrents (id INTEGER PRIMARY KEY, info_hash BLOB, name TEXT, total_size INTEGER, discovered_on INTEGER);
      CREATE TABLE files (id INTEGER PRIMARY KEY, torrent_id INTEGER, size INTEGER, path TEXT); BEGIN;\n`;
    for (const torrent of torrents(count, (next) => 1 + Math.floor(next() * (2 * MEAN_FILES - 1)))) {
      const id = ++expected.torrents;
      expected.files += torrent.files.length;
      yield `INSERT INTO torrents VALUES (${id}, x'${torrent.infohash}', '${torrent.name}', ${torrent.size}, ${seconds(torrent.time)});
        INSERT INTO files VALUES ${torrent.files.map(({ path, size }) => `(NULL, ${id}, ${size}, '${path}')`)};\n`;
    }
    yield 'COMMIT;\n';
  }
  const sqlite = start('sqlite3', [path]);
  await Promise.all([pipeline(statements, sqlite.stdin), sqlite.ended]);
  return { path, expected };
}

async function measure({ path, expected }) {
  const data = scratch();
  const usage = await measureWeir(['import', path, '--data', data]);
  const counts = 'SELECT count() AS torrents, ifNull(sum(file_count), 0) AS files FROM torrent_metadata';
  deepStrictEqual(await sql(counts, '--data', data), [expected]);
  return usage;
}

async function copyIntoPostgres({ path, expected }) {
  const { name, psql, stop } = await startPostgres();
  await psql(`CREATE TABLE torrents (infohash text PRIMARY KEY, name text, size bigint, created bigint, seeders int, leechers int);
    CREATE INDEX ON torrents USING gin (name gin_trgm_ops);`);
  async function* script() {
    yield 'COPY torrents FROM STDIN WITH (FORMAT csv, HEADER);\n';
    yield* createReadStream(path);
    yield '\\.\nSELECT count(*) FROM torrents;';
  }
  const began = performance.now();
  deepStrictEqual(Number(await psql(script())), expected.torrents);
  const other = expected.torrents / ((performance.now() - began) / 1000);
  await stop();
  return { beside: name, other };
}

export default async function compare({ full }) {
  const rows = [];
  for (const [name, make, count] of [
    ['CSV rows with seeders', dump, full ? 1_000_000 : 200_000],
    [`magnetico's torrents of ${MEAN_FILES} files`, magnetico, full ? 100_000 : 30_000],
  ]) {
    const tenth = await make(count / 10);
    const small = await measure(tenth);
    const large = await measure(await make(count));
    const what = `${count.toLocaleString('en')} ${name}`;
    rows.push(
      { what: `${what}, a second`, weir: count / large.seconds },
      {
        what: 'a tenth of them, a second',
        weir: count / 10 / small.seconds,
        ...(make === dump && (await copyIntoPostgres(tenth))),
      },
      { what: 'CPU seconds of the main thread', weir: large.mainSeconds, beside: 'of all', other: large.cpuSeconds },
      { what: 'peak MB', weir: large.megabytes, beside: 'a tenth of them', other: small.megabytes },
    );
  }
  return rows;
}
