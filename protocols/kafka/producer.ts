import type { Message } from 'kafkajs';
import { createClient, RETRY, type Cluster } from './client.js';
import { createTopic, type NewTopic } from './create-topic.js';
import { KafkaFailure } from './failure.js';
import { partitionOf } from './partitioner.js';
import { cutIntoParts, PART_HEADER } from './parts.js';

export interface ProducerOptions {
  create?: NewTopic | undefined;
  compress: boolean;
  /** Bounds a message, and all the messages of one request together. */
  messageBytes: number;
}

export interface Outgoing {
  key: string;
  value: string;
  headers?: Record<string, string> | undefined;
}

export interface TopicWriter {
  /** Creates a topic, if `create` asks for that. Gives the reason why one that was there may keep messages for longer. */
  prepare(topic: string): Promise<string | undefined>;
  /** Resolves once every replica in sync has the messages. */
  write(topic: string, messages: readonly Outgoing[]): Promise<void>;
  close(): Promise<void>;
}

/** For a record's lengths, offsets and part header, and for the lengths of each other header. */
const [RECORD_OVERHEAD_BYTES, HEADER_OVERHEAD_BYTES] = [96, 6];
/** kafkajs groups a request's messages in quadratic time. */
const MESSAGES_PER_REQUEST = 2500;
/** A longer key would leave little of a message for its value. */
export const MAX_KEY_CHARACTERS = 1024;
const ALL_REPLICAS = -1;

export async function openWriter(cluster: Cluster, options: ProducerOptions): Promise<TopicWriter> {
  const { create, compress, messageBytes } = options;
  const client = createClient(cluster);
  const { kafka, library } = client;
  const partitions = new WeakMap<Message, number>();
  const producer = kafka.producer({
    idempotent: true,
    maxInFlightRequests: 1,
    createPartitioner: () => (job) => {
      const partition = partitionOf(job.message.key as Buffer, job.partitionMetadata.length);
      partitions.set(job.message, partition);
      return partition;
    },
    allowAutoTopicCreation: true,
    retry: RETRY,
  });
  await producer.connect().catch(async (error: unknown) => {
    await producer.disconnect();
    throw error;
  });
  const compression = compress ? library.CompressionTypes.GZIP : library.CompressionTypes.None;
  /**
   * When a leader dies, kafkajs tries again only with brokers that have not answered yet. If the partition has moved to
   * one that has, it reports success without sending those messages. So each partition needs its own confirmation.
   */
  async function send(topic: string, messages: Message[]): Promise<void> {
    const confirmations = await producer.send({ topic, messages, compression, acks: ALL_REPLICAS });
    const confirmed = new Set<number | undefined>(confirmations.map(({ partition }) => partition));
    const unsent = messages.filter((message) => !confirmed.has(partitions.get(message)));
    if (unsent.length === messages.length) throw new KafkaFailure('no broker confirmed the messages', true);
    if (unsent.length > 0) await send(topic, unsent);
  }
  return {
    prepare: async (topic) => create && createTopic(client, topic, create),
    async write(topic, all) {
      for (const messages of requestsOf(all, messageBytes)) await send(topic, messages);
    },
    close: () => producer.disconnect(),
  };
}

/** kafkajs never splits a request, and a broker refuses one that is too large. */
function* requestsOf(all: readonly Outgoing[], limit: number): Iterable<Message[]> {
  let request: Message[] = [];
  let bytes = 0;
  for (const message of all) {
    const [key, value] = [Buffer.from(message.key.slice(0, MAX_KEY_CHARACTERS)), Buffer.from(message.value)];
    const { headers } = message;
    let overhead = key.length + RECORD_OVERHEAD_BYTES;
    for (const name in headers) overhead += Buffer.byteLength(name + headers[name]) + HEADER_OVERHEAD_BYTES;
    const pieces =
      overhead + value.length <= limit
        ? [{ key, value, headers }]
        : cutIntoParts(value, limit - overhead).map((part) => ({
            key,
            value: part.value,
            headers: { ...headers, [PART_HEADER]: part.header },
          }));
    for (const piece of pieces) {
      if (bytes + overhead + piece.value.length > limit || request.length === MESSAGES_PER_REQUEST) {
        yield request;
        [request, bytes] = [[], 0];
      }
      request.push(piece);
      bytes += overhead + piece.value.length;
    }
  }
  if (request.length > 0) yield request;
}
