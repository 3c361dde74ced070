import { spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { describe, inject } from 'vitest';
import { toJson } from '../../engine/event-json.js';
import { hashOf, torrent } from './events.js';
import { describeWith } from './needs.js';
import { atEnd, scratch } from './scratch.js';
import { clickHouseCluster, clickHouseServer, hasClickHouse, isRelayed } from './servers/clickhouse.mjs';
import { adminOf, hasKafka, kafkaBroker } from './servers/kafka.mjs';
import { fileWith } from './weir.js';

export { freePorts } from './servers/process.mjs';

const hasKcat = spawnSync('kcat', ['-V']).status === 0;

export const describeWithClickHouse = describeWith(hasClickHouse, 'apt install python3');
/** The servers of a cluster need the native port, which a relay doesn't have. */
export const describeWithCluster = isRelayed ? describe.skip : describeWithClickHouse;
export const describeWithServers = describeWith(
  hasKafka && hasKcat && hasClickHouse,
  'apt install default-jdk-headless maven kcat python3',
);

async function started(server) {
  atEnd(() => server.stop());
  await server.start();
  return server;
}

/** A real server until the test file ends. `stop()` is kill -9, and `start()` brings it back with its data. */
export const startClickHouse = async (options = {}) =>
  started(await clickHouseServer({ folder: scratch(), ...options }));

export const startCluster = async (options = {}) => started(await clickHouseCluster({ folder: scratch(), ...options }));

export const startKafka = async (options = {}) =>
  withKafkaTools(await started(await kafkaBroker({ folder: scratch(), ...options })));

async function shared(name) {
  const reply = await fetch(`${inject('sharedServers')}/${name}`);
  if (!reply.ok) throw new Error(await reply.text());
  return reply.json();
}

/** The URL of a new database on the server that all test files share. A test that kills a server starts its own. */
export const sharedDatabase = async () => `${(await shared('clickhouse')).url}/test_${randomBytes(6).toString('hex')}`;

/** The broker that all test files share, so no two of them may use the same topic or group. */
export async function sharedKafka() {
  const broker = await shared('kafka');
  return withKafkaTools({ ...broker, admin: adminOf(broker.address) });
}

function withKafkaTools(broker) {
  return Object.assign(broker, {
    kcat(args, input) {
      const result = spawnSync('kcat', ['-q', '-b', broker.address, ...args], { input, maxBuffer: 2 ** 29 });
      if (result.status !== 0) throw new Error(`kcat: ${result.stderr}`);
      return result.stdout.toString();
    },
    createTopic: (topic, numPartitions = 1, configEntries = []) =>
      broker.admin((admin) =>
        admin.createTopics({ topics: [{ topic, numPartitions, configEntries }], waitForLeaders: false }),
      ),
    /** Messages of the topic that the group has not committed. */
    lag: (groupId, topic) =>
      broker.admin(async (admin) => {
        const ends = await admin.fetchTopicOffsets(topic);
        const [{ partitions }] = await admin.fetchOffsets({ groupId, topics: [topic] });
        const total = (offsets) => offsets.reduce((sum, { offset }) => sum + Math.max(0, Number(offset)), 0);
        return total(ends) - total(partitions);
      }),
    members: (groupId) =>
      broker.admin(async (admin) => {
        // kafkajs can't find a group's coordinator before it has fetched the cluster's metadata.
        await admin.listTopics();
        const [{ state, members }] = (await admin.describeGroups([groupId])).groups;
        return state === 'Stable' ? members.map(({ memberId }) => memberId) : [];
      }),
  });
}

/** Relays TCP to a local port. When `shouldCut(request)` says so, the server's answer is dropped with the connection. */
export async function startCuttingProxy(port, shouldCut) {
  const sockets = new Set();
  const proxy = createServer((client) => {
    const server = connect(port, '127.0.0.1');
    let request = '';
    client.on('data', (bytes) => (request ||= bytes.toString('latin1'))).pipe(server);
    server.on('data', (bytes) => {
      if (request && shouldCut(request)) client.destroy();
      else client.write(bytes);
      request = '';
    });
    for (const socket of [client, server]) {
      sockets.add(socket);
      socket.on('error', () => undefined).on('close', () => (client.destroy(), server.destroy()));
    }
  }).listen(0, '127.0.0.1');
  await once(proxy, 'listening');
  atEnd(() => (sockets.forEach((socket) => socket.destroy()), proxy.close()));
  return proxy.address().port;
}

/** A pipeline file with these streams. JSON is YAML. */
export const pipelineOf = (streams) => fileWith('pipeline.yaml', JSON.stringify({ streams }));

/** Events as JSON Lines, with their addresses. */
export const linesOf = (events) => events.map((event) => `${JSON.stringify(toJson(event, true))}\n`).join('');

export const range = (count, first = 0) => Array.from({ length: count }, (_, index) => first + index);

/** A torrent of about 75 bytes of JSON a file, which compresses badly. */
export function largeTorrent(n, fileCount) {
  const files = range(fileCount).map((index) => ({ path: `山/${hashOf(`${n}/${index}`)}.bin`, size: index }));
  return torrent(n, { files, size: files.reduce((sum, { size }) => sum + size, 0) });
}
