// usage: bare-loop.mjs BROKER CLICKHOUSE_ORIGIN DATABASE COUNT
// Moves the sightings topic into Weir's table with kafkajs and @clickhouse/client alone. It checks nothing, keeps no
// totals and doesn't survive a rebalance.
import { Readable } from 'node:stream';
import { createClient } from '@clickhouse/client';
import kafkajs from 'kafkajs';

const BATCH_ROWS = 20_000;
const [broker, url, database, count] = process.argv.slice(2);
const client = createClient({ url, database, clickhouse_settings: { async_insert: 0 } });
const kafka = new kafkajs.Kafka({ brokers: [broker], logLevel: kafkajs.logLevel.NOTHING });
const consumer = kafka.consumer({ groupId: database, maxWaitTimeInMs: 500 });
const offsets = new Map();
let [rows, left] = [[], Number(count)];

async function flush() {
  const query = 'INSERT INTO _sightings (kind, infohash, time, id, client, peer) FORMAT JSONCompactEachRow';
  const { stream } = await client.exec({ query, values: Readable.from([rows.join('\n')], { objectMode: false }) });
  stream.resume();
  rows = [];
  await consumer.commitOffsets([...offsets].map(([partition, offset]) => ({ topic: 'sightings', partition, offset })));
  if (left === 0) process.exit();
}

await consumer.connect();
await consumer.subscribe({ topic: 'sightings', fromBeginning: true });
await consumer.run({
  autoCommit: false,
  async eachBatch({ batch }) {
    for (const { value, offset } of batch.messages) {
      const { kind, infohash, time, id, client, peer } = JSON.parse(value);
      rows.push(JSON.stringify([kind, infohash, time, id, client, peer]));
      offsets.set(batch.partition, String(Number(offset) + 1));
      if (--left === 0 || rows.length === BATCH_ROWS) await flush();
    }
  },
});
