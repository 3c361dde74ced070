import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { selectRows } from '../../dist/store/connection/connection.js';
import { START } from './corpus.mjs';
import { set, startWeir } from '../support.mjs';

/** Stores events through the shipped `jsonl` pipeline. Gives the seconds that it took. */
export async function loadWeir(data, events) {
  function* chunks() {
    let lines = '';
    for (const event of events) {
      lines += `${JSON.stringify(event)}\n`;
      if (lines.length < 1 << 18) continue;
      yield lines;
      lines = '';
    }
    yield lines;
  }
  const run = startWeir(['run', 'jsonl', ...set({ paths: '-' }), '--data', data]);
  const [{ seconds }] = await Promise.all([
    run.ended,
    pipeline(Readable.from(chunks()), run.stdin).catch(() => run.ended),
  ]);
  return seconds;
}

/** Copies the first `originals` torrents, with new hashes and later times, until there are `count`. */
export async function multiply(connection, originals, count) {
  const number = `toUnixTimestamp(added) - ${START / 1000}`;
  for (let first = originals; first < count; first += originals) {
    for (const table of ['_search', '_files', '_torrents']) {
      const columns = await selectRows(connection, {
        sql: `SELECT name FROM system.columns WHERE database = currentDatabase() AND table = '${table}'
              AND default_kind = '' AND name NOT IN ('infohash', 'added')`,
      });
      const same = columns.map(({ name }) => name).join();
      const isOriginal = `added < toDateTime64(${START / 1000 + originals}, 6, 'UTC')`;
      const [dated, rows] =
        table === '_files'
          ? [false, `_files JOIN (SELECT infohash, added FROM _torrents WHERE ${isOriginal}) AS dates USING infohash`]
          : [true, `${table} WHERE ${isOriginal}`];
      await connection.execute({
        sql: `INSERT INTO ${table} (infohash, ${dated ? 'added,' : ''} ${same})
          SELECT lower(hex(SHA1(toString(${number} + ${first})))), ${dated ? `added + ${first},` : ''} ${same}
          FROM ${rows} SETTINGS min_insert_block_size_bytes = 2e9`,
      });
    }
  }
}

/** Made in SQL, since loading isn't what is measured. Half are announces, mostly of a few torrents; half are strays. */
export function addSightings(connection, torrents, count) {
  return connection.execute({
    sql: `INSERT INTO _sightings (kind, infohash, time, id, client, peer)
      WITH (cityHash64(number) % 1000003) / 1000003 AS draw,
        if(number % 2, cityHash64(toUInt64(pow(${torrents}, draw))) % ${torrents}, ${torrents} + number) AS torrent
      SELECT if(number % 2, 'announce', 'get_peers'), lower(hex(SHA1(toString(torrent)))),
        toDateTime64('2026-03-01', 6, 'UTC') + number * 30 * 86400 / ${count}, number, 'LT', lower(hex(cityHash64(number % 100000)))
      FROM numbers(${count})`,
  });
}

/** Waits for the merges that a bulk load sets off, as PostgreSQL is given its VACUUM. */
export async function settle(connection) {
  for (let quiet = 0; quiet < 3; await sleep(1000)) {
    quiet = (await selectRows(connection, { sql: 'SELECT 1 FROM system.merges' })).length > 0 ? 0 : quiet + 1;
  }
}

/** Starts `weir serve`. Its `time` asks the API, which gives 20 whole rows of `torrents` and the capped count. */
export async function serveWeir(data) {
  const server = startWeir(['serve', '--port', '0', '--data', data]);
  while (!server.output.err.includes('http://')) await Promise.race([sleep(100), server.ended]);
  const [url] = /http:\S+/.exec(server.output.err);
  async function time(texts, parameters) {
    const results = [];
    for (const q of texts) {
      const began = performance.now();
      const response = await fetch(`${url}api/v1/search?${new URLSearchParams({ q, limit: 20, ...parameters })}`);
      const { torrents, total, suggestion, error } = await response.json();
      if (error) throw new Error(`${q}: ${error}`);
      results.push({
        ms: performance.now() - began,
        answer: { hashes: torrents.map(({ infohash }) => infohash), count: total },
        suggestion,
      });
    }
    return results;
  }
  return { url, time, stop: () => (server.kill('SIGINT'), server.ended) };
}
