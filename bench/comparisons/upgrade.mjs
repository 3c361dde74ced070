// A store of the first release is opened, killed in the middle of its upgrade, and opened again. No torrent may go
// missing. The quick size runs to the end; the full one is watched for a minute.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { insertRows, selectRows } from '../../dist/store/connection/connection.js';
import { migrations } from '../../dist/store/schema/migrations.js';
import { connectStore } from '../../dist/store/open.js';
import { torrents } from '../search/corpus.mjs';
import { cpuSeconds, megabytes, scratch, startWeir } from '../support.mjs';

const ORIGINALS = 10_000;
const WATCH_MS = 60_000;
const DONE = 'have been read';
/** Half have one file, and the others up to 40. */
const fileCount = (next) => (next() < 0.5 ? 1 : 2 + Math.floor(39 * next() ** 2));

/** Its search rows have no tokens, which take most of the time to store and which the upgrade doesn't read. */
async function releasedStore(count) {
  const data = scratch();
  const connection = await connectStore({ data }, {});
  const run = (sql) => connection.execute({ sql });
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

async function untilLogged(server, text, patienceMs = Infinity) {
  const ended = server.ended.then(() => assert.fail(`it ended before "${text}"`));
  ended.catch(() => undefined);
  for (const end = performance.now() + patienceMs; !server.output.err.includes(text) && performance.now() < end;) {
    await Promise.race([sleep(20), ended]);
  }
}

async function countOf(data, sql) {
  const connection = await connectStore({ data }, {});
  const [row] = await selectRows(connection, { sql }).finally(() => connection.close());
  return Object.values(row)[0];
}

export default async function compare({ full }) {
  const count = full ? 5_000_000 : 30_000;
  const data = await releasedStore(count);
  const serve = () => startWeir(['serve', '--port', '0', '--data', data]);
  const kill = (server) => (server.kill('SIGKILL'), server.ended);
  const [began, first] = [performance.now(), serve()];
  await untilLogged(first, 'http://');
  const secondsToOpen = (performance.now() - began) / 1000;
  await untilLogged(first, '%');
  await kill(first);

  const second = serve();
  await untilLogged(second, '%');
  const progress = async () => ({
    torrents: await countOf(data, 'SELECT uniqExactIf(infohash, revision > 0) FROM _torrents'),
    seconds: performance.now() / 1000,
    cpu: cpuSeconds(second.pid),
  });
  const before = await progress();
  await untilLogged(second, DONE, full ? WATCH_MS : Infinity);
  const [after, peak] = [await progress(), megabytes(second.pid, 'VmHWM')];
  await kill(second);
  assert.ok(full ? after.torrents > before.torrents : after.torrents === count);
  assert.equal(await countOf(data, 'SELECT count() FROM torrent_metadata'), count);
  // It fails if any torrent has lost its search row.
  const doctor = await startWeir(['doctor', '--data', data]).ended;
  const rate = (unit) => (after.torrents - before.torrents) / (after[unit] - before[unit]);
  return [
    { what: `seconds until a released store of ${count.toLocaleString('en')} torrents is served`, weir: secondsToOpen },
    { what: 'torrents upgraded a second, in the background', weir: rate('seconds') },
    { what: 'torrents upgraded a CPU second', weir: rate('cpu') },
    { what: 'peak MB', weir: peak },
    { what: 'seconds for weir doctor', weir: doctor.seconds },
  ];
}
