import { spawnSync } from 'node:child_process';
import { chmodSync, chownSync, existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { MAX_DEAD_LETTER_BYTES } from '../../engine/dead-letters.js';
import { hashOf, sighting, torrent } from '../support/events.js';
import { describeWith } from '../support/needs.js';
import { scratch } from '../support/scratch.js';
import { linesOf, pipelineOf, range } from '../support/servers.js';
import { testStore } from '../support/stored.js';
import { fileWith, parseLines, root, sql, start, weir } from '../support/weir.js';

const held = await testStore();
await held.add([torrent(1)]);

/** A run that reads standard input, prints each event at once, and stores it only when it ends. */
function lateWriter(data, options) {
  const sinks = [{ clickhouse: { batch_time: '1h' } }, { jsonl: { batch_time: '10ms' } }];
  const pipeline = pipelineOf({ all: { source: { jsonl: { paths: ['-'], types: ['sighting'] } }, sinks } });
  const run = start(['run', pipeline, '--data', data], options);
  const printed = () => run.output.out.split('\n').length - 1;
  const send = async (text, count = printed() + 1) => {
    run.stdin.write(text);
    await expect.poll(printed).toBe(count);
  };
  return Object.assign(run, { send });
}
const sightingsOf = (n) => sql(held.data, `SELECT count() AS n FROM sightings WHERE infohash = '${hashOf(n)}'`);

it('SIGHUP ends a run after its last write', async () => {
  const run = lateWriter(held.data);
  await run.send(linesOf([sighting(10)]));
  expect(await run.stop('SIGHUP')).toMatchObject({ code: 0 });
  expect(await sightingsOf(10)).toEqual([{ n: 1 }]);
});

it('a run outlives its standard error, and still makes its last write', async () => {
  const run = lateWriter(held.data);
  run.stderr.destroy();
  // The bad line is warned of, to a reader who has gone.
  await run.send(`not JSON\n${linesOf([sighting(11)])}`);
  await run.send(`not JSON\n${linesOf([sighting(11, { id: 12 })])}`);
  expect(await run.stop('SIGTERM')).toMatchObject({ code: 0 });
  expect(await sightingsOf(11)).toEqual([{ n: 2 }]);
});

it('times follow a clock that was set a year ahead and back', async () => {
  const shift = fileWith('shift', '0');
  const clock = `const now = Date.now; Date.now = () => now() + Number(require('fs').readFileSync('${shift}', 'utf8'))`;
  const source = { jsonl: { paths: ['-'], types: ['torrent'] } };
  const pipeline = pipelineOf({ all: { source, sinks: [{ jsonl: { batch_time: '10ms' } }] } });
  const env = { NODE_OPTIONS: `--require ${fileWith('clock.cjs', clock)}` };
  const run = start(['run', pipeline, '--data', scratch()], { env });
  const YEAR_MS = 365 * 86_400_000;
  for (const [n, ms] of [0, YEAR_MS, 0].entries()) {
    writeFileSync(shift, String(ms));
    run.stdin.write(`${JSON.stringify({ hash: hashOf(n), name: 'a', files: [{ path: 'a', size: 1 }] })}\n`);
    await expect.poll(() => parseLines(run.output.out)).toHaveLength(n + 1);
  }
  const yearsAhead = ({ time }) => Math.abs(Math.round((Date.parse(time) - Date.now()) / YEAR_MS));
  expect(parseLines(run.output.out).map(yearsAhead)).toEqual([0, 1, 0]);
});

it('retention drops no day under a clock that has leapt a year', async () => {
  await held.add([sighting(20)]);
  const clock = fileWith('clock.cjs', 'const now = Date.now; Date.now = () => now() + 365 * 86400000');
  const source = { jsonl: { paths: [fileWith('in.jsonl', '')], types: ['sighting'] } };
  const pipeline = pipelineOf({ all: { source, sinks: [{ clickhouse: { retention: '30d' } }] } });
  const run = start(['run', pipeline, '--data', held.data], { env: { NODE_OPTIONS: `--require ${clock}` } });
  expect(await run.ended).toMatchObject({ code: 0, err: expect.stringContaining('retention waits a day') });
  expect(await sightingsOf(20)).toEqual([{ n: 1 }]);
});

it('a command says which suspended process it waits for, and goes on when that does', async () => {
  const data = scratch();
  const holder = lateWriter(data);
  await holder.send(linesOf([sighting(1)]));
  holder.kill('SIGSTOP');
  const query = start(['sql', 'SELECT 7', '--format', 'jsonl', '--data', data]);
  await expect.poll(() => query.output.err).toContain(`kill -CONT ${holder.pid}`);
  holder.kill('SIGCONT');
  expect(await query.ended).toMatchObject({ code: 0, out: '{"7":7}\n' });
});

it("paths in SQL start at the command's folder, whichever process holds the store", async () => {
  const cwd = scratch();
  writeFileSync(join(cwd, 'in.csv'), '4\n5\n');
  const query = "SELECT sum(n) FROM file('in.csv', CSV, 'n UInt8') INTO OUTFILE 'out.csv' FORMAT CSV";
  expect(await start(['sql', query, '--data', held.data], { cwd }).ended).toMatchObject({ code: 0 });
  expect(readFileSync(join(cwd, 'out.csv'), 'utf8')).toBe('9\n');
});

it.each([[['search', 'torrent']], [['sql', 'SELECT count() FROM torrents']], [['doctor']]])(
  'with a mistyped --data, %j says that there is no store, and makes none',
  async (args) => {
    const data = join(scratch(), 'wier-data');
    expect(await weir(...args, '--data', data)).toMatchObject({
      code: 1,
      out: '',
      err: expect.stringContaining('there is no store in'),
    });
    expect(existsSync(data)).toBe(false);
  },
);

it('an empty peer-key is replaced, with a warning', async () => {
  writeFileSync(join(held.data, 'peer-key'), '');
  const replay = await weir('replay', join(root, 'sample/base.pcap.gz'), '--data', held.data);
  expect(replay).toMatchObject({ code: 0, err: expect.stringContaining('peer-key was empty, and now has a new key') });
  expect(statSync(join(held.data, 'peer-key')).size).toBe(32);
});

it('a restore that was killed is told, and can be done again', async () => {
  const [backup, data] = [join(scratch(), 'backup'), scratch()];
  expect(await weir('backup', backup, '--data', held.data)).toMatchObject({ code: 0 });
  const first = start(['restore', backup, '--data', data]);
  await expect.poll(() => existsSync(join(data, 'store')), { interval: 2 }).toBe(true);
  await first.stop('SIGKILL');
  const search = await weir('search', 'torrent', '--data', data);
  expect(search).toMatchObject({ code: 1, err: expect.stringContaining('holds only part of a backup') });
  expect(await weir('restore', backup, '--data', data)).toMatchObject({ code: 0 });
  expect(await sql(data, "SELECT count() AS n FROM torrents WHERE name = 'torrent 1'")).toEqual([{ n: 1 }]);
});

it('a full dead-letter file fails the run, and what it had no space for is not committed', async () => {
  const data = scratch();
  const letters = join(data, 'dead-letters', 'refusing.jsonl');
  mkdirSync(join(data, 'dead-letters'));
  writeFileSync(letters, '');
  truncateSync(letters, MAX_DEAD_LETTER_BYTES);
  const program = `
    import { defineSink, defineSource, RejectedError, runPipeline } from '${join(root, 'dist/index.js')}';
    const deliver = (_, outlet) => outlet.deliver([${JSON.stringify(sighting(1))}], () => console.log('committed'));
    const write = () => Promise.reject(new RejectedError('no'));
    const source = defineSource({ name: 'one', options: {}, run: deliver });
    const sink = defineSink({ name: 'refuse', options: {}, open: () => ({ write }) });
    await runPipeline(source().pipe(sink()), { name: 'refusing', data: '${data}' });`;
  const library = spawnSync(process.execPath, [fileWith('program.mjs', program)], { encoding: 'utf8' });
  expect(library).toMatchObject({ status: 1, stdout: '', stderr: expect.stringContaining('are full') });

  const source = { jsonl: { paths: [fileWith('in.jsonl', range(3).join('\n'))] } };
  const pipeline = pipelineOf({ all: { source, sinks: ['jsonl'] } });
  const command = await weir('run', pipeline, '--name', 'refusing', '--data', data);
  expect(command).toMatchObject({ code: 1, err: expect.stringContaining(`the dead letters in ${letters} are full`) });
});

describeWith(process.getuid?.() === 0, 'root, to act as another user')("another user's store", () => {
  const OWNER = 54321;

  it('is left alone by root, who is told how to run the command', async () => {
    const data = scratch();
    mkdirSync(join(data, 'store'));
    for (const path of [data, join(data, 'store')]) chownSync(path, OWNER, OWNER);
    const result = await weir('search', 'torrent', '--data', data);
    expect(result).toMatchObject({ code: 1, err: expect.stringContaining(`sudo -u '#${OWNER}'`) });
    expect(readdirSync(data, { recursive: true })).toEqual(['store']);
  });

  it('that root has written to tells its owner how to take it back', async () => {
    const data = scratch();
    mkdirSync(join(data, 'store', 'tmp'), { recursive: true });
    for (const path of [data, join(data, 'store')]) chownSync(path, OWNER, OWNER);
    chmodSync(join(data, 'store', 'tmp'), 0o700);
    // The clone may lie where only root can read, so the user changes once the command has loaded.
    const program = `
      const { openStore } = await import('${join(root, 'dist/store/open.js')}');
      process.setuid(${OWNER});
      await openStore({ data: '${data}' }).catch(({ message }) => console.log(message));`;
    const { stdout } = spawnSync(process.execPath, [fileWith('program.mjs', program)], { encoding: 'utf8' });
    expect(stdout).toContain(`take the folder back: sudo chown -R ${OWNER} ${data}`);
  });
});
