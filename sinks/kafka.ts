import { z } from 'zod';
import { RejectedError } from '../base/errors.js';
import { byteSize, duration } from '../base/quantities.js';
import { defineSink, type OptionProblem } from '../engine/component.js';
import { checkExpressions, textTemplate, type TextTemplate } from '../engine/expression/text-template.js';
import { keepAddresses } from '../engine/keep-addresses.js';
import { mapOrReject } from '../engine/rejected-events.js';
import { eventKinds, type WeirEvent } from '../events/index.js';
import { PART_HEADER } from '../protocols/kafka/parts.js';
import { openWriter, type Outgoing } from '../protocols/kafka/producer.js';
import { PEER_KEY_HEADER, peerKeyMarker } from '../services/kafka-peer-keys.js';
import {
  checkKafkaOptions,
  clusterOf,
  kafkaError,
  kafkaOptions,
  noteReached,
  TOPIC_FORM,
  TOPIC_NAME,
} from '../services/kafka.js';
import { messageOf, topicOf, type MessageTemplates } from './kafka/message.js';

const MAX_HEADERS = 100;

export const kafkaSink = defineSink({
  name: 'kafka',
  summary:
    'Writes events to Kafka as JSON, keyed by info-hash or user. The topic, key, headers and value may come from fields.',
  delivery:
    'Every replica in sync holds an event before its source commits. After a crash or an outage, one may appear twice.',
  takes: eventKinds,
  options: {
    ...kafkaOptions,
    topic: textTemplate.describe("The topic's name, which may hold {{ expression }}"),
    key: textTemplate
      .optional()
      .describe('Such as {{ user }}. Default: the info-hash or user, or the key that a row came with'),
    headers: z
      .record(z.string().min(1), textTemplate)
      .refine((headers) => Object.keys(headers).length <= MAX_HEADERS, `expected up to ${MAX_HEADERS}`)
      .refine((headers) => !(PART_HEADER in headers), `${PART_HEADER} is Weir's own`)
      .refine((headers) => !(PEER_KEY_HEADER in headers), `${PEER_KEY_HEADER} is Weir's own`)
      .default({})
      .describe('Text for each name, which may hold {{ expression }}. An empty one is left out'),
    value: textTemplate.optional().describe("Plain text in place of the event's JSON, such as {{ line }}"),
    max_topics: z
      .int()
      .min(1)
      .max(100_000)
      .default(100)
      .describe('The most that {{ }} may name in one run. An event for a further one goes to the dead letters'),
    keep_addresses: keepAddresses,
    compression: z.enum(['gzip', 'none']).default('gzip').describe('How batches are compressed'),
    message_bytes: byteSize
      .refine((bytes) => bytes >= 2 ** 14, 'expected at least 16KiB')
      .prefault('900KiB')
      .describe("The largest request, below the topic's max.message.bytes. A larger event is sent in parts"),
    create: z
      .strictObject({
        partitions: z.int().min(1).max(10_000).describe('Also the most readers that one group can keep busy'),
        replicas: z.int().min(1).max(100).optional().describe("Copies of each partition. Default: the broker's"),
        retention: duration
          .optional()
          .describe(
            "How long messages are kept. Default or 0: the broker's. A topic that keeps them longer gets no addresses",
          ),
      })
      .optional()
      .describe("Create the topic if it is missing. Without this, the broker's auto.create.topics.enable decides"),
  },
  example: { brokers: ['localhost:9092'], topic: 'torrents', create: { partitions: 12 } },
  check: (options, incoming) => [
    ...checkKafkaOptions(options),
    ...checkTopic(options.topic),
    ...templatesOf(options).flatMap(([path, { expressions }]) =>
      // A topic's name outlasts any retention.
      checkExpressions('kafka', expressions, {
        incoming,
        path,
        keepsAddresses: options.keep_addresses && path[0] !== 'topic',
      }),
    ),
  ],
  reads: (options) =>
    templatesOf(options).flatMap(([, { expressions }]) => expressions.flatMap(({ neededFields }) => neededFields)),
  async open(options, stage) {
    const { brokers, create, compression, message_bytes, max_topics } = options;
    const failIn =
      (topic: string) =>
      (error: unknown): never => {
        throw kafkaError(error, { brokers, topic }, stage);
      };
    const settings = { create, compress: compression === 'gzip', messageBytes: Math.floor(message_bytes) };
    const writer = await openWriter(await clusterOf(options), settings).catch(failIn(options.topic.source));
    /** For each topic that is prepared, whether it may have addresses. */
    const topics = new Map<string, boolean>();
    const prepare = async (topic: string): Promise<void> => {
      const keepsLonger = await writer.prepare(topic).catch(failIn(topic));
      topics.set(topic, options.keep_addresses && keepsLonger === undefined);
      if (!options.keep_addresses || keepsLonger === undefined) return;
      stage.warn(
        `no addresses are written, since the topic ${topic} may keep them for longer than asked: ${keepsLonger}. ` +
          'Shorten its retention.ms and segment.ms, or ask for a longer retention; 0 accepts any',
      );
    };
    if (options.topic.expressions.length === 0) {
      await prepare(options.topic.source).catch(async (error: unknown) => {
        await writer.close();
        throw error;
      });
    }
    noteReached(stage);
    const marked = await peerKeyMarker(stage);
    const named = new Set<string>();
    const admittedTopic = (event: WeirEvent): string => {
      const topic = topicOf(event, options);
      if (!named.has(topic) && named.size === max_topics)
        throw new RejectedError(`its topic would be one more than max_topics (${max_topics})`);
      named.add(topic);
      return topic;
    };
    return {
      async write(events) {
        const places = mapOrReject(events, admittedTopic);
        for (const topic of new Set(places)) if (!topics.has(topic)) await prepare(topic);
        // All messages are made first, so that an event which is refused leaves nothing of its batch written.
        const batches = new Map<string, Outgoing[]>();
        mapOrReject(events, (event, index) => {
          const topic = places[index] as string;
          const message = messageOf(event, options, topics.get(topic) === true);
          if (!batches.get(topic)?.push(message)) batches.set(topic, [marked(event, message)]);
        });
        for (const [topic, messages] of batches) await writer.write(topic, messages).catch(failIn(topic));
      },
      close: () => writer.close(),
    };
  },
});

function templatesOf({ topic, key, value, headers }: MessageTemplates): [OptionProblem['path'], TextTemplate][] {
  const named = Object.entries({ topic, key, value }).flatMap(([name, one]) => (one ? { path: [name], one } : []));
  const inHeaders = Object.entries(headers).map(([name, one]) => ({ path: ['headers', name], one }));
  return [...named, ...inHeaders].map(({ path, one }) => [path, one]);
}

function checkTopic({ parts }: TextTemplate): OptionProblem[] {
  const sample = parts.map((part) => (typeof part === 'string' ? part : 'x')).join('');
  return TOPIC_NAME.test(sample) ? [] : [{ path: ['topic'], message: `expected ${TOPIC_FORM}` }];
}
