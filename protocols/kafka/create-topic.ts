import type { Admin, ITopicConfig } from 'kafkajs';
import type { Client } from './client.js';
import { innermost } from './failure.js';

export interface NewTopic {
  partitions: number;
  replicas?: number | undefined;
  /** Milliseconds. */
  retention?: number | undefined;
}

const BROKERS_CHOICE = -1;
/** How brokers refuse a setting. Hosted ones let users change only some. */
const REFUSALS = ['INVALID_CONFIG', 'POLICY_VIOLATION', 'INVALID_REQUEST'];

/** Creates the topic if it is missing. Gives the reason, if any, why it may keep messages for longer than wanted. */
export async function createTopic(client: Client, topic: string, wanted: NewTopic): Promise<string | undefined> {
  const { partitions, replicas = BROKERS_CHOICE, retention } = wanted;
  // Kafka deletes only closed segments, and by default keeps one open for a week.
  const configEntries = retention
    ? ['retention.ms', 'segment.ms'].map((name) => ({ name, value: String(Math.ceil(retention)) }))
    : [];
  const admin = client.kafka.admin();
  try {
    await admin.connect();
    // Asked first, because a user may have the right to write to a topic but not to create it.
    const exists = (await admin.listTopics()).includes(topic);
    const config = { topic, numPartitions: partitions, replicationFactor: replicas, configEntries };
    const taken = exists ? undefined : await createWithWhatIsTaken(admin, config);
    if (!retention || taken === configEntries.length) return undefined;
    if (taken !== undefined) return `the broker refused its ${configEntries[taken]?.name}`;
    return await whyKeptLonger(client, admin, topic, retention);
  } finally {
    await admin.disconnect();
  }
}

/** Leaves out settings from the last on. Gives how many the topic got, or nothing if another process was first. */
async function createWithWhatIsTaken(admin: Admin, config: ITopicConfig): Promise<number | undefined> {
  const { configEntries = [] } = config;
  try {
    return (await admin.createTopics({ topics: [config], waitForLeaders: false })) ? configEntries.length : undefined;
  } catch (error) {
    if (configEntries.length === 0 || !REFUSALS.includes(innermost(error).type ?? '')) throw error;
    return createWithWhatIsTaken(admin, { ...config, configEntries: configEntries.slice(0, -1) });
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
  const [policy = '', retention = 'not told', segment = 'not told'] = configNames.map(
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
