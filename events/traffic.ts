import { z } from 'zod';
import { defineEvent, type EventOf } from '../engine/event.js';
import { count, originFields, shortHash, small, TEST_PEER } from './fields.js';

const fields = {
  /** A hash of the first message seen in that minute, so every replay of the same packets is the same observer. */
  observer: shortHash,
  /** A query's method, or `reply` or `error`. */
  method: z.string(),
  direction: z.enum(['in', 'out', 'unknown']),
  family: z.enum(['ipv4', 'ipv6']),
  client: z.string(),
  messages: count,
  /** `messages` for each second, so that replays of different parts of a minute add up. */
  by_second: z.array(z.uint32()).length(60),
  /** In a capture, hashes of some of these messages. Observers that share one saw the same traffic. */
  marks: z.array(count).optional(),
  ...originFields,
};

/**
 * How many DHT messages of one sort an observer has seen so far in the minute that starts at `time`. A later event for
 * the same minute, sort and observer replaces an earlier one: they must not be added up.
 */
export type Traffic = EventOf<'traffic', typeof fields>;

export const traffic = defineEvent({
  type: 'traffic',
  fields,
  key: ({ observer }) => observer,
  size: small,
  testDefaults: () => ({
    ...{ observer: TEST_PEER, method: 'ping', direction: 'in', family: 'ipv4', client: '', messages: 1 },
    by_second: [1, ...Array<number>(59).fill(0)],
  }),
});
