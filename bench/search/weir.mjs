import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { selectRows } from '../../dist/store/connection.js';
import { countTorrents, findTorrents, torrentRows } from '../../dist/store/search.js';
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

/** What the search page asks: 20 whole rows of `torrents`, and the capped count. */
export async function timeSearch(connection, texts, options) {
  const results = [];
  for (const text of texts) {
    const search = { text, files: false, sort: 'newest', limit: 20, ...options };
    const began = performance.now();
    const hashes = await findTorrents(connection, search);
    const rows = hashes.length > 0 ? await selectRows(connection, torrentRows(hashes, search.sort)) : [];
    const count = await countTorrents(connection, search, 1000);
    results.push({ ms: performance.now() - began, answer: { hashes: rows.map(({ infohash }) => infohash), count } });
  }
  return results;
}
