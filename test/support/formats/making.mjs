// What the makers of saved formats share. They run a built release, named by the first argument, in a folder of their own.
import { execFileSync, spawn } from 'node:child_process';
import { hash } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import kafkajs from 'kafkajs';
import { kafkaBroker } from '../servers/kafka.mjs';
import { FRIEND_SITE, releasedViews, SEARCHES } from './views.mjs';

export const release = resolve(process.argv[2]);
const bin = join(release, 'dist/cli/weir.cjs');
const work = mkdtempSync(join(tmpdir(), 'weir-format-'));
const broker = await kafkaBroker({ folder: join(work, 'kafka') });
process.chdir(work);

export const set = (params) => Object.entries(params).flatMap(([name, value]) => ['--set', `${name}=${value}`]);
export const weir = (...args) =>
  execFileSync(process.execPath, [bin, ...args], { encoding: 'utf8', maxBuffer: 2 ** 28 });
const lines = (text) => text.split('\n').filter(Boolean);
const rows = (...args) => lines(weir(...args, '--format', 'jsonl')).map((line) => JSON.parse(line));
const firstLine = async (child) => (await once(createInterface(child.stdout), 'line'))[0];

export async function crawlSwarm(more = {}) {
  const options = ['--nodes', '6', '--torrents', '5', '--interval', '5'];
  const swarm = spawn('/usr/bin/python3', [join(release, 'test/support/swarm.py'), ...options]);
  const { bootstrap } = JSON.parse(await firstLine(swarm));
  const params = set({
    host: '127.0.0.1',
    port: 0,
    nodes: 2,
    allow_private: true,
    bootstrap: bootstrap.join(),
    ...more,
  });
  const crawl = spawn(process.execPath, [bin, 'run', 'dht', ...params, '--record', 'dht.pcapng', '--data', 'data']);
  do await sleep(5000);
  while (rows('sql', 'SELECT name FROM torrents', '--data', 'data').length < 5);
  crawl.kill('SIGINT');
  await once(crawl, 'exit');
  swarm.stdin.end();
}

export async function crawlFriends() {
  const site = spawn(process.execPath, [join(release, 'examples/friend-site.mjs')]);
  await firstLine(site);
  weir('run', 'friends', ...set(FRIEND_SITE), '--record', 'friends.warc.gz', '--data', 'data');
  site.kill();
}

/** What the crawls don't give: rarer fields, a torrent that Kafka takes in parts, and a day for retention to close. */
export function writeEvents() {
  const [hybrid, v2] = [hash('sha1', 'hybrid'), hash('sha256', 'hybrid')];
  const time = '2020-02-03T04:05:06.000007Z';
  const files = Array.from({ length: 600 }, (_, n) => ({ path: `book/chapter ${n}.txt`, size: n }));
  const name = 'Harbour Tales S02E05 1080p.mkv';
  const sighting = { type: 'sighting', time, kind: 'announce', client: 'LT', peer: '0123456789abcdef' };
  const events = [
    { type: 'torrent', time, infohash: hybrid, infohash_v2: v2, name, size: 9, files: [{ path: name, size: 9 }] },
    { type: 'torrent', time, infohash: hash('sha1', 'book'), name: 'Ёлка', comment: 'read me', size: 179_700, files },
    { type: 'torrent', time, infohash: hash('sha1', 'raw'), name: '\ufffd', raw_name: 'ff', size: 0, files: [] },
    { type: 'swarm', time, infohash: hybrid, seeders: 12, leechers: 3 },
    ...[hybrid, hybrid, v2.slice(0, 40)].map((infohash, id) => ({ ...sighting, id, infohash })),
  ];
  writeFileSync('events.jsonl', events.map((event) => `${JSON.stringify({ v: 1, ...event })}\n`).join(''));
}

export async function closeOldDay() {
  const { openStore } = await import(join(release, 'dist/store/open.js'));
  const connection = await openStore({ data: 'data' });
  await connection.execute({ sql: "INSERT INTO _days (day, closed) SELECT '2020-02-03', 1" });
  await (await import(join(release, 'dist/store/retention.js'))).expireDays(connection, 0);
  await connection.close();
}

export async function sendToKafka({ messages: withMessages = false } = {}) {
  await broker.start();
  const where = { brokers: [broker.address], topic: 'events' };
  const sinks = [{ kafka: { ...where, message_bytes: '16KiB', create: { partitions: 1 } } }];
  const streams = {
    lines: { source: { jsonl: { paths: ['events.jsonl'] } }, sinks },
    packets: {
      source: {
        capture: { paths: ['dht.pcapng'], torrents: true, traffic: true, ...(withMessages && { messages: true }) },
      },
      sinks,
    },
    pages: { source: { friends: { ...FRIEND_SITE, warc: ['friends.warc.gz'] } }, sinks },
  };
  writeFileSync('send.yaml', JSON.stringify({ streams }));
  weir('run', 'send.yaml', '--data', 'sender');
  const text = execFileSync('kcat', ['-C', '-q', '-e', '-b', broker.address, '-t', 'events', '-f', '.']).toString();
  const consumer = new kafkajs.Kafka({ ...where, logLevel: 0 }).consumer({ groupId: 'save' });
  const messages = [];
  await consumer.subscribe({ topic: 'events', fromBeginning: true });
  await consumer.run({ eachMessage: async ({ message }) => void messages.push(message) });
  while (messages.length < text.length) await sleep(200);
  await consumer.disconnect();
  const saved = messages.map(({ key, value, headers }) => ({
    key: key.toString(),
    base64: value.toString('base64'),
    headers: Object.fromEntries(Object.entries(headers).map(([name, bytes]) => [name, bytes.toString()])),
  }));
  writeFileSync('kafka.json', JSON.stringify(saved));
  const source = { kafka: { ...where, group: 'store', stop_at_end: true } };
  const reading = {
    all: { source },
    torrents: { from: 'all', only: ['torrent'], operators: ['tokenize'], sinks: ['clickhouse'] },
    others: {
      from: 'all',
      only: ['sighting', 'swarm', 'traffic', 'user', 'friendship', ...(withMessages ? ['message'] : [])],
      sinks: ['clickhouse'],
    },
  };
  writeFileSync('read.yaml', JSON.stringify({ streams: reading }).replace(broker.address, '${env.BROKER}'));
  process.env.BROKER = broker.address;
  weir('run', 'read.yaml', '--data', 'from-kafka');
  await broker.stop();
}

/** Packs the files, with what the release answers from `views` in each of the stores, into the folder of `maker`. */
export async function save(maker, views, more = []) {
  const expected = {
    searches: SEARCHES.map((terms) => rows('search', ...terms, '--data', 'data').map((t) => t.infohash)),
  };
  for (const data of ['data', 'from-recording', 'from-warc', 'from-kafka']) {
    expected[data] = await releasedViews(views, (query) => rows('sql', query, '--data', data));
  }
  mkdirSync('answers');
  writeFileSync('answers/expected.json', JSON.stringify(expected));
  const saved = ['data', 'backup', 'dht.pcapng', 'friends.warc.gz', 'kafka.json', 'read.yaml', 'answers', ...more];
  const archive = fileURLToPath(new URL('saved.tar.gz', maker));
  execFileSync('tar', ['--owner=0', '--group=0', '--numeric-owner', '-czf', archive, ...saved]);
  rmSync(work, { recursive: true });
}
