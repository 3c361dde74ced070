// A store of the first release is upgraded, killed midway, and upgraded to its end. No torrent may go missing. Each of
// its names has to be read, which takes most of the time; a later release's rows are only moved.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { insertRows } from '../../dist/store/connection/connection.js';
import { migrations } from '../../dist/store/schema/migrations.js';
import { connectStore } from '../../dist/store/open.js';
import { torrents } from '../search/corpus.mjs';
import { megabytes, scratch, sql, startWeir } from '../support.mjs';

const ORIGINALS = 10_000;
/** Half have one file, and the others up to 40. */
const fileCount = (next) => (next() < 0.5 ? 1 : 2 + Math.floor(39 * next() ** 2));

/** Its search rows have no tokens, which take most of the time to store and which the upgrade doesn't read. */
async function releasedStore(count) {
  const data = scratch();
  const connection = await connectStore({ data }, {});
  const run = (statement) => connection.execute({ sql: statement });
  await run('CREATE TABLE _migrations (version UInt32, applied DateTime DEFAULT now()) ENGINE = Log');
  for (const statement of migrations.slice(0, 4).flatMap(({ statements }) => statements)) await run(statement);
  await run('INSERT INTO _migrations (version) SELECT number + 1 FROM numbers(4)');
  await run('CREATE TABLE originals (n UInt32, name String, paths Array(String), sizes Array(UInt64)) ENGINE = Memory');
  const rows = [...torrents(ORIGINALS, fileCount)].map(({ name, files }, n) => {
    return [n, name, files.map(({ path }) => path), files.map(({ size }) => size)];
  });
  await insertRows(connection, 'originals', ['n', 'name', 'paths', 'sizes'], rows);
  const copies = `(SELECT lower(hex(SHA1(toString(number)))) AS infohash, toDateTime64(1.7e9 + number, 6) AS added,
                     toUInt32(number % ${ORIGINALS}) AS n FROM numbers(${count})) AS copies JOIN originals USING n`;
  await run(`INSERT INTO _search (added, infohash, size, category, name_text)
             SELECT added, infohash, arraySum(sizes), 'video', lowerUTF8(name) FROM ${copies}`);
  await run(`INSERT INTO _torrents (infohash, added, name, size, file_count, category, paths, sizes)
             SELECT infohash, added, name, arraySum(sizes), length(paths), 'video', paths, sizes FROM ${copies}`);
  await run('DROP TABLE originals');
  await connection.close();
  return data;
}

async function untilLogged(command, text) {
  let hasEnded = false;
  const ended = command.ended.then(() => (hasEnded = true));
  while (!hasEnded && !command.output.err.includes(text)) await Promise.race([sleep(20), ended]);
  assert.ok(command.output.err.includes(text), `it ended before "${text}"`);
}

export default async function compare({ full }) {
  const count = full ? 5_000_000 : 50_000;
  const data = await releasedStore(count);
  const serve = () => startWeir(['serve', '--port', '0', '--data', data]);
  const kill = (server) => (server.kill('SIGKILL'), server.ended);
  const [began, first] = [performance.now(), serve()];
  await untilLogged(first, '%');
  await kill(first);
  const second = serve();
  await untilLogged(second, 'http://');
  const [seconds, peak] = [(performance.now() - began) / 1000, megabytes(second.pid, 'VmHWM')];
  await kill(second);
  assert.deepEqual(await sql('SELECT count() AS count FROM torrents', '--data', data), [{ count }]);
  // It fails if any torrent has lost its search row.
  const doctor = await startWeir(['doctor', '--data', data]).ended;
  return [
    { what: `torrents upgraded a second, of ${count.toLocaleString('en')}`, weir: count / seconds },
    { what: 'peak MB', weir: peak },
    { what: 'seconds for weir doctor', weir: doctor.seconds },
  ];
}
