// Kafka to a ClickHouse server by the shipped split-store pipeline. Times run from a process's start to its exit.
// These are the rates that docs/scaling.md sizes a deployment by.
import { deepStrictEqual } from 'node:assert';
import { createWriteStream, readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { clickHouseServer } from '../../test/support/servers/clickhouse.mjs';
import { kafkaBroker } from '../../test/support/servers/kafka.mjs';
import { FILES, sightings, torrents } from '../kafka/events.mjs';
import { bin, cpuSeconds, median, scratch, set, sql, start } from '../support.mjs';

const REPORT_USAGE = `data:text/javascript,import { isMainThread } from 'node:worker_threads';
  if (isMainThread) process.on('exit', () => console.log(JSON.stringify(process.resourceUsage())))`;

export default async function compare({ full }) {
  const kafka = await kafkaBroker({ folder: scratch() });
  const server = await clickHouseServer({ folder: scratch() });
  try {
    await Promise.all([kafka.start(), server.start()]);
    return await measure(kafka, server, full ? [1_500_000, 20_000, 3] : [200_000, 2000, 1]);
  } finally {
    await Promise.all([kafka.stop(), server.stop()]);
  }
}

async function measure(kafka, server, [sightingCount, torrentCount, rounds]) {
  const timed = async (args) => {
    const before = [kafka, server].map(({ pid }) => cpuSeconds(pid));
    const { out, seconds } = await start(process.execPath, ['--import', REPORT_USAGE, ...args]).ended;
    const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(out);
    const [brokerCpu, serverCpu] = [kafka, server].map(({ pid }, index) => cpuSeconds(pid) - before[index]);
    return { seconds, cpu: (userCPUTime + systemCPUTime) / 1e6, megabytes: maxRSS / 977, brokerCpu, serverCpu };
  };
  const produce = async (topic, events) => {
    const [input, file] = ['in.jsonl', 'produce.yaml'].map((name) => join(scratch(), name));
    await pipeline(
      Readable.from(events).map((event) => `${JSON.stringify(event)}\n`),
      createWriteStream(input),
    );
    const sink = { brokers: [kafka.address], topic, keep_addresses: true, create: { partitions: 12 } };
    const stream = { source: { jsonl: { paths: [input] } }, sinks: [{ kafka: sink }] };
    writeFileSync(file, JSON.stringify({ streams: { stream } }));
    return timed([bin, 'run', file, '--data', scratch()]);
  };
  const at = (database) => ['--clickhouse', `${server.url}/${database}`];
  const store = (database, topics) => {
    const params = { brokers: kafka.address, group: database, stop_at_end: true, ...topics };
    return timed([bin, 'run', 'split-store', '--data', scratch(), ...at(database), ...set(params)]);
  };
  const migrated = async (database) => (await sql('SELECT 1', ...at(database)), database);

  const written = await produce('sightings', sightings(sightingCount));
  await produce('torrents', torrents(torrentCount));
  await produce('empty', []);

  const runs = [];
  for (let round = 0; round < rounds; round++) {
    const database = await migrated(`round${round}`);
    runs.push(await store(database, { torrents_topic: 'empty' }));
    deepStrictEqual(await sql('SELECT count() AS rows FROM sightings', ...at(database)), [{ rows: sightingCount }]);
  }
  const stored = await store(await migrated('torrents'), { sightings_topic: 'empty' });
  deepStrictEqual(await sql('SELECT count() AS rows FROM files', ...at('torrents')), [{ rows: torrentCount * FILES }]);

  const of = (figure) => median(runs.map((run) => run[figure]));
  return [
    { what: 'sightings stored a second', weir: sightingCount / of('seconds') },
    { what: 'sightings stored per CPU second of the process', weir: sightingCount / of('cpu') },
    { what: 'sightings stored per CPU second of ClickHouse', weir: sightingCount / of('serverCpu') },
    { what: 'peak MB', weir: of('megabytes') },
    { what: 'sightings from a file to Kafka per CPU second of the process', weir: sightingCount / written.cpu },
    {
      what: 'sightings written and read once per CPU second of the broker',
      weir: sightingCount / (written.brokerCpu + of('brokerCpu')),
    },
    { what: 'bytes a sighting in Kafka', weir: topicBytes(kafka, 'sightings') / sightingCount },
    { what: `torrents of ${FILES} files stored per CPU second of the process`, weir: torrentCount / stored.cpu },
    { what: `torrents of ${FILES} files stored per CPU second of ClickHouse`, weir: torrentCount / stored.serverCpu },
    { what: 'bytes a torrent in Kafka', weir: topicBytes(kafka, 'torrents') / torrentCount },
  ];
}

function topicBytes({ logs }, topic) {
  return readdirSync(logs, { recursive: true })
    .filter((path) => path.startsWith(`${topic}-`) && path.endsWith('.log'))
    .reduce((sum, path) => sum + statSync(join(logs, path)).size, 0);
}
