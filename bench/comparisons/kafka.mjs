// Kafka to a ClickHouse server by the shipped split-store pipeline, beside a bare kafkajs loop. Times run from a
// process's start to its exit. The rows without a rival are the rates that docs/scaling.md sizes a deployment by.
import { deepStrictEqual } from 'node:assert';
import { createWriteStream, readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { clickHouseServer } from '../../test/support/servers/clickhouse.mjs';
import { kafkaBroker } from '../../test/support/servers/kafka.mjs';
import { FILES, sightings, torrents } from '../kafka/events.mjs';
import { bin, cpuSeconds, median, root, scratch, set, sql, start } from '../support.mjs';

const REPORT_USAGE = `data:text/javascript,process.on('exit', () => console.log(JSON.stringify(process.resourceUsage())))`;
const CHECKSUM = 'SELECT count() AS rows, toString(sum(cityHash64(time, infohash, kind, client, peer))) FROM sightings';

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
  const bare = (database) =>
    timed([join(root, 'bench/kafka/bare-loop.mjs'), kafka.address, server.url, database, sightingCount]);
  const migrated = async (database) => (await sql('SELECT 1', ...at(database)), database);

  const written = await produce('sightings', sightings(sightingCount));
  await produce('torrents', torrents(torrentCount));
  await produce('empty', []);

  const runs = { weir: [], bare: [] };
  for (let round = 0; round < rounds; round++) {
    const answers = [];
    for (const side of ['weir', 'bare']) {
      const database = await migrated(`${side}${round}`);
      runs[side].push(await (side === 'weir' ? store(database, { torrents_topic: 'empty' }) : bare(database)));
      answers.push(...(await sql(CHECKSUM, ...at(database))));
      await sql(`DROP DATABASE ${database} SYNC`, ...at('weir'));
    }
    deepStrictEqual(answers[0], { ...answers[1], rows: sightingCount });
  }
  const stored = await store(await migrated('torrents'), { sightings_topic: 'empty' });
  deepStrictEqual(await sql('SELECT count() AS rows FROM files', ...at('torrents')), [{ rows: torrentCount * FILES }]);

  const of = (side, figure) => median(runs[side].map((run) => run[figure]));
  const rates = (figure) => ({
    weir: sightingCount / of('weir', figure),
    beside: 'bare kafkajs loop',
    other: sightingCount / of('bare', figure),
  });
  return [
    { what: 'sightings stored a second', ...rates('seconds'), atLeast: 0.8 },
    { what: 'sightings stored per CPU second of the process', ...rates('cpu') },
    { what: 'sightings stored per CPU second of ClickHouse', ...rates('serverCpu') },
    { what: 'peak MB', weir: of('weir', 'megabytes'), beside: 'bare kafkajs loop', other: of('bare', 'megabytes') },
    { what: 'sightings from a file to Kafka per CPU second of the process', weir: sightingCount / written.cpu },
    {
      what: 'sightings written and read once per CPU second of the broker',
      weir: sightingCount / (written.brokerCpu + of('weir', 'brokerCpu')),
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
