// A store of format 1 is opened, killed in the middle of its upgrade, and opened again. No torrent may go missing.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { migrations } from '../../dist/store/migrations.js';
import { connectStore } from '../../dist/store/open.js';
import { scratch, sql, startWeir } from '../support.mjs';

/** The upgrade is watched for this long, and its rate taken from what it did meanwhile. */
const WATCH_SECONDS = 20;

async function releasedStore(count) {
  const data = scratch();
  const connection = await connectStore({ data }, {});
  const run = (sql) => connection.execute({ sql });
  await run('CREATE TABLE _migrations (version UInt32, applied DateTime DEFAULT now()) ENGINE = Log');
  for (const statement of migrations.slice(0, 4).flatMap(({ statements }) => statements)) await run(statement);
  await run('INSERT INTO _migrations (version) SELECT number + 1 FROM numbers(4)');
  const torrents = `(SELECT lower(hex(SHA1(toString(number)))) AS infohash, toDateTime64(1.7e9 + number, 6) AS added,
                       concat('harbour ', toString(number), ' 720p') AS name FROM numbers(${count}))`;
  await run(`INSERT INTO _search (added, infohash, size, category, name_text, name_tokens, all_text, all_tokens)
             SELECT added, infohash, 1, 'video', name, ngrams(name, 3), name, ngrams(name, 3) FROM ${torrents}`);
  await run(`INSERT INTO _torrents (infohash, added, name, size, file_count, category, paths, sizes)
             SELECT infohash, added, name, 1, 1, 'video', [concat(name, '.mkv')], [1] FROM ${torrents}`);
  await connection.close();
  return data;
}

async function serveUntil(data, text) {
  const server = startWeir(['serve', '--port', '0', '--data', data]);
  while (!server.output.err.includes(text)) await Promise.race([sleep(20), server.ended.then(() => assert.fail(text))]);
  return server;
}

export default async function compare({ full }) {
  const count = full ? 5_000_000 : 200_000;
  const data = await releasedStore(count);
  const select = async (query) => Object.values((await sql(query, '--data', data))[0])[0];
  const began = performance.now();
  const first = await serveUntil(data, 'http://');
  const secondsToOpen = (performance.now() - began) / 1000;
  while (!first.output.err.includes('%')) await sleep(20);
  first.kill('SIGKILL');
  await first.ended;

  const second = await serveUntil(data, '%');
  const upgraded = async () => [await select('SELECT countIf(revision > 0) FROM _torrents'), performance.now()];
  const [before, from] = await upgraded();
  await sleep(WATCH_SECONDS * 1000);
  const [after, to] = await upgraded();
  second.kill('SIGKILL');
  await second.ended;
  assert.ok(after > before);
  assert.equal(await select('SELECT count() FROM torrent_metadata'), count);
  // It fails if any torrent has lost its search row.
  await startWeir(['doctor', '--data', data]).ended;
  const size = `${count.toLocaleString('en')} torrents`;
  return [
    { what: `seconds until a released store of ${size} is served`, weir: secondsToOpen },
    { what: 'torrents upgraded a second, in the background', weir: ((after - before) * 1000) / (to - from) },
  ];
}
