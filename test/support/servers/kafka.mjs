import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import kafkajs from 'kafkajs';
import { cached, canRunJars, fetchJars } from '../jars.mjs';
import { freePorts, serverProcess } from './process.mjs';

const run = promisify(execFile);
const pom = fileURLToPath(new URL('pom.xml', import.meta.url));
const [, version] = /kafka_2\.13<\/artifactId>\s*<version>(.+?)</.exec(readFileSync(pom, 'utf8'));
const jars = cached(`kafka-${version}`);
/** For a quick start and little memory, at the cost of peak speed. */
const JAVA = ['-Xmx384m', '-XX:+UseSerialGC', '-XX:TieredStopAtLevel=1'];
const policy = fileURLToPath(new URL('HostedPolicy.java', import.meta.url));

export const hasKafka = canRunJars(jars);

const newClusterId = () => randomBytes(16).toString('base64url');

/**
 * One Kafka broker in KRaft mode on loopback, not yet started. With `account` ({ username, password }) it also listens
 * at `secureAddress` for TLS with SASL, under the certificate in the file `ca`, and has a hosted broker's policy for
 * topics. It takes any unsigned token that has not expired. `overrides` replaces settings.
 */
export async function kafkaBroker({ folder, port, account, clusterId = newClusterId(), overrides }) {
  await fetchJars(pom, jars);
  const [freePort, controllerPort, securePort] = await freePorts(3);
  const [address, secureAddress] = [`127.0.0.1:${port ?? freePort}`, `127.0.0.1:${securePort}`];
  const listeners = [`PLAINTEXT://${address}`, ...(account ? [`SASL_SSL://${secureAddress}`] : [])];
  const [properties, logs, ca] = ['server.properties', 'logs', 'ca.pem'].map((name) => join(folder, name));
  mkdirSync(folder, { recursive: true });
  const settings = {
    'process.roles': 'broker,controller',
    'node.id': 1,
    'log.dirs': logs,
    listeners: [...listeners, `CONTROLLER://127.0.0.1:${controllerPort}`],
    'advertised.listeners': listeners,
    'controller.listener.names': 'CONTROLLER',
    'listener.security.protocol.map': 'PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL',
    'controller.quorum.voters': `1@127.0.0.1:${controllerPort}`,
    'offsets.topic.replication.factor': 1,
    'offsets.topic.num.partitions': 1,
    'transaction.state.log.replication.factor': 1,
    'transaction.state.log.min.isr': 1,
    'transaction.state.log.num.partitions': 1,
    'group.initial.rebalance.delay.ms': 0,
    'group.min.session.timeout.ms': 1000,
    // A killed broker can't register again until its old session has run out.
    'broker.session.timeout.ms': 4000,
    'broker.heartbeat.interval.ms': 500,
    'log.cleaner.dedupe.buffer.size': 2 ** 21,
    ...(account && (await secureSettings(folder, ca, account))),
    ...overrides?.({ address }),
  };
  const java = [...JAVA, '-cp', `${join(jars, '*')}:${folder}`];
  const lines = Object.entries(settings).map(([name, value]) => `${name}=${value}\n`);
  writeFileSync(properties, lines.join(''));
  if (!existsSync(join(logs, 'meta.properties'))) {
    const scram = account ? [`--add-scram=SCRAM-SHA-512=[name=${account.username},password=${account.password}]`] : [];
    const format = ['format', `--cluster-id=${clusterId}`, `--config=${properties}`];
    await run('java', [...java, 'kafka.tools.StorageTool', ...format, ...scram]);
  }
  const admin = adminOf(address);
  // Groups are the last thing to work, since the broker sets them up when first asked.
  const isReady = () => admin((session) => session.listTopics().then(() => session.describeGroups(['ready'])));
  const broker = serverProcess('Kafka', ['java', ...java, 'kafka.Kafka', properties], isReady);
  return Object.assign(broker, { address, secureAddress, ca, logs, admin });
}

/** Gives `admin(use)`, which calls `use` with a session of its own. */
export function adminOf(address) {
  const client = new kafkajs.Kafka({ brokers: [address], logLevel: kafkajs.logLevel.NOTHING, retry: { retries: 0 } });
  return async (use) => {
    const session = client.admin();
    try {
      await session.connect();
      return await use(session);
    } finally {
      await session.disconnect();
    }
  };
}

/** Three brokers that are also the controllers, so that any one may die. They must be started together. */
export async function kafkaCluster(folder) {
  const [clusterId, controllers] = [newClusterId(), await freePorts(3)];
  const overridesFor =
    (id) =>
    ({ address }) => ({
      'node.id': id,
      listeners: [`PLAINTEXT://${address}`, `CONTROLLER://127.0.0.1:${controllers[id - 1]}`],
      'controller.quorum.voters': controllers.map((port, index) => `${index + 1}@127.0.0.1:${port}`),
      'offsets.topic.replication.factor': 3,
      'min.insync.replicas': 2,
    });
  const broker = (id) => kafkaBroker({ folder: join(folder, `${id}`), clusterId, overrides: overridesFor(id) });
  return Promise.all([1, 2, 3].map(broker));
}

async function secureSettings(folder, ca, { username, password }) {
  const [keystore, storePassword] = [join(folder, 'broker.p12'), 'loopback'];
  const store = ['-keystore', keystore, '-storepass', storePassword, '-alias', 'broker'];
  await run('keytool', ['-genkeypair', '-keyalg', 'EC', '-dname', 'CN=broker', '-ext', 'san=ip:127.0.0.1', ...store]);
  await run('keytool', ['-exportcert', '-rfc', '-file', ca, ...store]);
  await run('javac', ['-proc:none', '-cp', join(jars, `kafka-clients-${version}.jar`), '-d', folder, policy]);
  const modules = 'org.apache.kafka.common.security';
  return {
    'create.topic.policy.class.name': 'HostedPolicy',
    'ssl.keystore.type': 'PKCS12',
    'ssl.keystore.location': keystore,
    'ssl.keystore.password': storePassword,
    'sasl.enabled.mechanisms': 'PLAIN,SCRAM-SHA-512,OAUTHBEARER',
    'listener.name.sasl_ssl.oauthbearer.sasl.jaas.config': `${modules}.oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="broker";`,
    'listener.name.sasl_ssl.plain.sasl.jaas.config': `${modules}.plain.PlainLoginModule required user_${username}="${password}";`,
    'listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config': `${modules}.scram.ScramLoginModule required;`,
  };
}
