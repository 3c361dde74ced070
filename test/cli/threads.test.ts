import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { generateCapture } from '../../bench/replay/capture.mjs';
import { hashOf } from '../support/events.js';
import { scratch } from '../support/scratch.js';
import { describeWithServers, sharedKafka } from '../support/servers.js';
import { fileWith, parseLines, root, sql, start } from '../support/weir.js';

const PRELOAD = join(root, 'test/support/threads.mjs');
const LINES = 40_000;

async function withThreads(threads, args, env = {}) {
  const cwd = scratch();
  const options = { cwd, prefix: [process.execPath, '--import', PRELOAD], env: { WEIR_THREADS: threads, ...env } };
  const { code, err } = await start(args, options).ended;
  return { code, err, cwd, jobs: Number(/workers did (\d+) jobs/.exec(err)?.[1]) };
}

const logLine = (id) =>
  `{"time":${1_700_000_000 + id},"id":${id},"status":${id % 5 ? 200 : 404},"big":900719925474099${id % 10}1,"who":"Zoë ${'x'.repeat(60)}"}`;
const logOf = (change = (line) => line) => Array.from({ length: LINES }, (_, id) => change(logLine(id), id)).join('\n');
const OPERATORS = [
  { filter: { where: 'status < 400' } },
  { map: { set: { half: 'id / 2' } } },
  { select: { fields: ['id', 'half', 'big', 'who'] } },
];
const expectedLine = (id) =>
  `{"id":${id},"half":${id / 2},"big":900719925474099${id % 10}1,"who":"Zoë ${'x'.repeat(60)}"}\n`;
const expectedLog = (without = []) =>
  Array.from({ length: LINES }, (_, id) => (id % 5 && !without.includes(id) ? expectedLine(id) : '')).join('');

function pipeline(
  input,
  { source = { jsonl: { paths: [input], types: ['row'] } }, operators = OPERATORS, path = 'out' } = {},
) {
  const streams = { logs: { source, operators, sinks: [{ jsonl: { path } }] } };
  return ['run', fileWith('logs.yaml', JSON.stringify({ streams }))];
}
const output = ({ cwd }, name = 'out') => readFileSync(join(cwd, name));

describe('a pure stream from a file to a file', () => {
  it.each(['1', '3'])('gives the same bytes and counts with %s threads', async (threads) => {
    const run = await withThreads(threads, pipeline(fileWith('log', logOf())));
    expect(output(run).toString() === expectedLog()).toBe(true);
    expect(run.code).toBe(0);
    expect(run.err).toMatch(/logs\/filter +40,000 +32,000 +8,000 +0\n +dropped: filtered 8,000/);
    expect(run.err).toMatch(/logs\/jsonl-2 +32,000 +32,000 +0 +0/);
    expect(run.jobs > 0).toBe(threads !== '1');
  });

  it('loses nothing with a worker that dies', async () => {
    const input = fileWith(
      'log',
      logOf((line, id) => (id % 4000 === 3999 ? line.replace('{', '{"fatal":1,') : line)),
    );
    const run = await withThreads('2', pipeline(input), { DIE_AT: 'fatal' });
    expect(run.code).toBe(0);
    expect(output(run).toString() === expectedLog()).toBe(true);
  });

  it('sets bad lines aside by their numbers, and keeps the order of the rest', async () => {
    const spoilt = { 20_001: '{"id":', 30_002: logLine(30_002).replace('"id":30002', '"id":"x"') };
    const input = fileWith('log', gzipSync(logOf((line, id) => spoilt[id] ?? line)));
    const run = await withThreads('2', pipeline(input, { path: 'out.gz' }));
    expect(run).toMatchObject({ code: 1, err: expect.stringMatching(/log:20002: /) });
    expect(gunzipSync(output(run, 'out.gz')).toString() === expectedLog([20_001, 30_002])).toBe(true);
    const letters = parseLines(output(run, 'weir-data/dead-letters/logs.jsonl').toString());
    expect(letters.map(({ stage }) => stage)).toEqual(['logs/jsonl', 'logs/map']);
  });

  it('writes all that was read before a file breaks off', async () => {
    const whole = gzipSync(`${logOf()}\n`);
    const run = await withThreads('2', pipeline(fileWith('log', whole.subarray(0, -4))));
    expect(run.code).toBe(1);
    expect(output(run).toString() === expectedLog()).toBe(true);
  });

  it('gives lines of text times that rise', async () => {
    const source = { lines: { paths: [fileWith('log', logOf())] } };
    const run = await withThreads('2', pipeline('', { source, operators: [{ select: { fields: ['time', 'line'] } }] }));
    const rows = parseLines(output(run).toString());
    expect(rows).toHaveLength(LINES);
    expect(rows.findIndex(({ time, line }, id) => line !== logLine(id) || time <= rows[id - 1]?.time)).toBe(-1);
  });
});

describeWithServers('a pure stream from a topic to a file', () => {
  it('keeps the order, sets a bad message aside, and commits what it wrote', async () => {
    const kafka = await sharedKafka();
    kafka.kcat(
      ['-P', '-t', 'threads', '-p', '0'],
      logOf((line, id) => (id === 20_001 ? '{' : line)),
    );
    const options = { brokers: [kafka.address], topic: 'threads', group: 'threads', types: ['row'], stop_at_end: true };
    const command = pipeline('', { source: { kafka: options } });
    const run = await withThreads('2', command);
    expect(run).toMatchObject({ code: 1, err: expect.stringContaining('offset 20001: ') });
    expect(output(run).toString() === expectedLog([20_001])).toBe(true);
    expect(run.jobs).toBeGreaterThan(0);
    expect(output(await withThreads('1', command))).toHaveLength(0);
  });
});

it('imports the same rows with any number of threads', async () => {
  const names = ['Heron.S01E0%.1080p.x264.mkv', '紅樓夢 第%集', 'Война и мир (196%) DVDRip'];
  const rows = Array.from(
    { length: 3000 },
    (_, n) => `${hashOf(n)},${names[n % 3].replace('%', String(n % 9))},${n + 1},1700000000\n`,
  );
  const dump = fileWith('dump.csv', `infohash,name,size,added\n${rows.join('')}`);
  const stored = async (threads) => {
    const { code, cwd, jobs } = await withThreads(threads, ['import', dump]);
    expect([code, jobs > 0]).toEqual([0, threads !== '1']);
    const query = `SELECT count() AS torrents, countIf(content = 'tv') AS shows, sum(cityHash64(toString(tuple(*)))) AS checksum
      FROM torrents`;
    return sql(join(cwd, 'weir-data'), query);
  };
  const [one, three] = await Promise.all([stored('1'), stored('3')]);
  expect(three).toEqual(one);
  expect(one[0].torrents).toBe(3000);
  expect(one[0].shows).toBeGreaterThanOrEqual(1000);
});

it('replays the same events with any number of threads, up to the damage in a file', async () => {
  const { chunks, expected } = generateCapture(15_000);
  const damaged = Buffer.concat([...chunks, Buffer.alloc(16, 0x7f)]);
  const source = {
    capture: {
      paths: [fileWith('dht.pcap', damaged)],
      peer_key: 'sixteen letters!',
      torrents: true,
      traffic: true,
      messages: true,
    },
  };
  const [one, three] = await Promise.all(
    ['1', '3'].map((threads) => withThreads(threads, pipeline('', { source, operators: [] }))),
  );
  expect([one.code, three.code, three.jobs > 0]).toEqual([1, 1, true]);
  expect(three.err).toContain(`${expected.packets.toLocaleString('en')} packets from`);
  expect(
    output(three)
      .toString()
      .match(/"type":"sighting"/g),
  ).toHaveLength(expected.sightings);
  expect(output(three).equals(output(one))).toBe(true);
});

it('starts no worker for a small job, and one for each further thread once there is work', () => {
  const script = join(scratch(), 'program.mjs');
  writeFileSync(
    script,
    `import { perform } from '${root}dist/base/threads.js';
     let workers = 0;
     process.on('worker', () => workers++);
     await perform({ module: '', work: (n) => n }, 1);
     console.log(workers);
     await import('${PRELOAD}');
     console.log(workers);`,
  );
  const { status, stdout } = spawnSync(process.execPath, [script], { env: { WEIR_THREADS: '2' }, encoding: 'utf8' });
  expect([status, stdout]).toEqual([0, '0\n1\n']);
});

it('refuses a number of threads that is none', async () => {
  const run = start(pipeline(fileWith('log', logLine(1))), { cwd: scratch(), env: { WEIR_THREADS: 'all' } });
  expect(await run.ended).toMatchObject({
    code: 2,
    err: expect.stringContaining('WEIR_THREADS: expected a whole number'),
  });
});
