import { z } from 'zod';
import { RejectedError } from '../base/errors.js';
import { unknownName } from '../base/names.js';
import { formatTime, parseTime } from '../base/time.js';
import { definitionOf, eventDefinitions, type EventType, type WeirEvent } from './event.js';

/** Goes up only when an older reader would misread the form. New optional fields leave it alone. */
export const JSON_VERSION = 1;

/** The one JSON form of an event, used by every sink and source. */
export function toJson(event: WeirEvent, keepAddresses = false): Record<string, unknown> {
  const definition = definitionOf(event.type);
  if (definition?.freeFields) return { ...definition.freeFields(event) };
  const json: Record<string, unknown> = { v: JSON_VERSION, ...event, time: formatTime(timeOf(event)) };
  if (!keepAddresses) for (const name of definition?.addresses ?? []) if (name in json) json[name] = undefined;
  return json;
}

/** The JSON form for other programs: without what Weir derives for itself, such as a torrent's search tokens. */
export function toBareJson(event: WeirEvent, keepAddresses = false): Record<string, unknown> {
  const json = toJson(event, keepAddresses);
  for (const name of definitionOf(event.type)?.derived ?? []) json[name] = undefined;
  return json;
}

/** An event made in plain JavaScript may lack its time. */
export function timeOf({ type, time }: WeirEvent): number {
  if (typeof time === 'number' && time >= 0 && time <= Number.MAX_SAFE_INTEGER) return Math.floor(time);
  throw new RejectedError(`this ${type} event needs a "time" in microseconds since 1970, not ${String(time)}`);
}

/** The types whose JSON form says what it is. */
export function readableTypes(): EventType[] {
  return eventDefinitions().flatMap(({ type, freeFields }) => (freeFields ? [] : (type as EventType)));
}

const envelope = z.object({
  v: z.int().max(JSON_VERSION, 'written by a newer Weir').default(JSON_VERSION),
  type: z.string(),
  time: z.iso.datetime({ offset: true }),
});

/** Reads the JSON form, with any field that a plug-in added, or throws a `RejectedError` that names the field at fault. */
export function fromJson(json: unknown): WeirEvent {
  const { type, time } = parse(envelope, json);
  const definition = definitionOf(type);
  if (!definition || definition.freeFields)
    throw new RejectedError(`type: ${unknownName('type', type, readableTypes())}`);
  const given = json as Record<string, unknown>;
  const event: Record<string, unknown> = parse(definition.schema, { ...given, time: parseTime(time) });
  for (const name in given) {
    if (!(name in event) && name !== 'v' && !definition.derived?.includes(name)) event[name] = given[name];
  }
  return event as WeirEvent;
}

/** Compiled schemas read several times faster. They are made on first use, which most commands never reach. */
const compiled = new WeakMap<z.ZodType, z.ZodType>();

export function parse<Value>(schema: z.ZodType<Value>, json: unknown): Value {
  if (!compiled.has(schema)) compiled.set(schema, z.compile(schema));
  const result = (compiled.get(schema) as z.ZodType<Value>).safeParse(json);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  throw new RejectedError(`${issue?.path.join('.') || 'event'}: ${issue?.message}`);
}
