import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { increasingTime } from '../base/clock.js';
import { defineSource } from '../engine/component.js';
import { causeOf, UsageError } from '../base/errors.js';
import { fieldName } from '../engine/fields.js';
import { withAdded, type KnownFields } from '../engine/known-fields.js';
import { MissingFields } from '../engine/missing-fields.js';
import { eventTypes, type WeirEvent } from '../events/index.js';
import { duration } from '../base/quantities.js';
import { MOMENT_FORMS, readMoment } from '../base/time.js';
import type { Outlet } from '../engine/source.js';
import type { Stage } from '../engine/stage.js';
import { encodingOption } from '../protocols/input/decode.js';
import { GroupMember, type MemberOptions } from '../protocols/kafka/member.js';
import type { Reader, Received } from '../protocols/kafka/reader.js';
import { TopicHistory } from '../protocols/kafka/topic-history.js';
import { timeFields, timeOptions } from '../events/read-back.js';
import { typesOption } from '../events/types-option.js';
import { PartitionLanes } from '../services/kafka-lanes.js';
import { peerKeyWatcher } from '../services/kafka-peer-keys.js';
import {
  checkKafkaOptions,
  clusterOf,
  kafkaError,
  kafkaOptions,
  noteReached,
  TOPIC_FORM,
  TOPIC_NAME,
} from '../services/kafka.js';
import { BadRowError, MessageReader, typesGiven, type MessageOptions } from './kafka/message.js';
import { PassedMessages, pieceDecoder } from './kafka/pieces.js';

const start = z.string().transform((text, context): MemberOptions['start'] => {
  const word = text.trim().toLowerCase();
  if (word === 'beginning' || word === 'end') return word;
  const time = readMoment(text);
  if (time !== undefined) return Math.max(0, Math.floor(time / 1000));
  context.addIssue(`expected beginning, end or ${MOMENT_FORMS}, not "${text}"`);
  return z.NEVER;
});

const LINE_FIELDS: KnownFields = { shapes: new Map([['line', { type: 'string' }]]), isOpen: false };

/** A stage's `run` is called again after each failure. */
const histories = new WeakMap<Stage, TopicHistory>();

export const kafkaSource = defineSource({
  name: 'kafka',
  summary: 'Reads events, JSON rows or text from a Kafka topic in a consumer group.',
  delivery:
    'At least once: an offset is committed when all before it is stored. A kill or a rebalance repeats what was ' +
    'uncommitted. Messages that Kafka deletes unread are lost, with a warning.',
  gives: eventTypes,
  givesWith: typesGiven,
  fieldsWith: ({ format, meta }, fields) =>
    withAdded(format === 'text' ? LINE_FIELDS : fields, meta ? { [meta]: { type: 'object' } } : {}),
  options: {
    ...kafkaOptions,
    topic: z.string().regex(TOPIC_NAME, `expected ${TOPIC_FORM}`).describe("The topic's name"),
    group: z.string().min(1).max(249).describe("Processes with the same group share the topic's partitions"),
    types: typesOption,
    format: z.enum(['json', 'text']).default('json').describe('With text, each message is a row with the field line'),
    meta: fieldName
      .optional()
      .describe("A field for the record's key, headers, topic, partition, offset and timestamp"),
    ...timeOptions,
    encoding: encodingOption,
    start: start
      .prefault('beginning')
      .describe(
        'Where a new group starts: beginning, end or a time, in UTC unless it has an offset. A known group goes on where it was',
      ),
    stop_at_end: z.boolean().default(false).describe('End after reading what the topic held at the start'),
    session_timeout: duration
      .refine((ms) => ms >= 2000 && ms <= 3_600_000, 'expected 2s to 1h')
      .prefault('30s')
      .describe("How long a dead member's partitions wait before the others take them"),
  },
  example: { brokers: ['localhost:9092'], topic: 'torrents', group: 'store', types: ['torrent'] },
  check: checkKafkaOptions,
  pure: { module: import.meta.url, work: pieceDecoder },
  async run(options, outlet, stage) {
    const { settings, clock } = stage.run;
    if (settings.offline) throw new UsageError(`${stage.id}: this command runs offline, so it can't read from Kafka`);
    const history = histories.get(stage) ?? new TopicHistory();
    histories.set(stage, history);
    const membership: MemberOptions = {
      topic: options.topic,
      // A dry run must not take partitions away from the real group.
      group: settings.dry ? `weir-dry-${randomUUID()}` : options.group,
      start: history.wasRecreated ? 'beginning' : options.start,
      stopAtEnd: options.stop_at_end,
      sessionTimeout: Math.round(options.session_timeout),
      commits: !settings.dry,
      history,
    };
    const missing = new MissingFields(timeFields(options), (message) => stage.warn(`time: ${message}`));
    const reader = readerFor(options, missing, outlet, stage);
    const cluster = await clusterOf(options);
    // After a restart, what the last member delivered may still fill the window.
    await outlet.deliver([]);
    if (outlet.signal.aborted) return;
    const member = new GroupMember(cluster, membership, reader, clock);
    stage.gauges.set('lag', () => member.lag);
    await member.read().catch((error: unknown) => {
      throw kafkaError(error, options, stage);
    });
    missing.end();
  },
});

function readerFor(
  options: MessageOptions & { group: string },
  missing: MissingFields,
  outlet: Outlet<WeirEvent>,
  stage: Stage,
): Reader {
  const { topic, group } = options;
  const [reader, types] = [new MessageReader(options, increasingTime(stage.run.clock)), typesGiven(options)];
  const watchKeys = peerKeyWatcher(stage, topic);
  const eventOf = (partition: number, message: Received): WeirEvent | undefined => {
    try {
      const event = reader.eventOf(partition, message);
      if (event) missing.see(event);
      if (event && types.includes(event.type)) return event;
      stage.drop(event ? 'other type' : 'empty message');
    } catch (error) {
      const input = error instanceof BadRowError ? error.input : (message.value?.toString().trim() ?? '');
      stage.fail(input, `${topic}, partition ${partition}, offset ${message.offset}: ${causeOf(error)}`);
    }
    stage.in++;
    return undefined;
  };
  const windows = new PartitionLanes(stage);
  const passing = stage.stretch && new PassedMessages(stage.stretch);
  return {
    signal: outlet.signal,
    windows,
    prepare: (messages) => (missing.isLooking ? undefined : passing?.pass(messages)),
    take(partition, messages, commit) {
      messages.forEach(watchKeys);
      const [passed, lane] = [passing?.resultOf(messages), windows.laneOf(partition)];
      if (passed) return outlet.deliverPassed(passed, commit, lane);
      const events = messages.map((message) => eventOf(partition, message)).filter((event) => event !== undefined);
      return outlet.deliver(events, commit, lane);
    },
    settled: () => outlet.settled(),
    onConnected: () => noteReached(stage),
    onJoined(partitions) {
      const share =
        partitions.length > 0
          ? `partitions ${partitions.toSorted((a, b) => a - b).join(', ')}`
          : 'none of the partitions';
      stage.info(`reads ${share} of ${topic} in the group ${group}`);
    },
    onExpired: () =>
      stage.warn(`Kafka deleted messages of ${topic} before the group read them; going on from the oldest`),
    onCommitTrouble(cause) {
      if (cause === undefined) return stage.info(`commits for ${topic} work again`);
      stage.warn(`commits for ${topic} keep failing, so a restart would repeat what is read meanwhile: ${cause}`);
    },
    onUnfinished({ partition, offset }) {
      stage.in++;
      stage.drop('unfinished parts');
      stage.warn(`${topic}, partition ${partition}, offset ${offset}: the rest of this event's parts never came`);
    },
  };
}
