import { z } from 'zod';
import { stringifyJson } from '../base/json.js';
import { defineSink } from '../engine/component.js';
import { RejectedError } from '../base/errors.js';
import { definitionOf, eventKinds, keyOf, toJson, type WeirEvent } from '../events/index.js';
import { byteSize, duration } from '../base/quantities.js';
import { keepAddresses } from '../engine/keep-addresses.js';
import { MAX_VALUE_BYTES } from '../protocols/kafka/parts.js';
import { openWriter } from '../protocols/kafka/producer.js';
import { checkKafkaOptions, clusterOf, kafkaError, kafkaOptions, noteReached } from '../services/kafka.js';

export const kafkaSink = defineSink({
  name: 'kafka',
  summary: 'Writes events to a Kafka topic as JSON, keyed by info-hash or user.',
  delivery:
    'Every replica in sync holds an event before its source commits. After a crash or an outage, one may appear twice.',
  takes: eventKinds,
  options: {
    ...kafkaOptions,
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
  check: checkKafkaOptions,
  async open(options, stage) {
    const { topic, create, compression, message_bytes } = options;
    const fail = (error: unknown): never => {
      throw kafkaError(error, options, stage);
    };
    const settings = { topic, create, compress: compression === 'gzip', messageBytes: Math.floor(message_bytes) };
    const writer = await openWriter(await clusterOf(options), settings).catch(fail);
    noteReached(stage);
    const keep_addresses = options.keep_addresses && writer.keepsLonger === undefined;
    if (options.keep_addresses && !keep_addresses) {
      stage.warn(
        `no addresses are written, since the topic ${topic} may keep them for longer than asked: ${writer.keepsLonger}. ` +
          'Shorten its retention.ms and segment.ms, or ask for a longer retention; 0 accepts any',
      );
    }
    return {
      async write(events) {
        const messages = events.map((event) => ({ key: keyOf(event), value: valueOf(event, keep_addresses) }));
        await writer.write(messages).catch(fail);
      },
      close: () => writer.close(),
    };
  },
});

function valueOf(event: WeirEvent, keepsAddresses: boolean): string {
  const json = toJson(event, keepsAddresses);
  // A torrent's search text is several times its size, and a reader derives it again.
  for (const field of definitionOf(event.type)?.derived ?? []) json[field] = undefined;
  const value = stringifyJson(json);
  // A character takes at most three bytes, and counting them exactly is slow.
  if (value.length * 3 > MAX_VALUE_BYTES && Buffer.byteLength(value) > MAX_VALUE_BYTES) {
    throw new RejectedError(`an event's JSON may take up to ${MAX_VALUE_BYTES / 2 ** 20} MiB`);
  }
  return value;
}
