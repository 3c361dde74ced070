// `npm run servers`: a Kafka broker and a ClickHouse server on loopback, for trying the split pipelines.
// With --cluster there are four servers, as two shards of two replicas.
import { once } from 'node:events';
import { createServer } from 'node:net';
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { clickHouseCluster, clickHouseServer, hasClickHouse } from './clickhouse.mjs';
import { hasKafka, kafkaBroker } from './kafka.mjs';

const options = {
  folder: { type: 'string', default: 'weir-data/servers' },
  'kafka-port': { type: 'string', default: '9092' },
  'clickhouse-port': { type: 'string', default: '8123' },
  cluster: { type: 'boolean', default: false },
};

/** Otherwise a server that is already there would pass for ours. */
async function unusedPort(values, option, offset = 0) {
  const port = Number(values[option]) + offset;
  const server = createServer().listen(port, '127.0.0.1');
  await once(server, 'listening').catch(() => {
    throw new Error(`port ${port} is in use. Choose another: npm run servers -- --${option} N`);
  });
  await new Promise((closed) => server.close(closed));
  return port;
}

/** A cluster takes eight ports in a row: four for HTTP, and four for the servers among themselves. */
async function clickHouseOf(values) {
  const offsets = values.cluster ? [0, 1, 2, 3, 4, 5, 6, 7] : [0];
  const ports = await Promise.all(offsets.map((offset) => unusedPort(values, 'clickhouse-port', offset)));
  if (values.cluster) {
    const cluster = await clickHouseCluster({ folder: resolve(values.folder, 'cluster'), ports });
    return Object.assign(cluster, {
      flags: `--clickhouse ${cluster.servers.map(({ url }) => url).join()} --cluster weir`,
    });
  }
  const server = await clickHouseServer({ folder: resolve(values.folder, 'clickhouse'), port: ports[0] });
  return Object.assign(server, { flags: `--clickhouse ${server.url}` });
}

try {
  const { values } = parseArgs({ options });
  if (!hasKafka) throw new Error('Kafka needs Java 17 or newer, and Maven to fetch its jars');
  if (!hasClickHouse) throw new Error('the ClickHouse server needs python3 and the chdb package');
  const kafkaPort = await unusedPort(values, 'kafka-port');
  const clickHouse = await clickHouseOf(values);
  console.log('Starting Kafka and ClickHouse. The first time, Maven fetches the Kafka jars.');
  const kafka = await kafkaBroker({ folder: resolve(values.folder, 'kafka'), port: kafkaPort });
  const stop = () => Promise.all([kafka.stop('SIGTERM'), clickHouse.stop()]).then(() => process.exit());
  process.on('SIGINT', stop).on('SIGTERM', stop);
  await Promise.all([kafka.start(), clickHouse.start()]);
  console.log(`Ready, with their files in ${values.folder}. Ctrl-C stops them.`);
  console.log(`  Kafka:      --set brokers=${kafka.address}\n  ClickHouse: ${clickHouse.flags}`);
} catch (error) {
  console.error(`servers: ${error.message}${error.stdout ?? ''}`);
  process.exit(1);
}
