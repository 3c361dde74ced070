import type { Admin } from 'kafkajs';
import type { Client } from './client.js';

export interface NewTopic {
  partitions: number;
  replicas?: number | undefined;
  /** Milliseconds. */
  retention?: number | undefined;
}

const BROKERS_CHOICE = -1;

/** Creates the topic if it is missing. If it is there, gives the reason why it may keep messages for longer than wanted. */
export async function createTopic(client: Client, topic: string, wanted: NewTopic): Promise<string | undefined> {
  const { partitions, replicas = BROKERS_CHOICE, retention } = wanted;
  // Kafka deletes only closed segments, and by default keeps one open for a week.
  const configEntries = retention
    ? ['retention.ms', 'segment.ms'].map((name) => ({ name, value: String(Math.ceil(retention)) }))
    : [];
  const admin = client.kafka.admin();
  try {
    await admin.connect();
    const topics = [{ topic, numPartitions: partitions, replicationFactor: replicas, configEntries }];
    // Asked first, because a user may have the right to write to a topic but not to create it.
    const exists = (await admin.listTopics()).includes(topic);
    if (!exists && (await admin.createTopics({ topics, waitForLeaders: false }))) return undefined;
    return retention ? await whyKeptLonger(client, admin, topic, retention) : undefined;
  } finally {
    await admin.disconnect();
  }
}

async function whyKeptLonger(
  { library }: Client,
  admin: Admin,
  name: string,
  wanted: number,
): Promise<string | undefined> {
  const configNames = ['cleanup.policy', 'retention.ms', 'segment.ms'];
  const resources = [{ type: library.ConfigResourceTypes.TOPIC, name, configNames }];
  const answer = await admin
    .describeConfigs({ resources, includeSynonyms: false })
    .catch((error: { type?: string }) => {
      if (error.type !== 'TOPIC_AUTHORIZATION_FAILED') throw error;
    });
  if (!answer) return 'this user may not read its settings';
  const [policy = '', retention, segment] = configNames.map(
    (wantedName) => answer.resources[0]?.configEntries.find(({ configName }) => configName === wantedName)?.configValue,
  );
  if (!policy.includes('delete')) return `its cleanup.policy is ${policy}`;
  // A message waits for its segment to close, and then for the retention. In a topic made here, each takes `wanted`.
  const isShort =
    Number(retention) >= 0 &&
    Number(retention) <= Math.ceil(wanted) &&
    Number(retention) + Number(segment) <= 2 * Math.ceil(wanted);
  return isShort ? undefined : `its retention.ms is ${retention}, and its segment.ms ${segment}`;
}
