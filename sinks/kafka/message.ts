import { RejectedError } from '../../base/errors.js';
import { excerptOf, stringifyJson } from '../../base/json.js';
import type { TextTemplate } from '../../engine/expression/text-template.js';
import { definitionOf, keyOf, toBareJson, type WeirEvent } from '../../events/index.js';
import { MAX_VALUE_BYTES } from '../../protocols/kafka/parts.js';
import { MAX_KEY_CHARACTERS, type Outgoing } from '../../protocols/kafka/producer.js';
import { TOPIC_FORM, TOPIC_NAME } from '../../services/kafka.js';

/** With the key, they must leave space for a value in the smallest `message_bytes`. */
const MAX_HEADER_BYTES = 8192;

export interface MessageTemplates {
  topic: TextTemplate;
  key?: TextTemplate | undefined;
  value?: TextTemplate | undefined;
  headers: Record<string, TextTemplate>;
}

export function topicOf(event: WeirEvent, { topic }: MessageTemplates): string {
  if (topic.expressions.length === 0) return topic.source;
  const name = topic.textFor(event);
  // Kafka keeps names that start so for itself.
  if (TOPIC_NAME.test(name) && !name.startsWith('__')) return name;
  throw new RejectedError(`topic: expected ${TOPIC_FORM}, not ${excerptOf(name)}`);
}

export function messageOf(given: WeirEvent, templates: MessageTemplates, keepsAddresses: boolean): Outgoing {
  const hasTemplates = templates.key ?? templates.value ?? Object.values(templates.headers)[0];
  const event = hasTemplates && !keepsAddresses ? withoutAddresses(given) : given;
  const key = templates.key?.textFor(event);
  if (key && key.length > MAX_KEY_CHARACTERS)
    throw new RejectedError(`a key may have up to ${MAX_KEY_CHARACTERS} characters`);
  // A torrent's search text is several times its size, and a reader derives it again.
  const value = templates.value?.textFor(event) ?? stringifyJson(toBareJson(event, keepsAddresses));
  // A character takes at most three bytes, and counting them exactly is slow.
  if (value.length * 3 > MAX_VALUE_BYTES && Buffer.byteLength(value) > MAX_VALUE_BYTES) {
    throw new RejectedError(`an event's JSON may take up to ${MAX_VALUE_BYTES / 2 ** 20} MiB`);
  }
  return { key: key ?? keyOf(given), value, headers: hasTemplates && headersOf(event, templates) };
}

/** A header without a value is left out. */
function headersOf(event: WeirEvent, { headers }: MessageTemplates): Record<string, string> {
  const filled = Object.entries(headers)
    .map(([name, template]) => [name, template.textFor(event)] as const)
    .filter(([, text]) => text !== '');
  if (Buffer.byteLength(filled.flat().join('')) > MAX_HEADER_BYTES) {
    throw new RejectedError(`a message's headers may take up to ${MAX_HEADER_BYTES / 1024} KiB`);
  }
  return Object.fromEntries(filled);
}

function withoutAddresses(event: WeirEvent): WeirEvent {
  const { addresses = [] } = definitionOf(event.type) ?? {};
  return { ...event, ...Object.fromEntries(addresses.map((name) => [name, undefined])) };
}
