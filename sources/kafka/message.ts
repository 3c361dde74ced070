import { isUtf8 } from 'node:buffer';
import { RejectedError } from '../../base/errors.js';
import { parseJson, stringifyJson } from '../../base/json.js';
import { readNumber } from '../../base/numbers.js';
import { formatTime, LATEST_TIME } from '../../base/time.js';
import type { EventType, WeirEvent } from '../../events/index.js';
import { readBack, rowMaker, type RowMaker, type TimeOptions } from '../../events/read-back.js';
import { fieldSetter, withField } from '../../events/set-field.js';
import { decodeWhole, NOT_UTF8 } from '../../protocols/input/decode.js';
import { PART_HEADER } from '../../protocols/kafka/parts.js';
import type { Received } from '../../protocols/kafka/reader.js';
import { PEER_KEY_HEADER } from '../../services/kafka-peer-keys.js';

export interface MessageOptions extends TimeOptions {
  topic: string;
  types: readonly EventType[];
  format: 'json' | 'text';
  meta?: string | undefined;
  encoding?: string | undefined;
}

export const typesGiven = ({ format, types }: MessageOptions): readonly EventType[] =>
  format === 'text' ? ['row'] : types;

/** A message that became a row's fields and failed then. The dead letter keeps those, with what `meta` added. */
export class BadRowError extends RejectedError {
  constructor(
    message: string,
    readonly input: string,
  ) {
    super(message);
  }
}

/** Turns a topic's messages into events. */
export class MessageReader {
  private readonly makeRow: RowMaker;
  private readonly setMeta: ReturnType<typeof fieldSetter> | undefined;

  constructor(
    private readonly options: MessageOptions,
    /** Dates a row whose message has no time either. */
    private readonly now: () => number,
  ) {
    this.makeRow = rowMaker(options);
    this.setMeta = options.meta === undefined ? undefined : fieldSetter(options.meta);
  }

  /** Undefined for an empty message. Throws for one that can't be read. */
  eventOf(partition: number, message: Received): WeirEvent | undefined {
    const { format, encoding, meta, types } = this.options;
    if (message.damage) throw new Error(message.damage);
    const bytes = message.value && encoding ? decodeWhole(message.value, encoding) : message.value;
    if (bytes && !isUtf8(bytes)) throw new Error(NOT_UTF8);
    const text = bytes?.toString() ?? '';
    if (text.trim() === '') return undefined;
    const rowOf = (given: Record<string, unknown>): WeirEvent & { type: 'row' } => {
      const fields = meta ? withField(given, meta, this.metaOf(partition, message), true) : given;
      try {
        return this.makeRow(fields, () => timeOf(message) ?? this.now(), message.key?.toString());
      } catch (error) {
        throw new BadRowError((error as Error).message, stringifyJson(fields));
      }
    };
    if (format === 'text') return rowOf({ line: text });
    const event = readBack(parseJson(text.trim()), types, rowOf);
    return this.setMeta && event.type !== 'row' ? this.setMeta(event, this.metaOf(partition, message), true) : event;
  }

  private metaOf(partition: number, message: Received): Record<string, unknown> {
    const time = timeOf(message);
    const headers = Object.entries(message.headers ?? {})
      .filter(([name]) => name !== PART_HEADER && name !== PEER_KEY_HEADER)
      .map(([name, value]): [string, unknown] => [name, Array.isArray(value) ? value.map(textOf) : textOf(value)]);
    return {
      key: textOf(message.key),
      headers: Object.fromEntries(headers),
      topic: this.options.topic,
      partition,
      offset: readNumber(message.offset),
      timestamp: time === undefined ? null : formatTime(time),
    };
  }
}

/** Old producers write -1. */
function timeOf({ timestamp }: Received): number | undefined {
  const time = Number(timestamp) * 1000;
  return time >= 0 && time <= LATEST_TIME ? time : undefined;
}

/** Bytes that are not text, such as a number in binary, are given in hex after 0x. */
function textOf(bytes: Buffer | string | null | undefined): string | null {
  if (!Buffer.isBuffer(bytes)) return bytes ?? null;
  return isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : `0x${bytes.toString('hex')}`;
}
