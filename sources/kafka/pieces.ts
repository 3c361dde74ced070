// A topic's messages as pieces for a stretch.
import type { Decode, Passed, Stretch } from '../../engine/pure.js';
import { PART_HEADER } from '../../protocols/kafka/parts.js';
import type { Received } from '../../protocols/kafka/reader.js';
import { MessageReader, typesGiven, type MessageOptions } from './message.js';

interface MessagePiece {
  /** In one, since each of kafkajs's buffers would be copied with the whole fetch that it is a part of. */
  values: Uint8Array;
  messages: { size: number; key: string | undefined; timestamp: string | undefined }[];
}

const impure = (): never => {
  throw new Error('this message is not pure');
};

/** A piece has neither headers nor offsets, so with `meta` there is none. */
export function pieceDecoder(options: MessageOptions): Decode<MessagePiece> | undefined {
  if (options.meta !== undefined) return undefined;
  const [reader, types] = [new MessageReader(options, impure), typesGiven(options)];
  return ({ values, messages }) => {
    let at = values.byteOffset;
    return messages.map(({ size, key, timestamp }) => {
      const value = Buffer.from(values.buffer, (at += size) - size, size);
      const event = reader.eventOf(0, {
        offset: '',
        value,
        key: key === undefined ? null : Buffer.from(key),
        timestamp,
      });
      return event && types.includes(event.type) ? event : impure();
    });
  };
}

/** A member must deliver in the step in which it checks its partitions. So messages pass before that, and wait here. */
export class PassedMessages {
  private readonly byFirst = new WeakMap<Received, { count: number; passed: Passed | undefined }>();

  constructor(private readonly stretch: Stretch) {}

  async pass(messages: readonly Received[]): Promise<void> {
    const [first] = messages;
    if (!first || !this.stretch.isOpen || messages.some(({ headers }) => headers?.[PART_HEADER])) return;
    const passed = await this.stretch.pass({
      values: Buffer.concat(messages.flatMap(({ value }) => value ?? [])),
      messages: messages.map(({ value, key, timestamp }) => ({
        size: value?.length ?? 0,
        key: key?.toString(),
        timestamp,
      })),
    } satisfies MessagePiece);
    this.byFirst.set(first, { count: messages.length, passed });
  }

  /** What has become of just these messages, if they have passed. */
  resultOf(messages: readonly Received[]): Passed | undefined {
    const known = messages[0] && this.byFirst.get(messages[0]);
    return known?.count === messages.length && this.stretch.isOpen ? known.passed : undefined;
  }
}
