// `npm run servers`: a Kafka broker and a ClickHouse server on loopback, for trying the split pipelines.
import { once } from 'node:events';
import { createServer } from 'node:net';
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { clickHouseServer, hasClickHouse } from './clickhouse.mjs';
import { hasKafka, kafkaBroker } from './kafka.mjs';

const options = {
  folder: { type: 'string', default: 'weir-data/servers' },
  'kafka-port': { type: 'string', default: '9092' },
  'clickhouse-port': { type: 'string', default: '8123' },
};

/** Otherwise a server that is already there would pass for ours. */
async function unusedPort(values, option) {
  const server = createServer().listen(Number(values[option]), '127.0.0.1');
  await once(server, 'listening').catch(() => {
    throw new Error(`port ${values[option]} is in use. Choose another: npm run servers -- --${option} N`);
  });
  await new Promise((closed) => server.close(closed));
  return Number(values[option]);
}

try {
  const { values } = parseArgs({ options });
  if (!hasKafka) throw new Error('Kafka needs Java 17 or newer, and Maven to fetch its jars');
  if (!hasClickHouse) throw new Error('the ClickHouse server needs python3 and the chdb package');
  const [kafkaPort, clickHousePort] = [
    await unusedPort(values, 'kafka-port'),
    await unusedPort(values, 'clickhouse-port'),
  ];
  console.log('Starting Kafka and ClickHouse. The first time, Maven fetches the Kafka jars.');
  const kafka = await kafkaBroker({ folder: resolve(values.folder, 'kafka'), port: kafkaPort });
  const clickHouse = await clickHouseServer({ folder: resolve(values.folder, 'clickhouse'), port: clickHousePort });
  const stop = () => Promise.all([kafka.stop('SIGTERM'), clickHouse.stop()]).then(() => process.exit());
  process.on('SIGINT', stop).on('SIGTERM', stop);
  await Promise.all([kafka.start(), clickHouse.start()]);
  console.log(`Ready, with their files in ${values.folder}. Ctrl-C stops them.`);
  console.log(`  Kafka:      --set brokers=${kafka.address}\n  ClickHouse: --clickhouse ${clickHouse.url}`);
} catch (error) {
  console.error(`servers: ${error.message}${error.stdout ?? ''}`);
  process.exit(1);
}
