import { z } from 'zod';
import { RejectedError } from '../base/errors.js';
import { unknownName } from '../base/names.js';
import { formatTime, moment } from '../base/time.js';
import { definitionOf, eventDefinitions, type EventDefinition, type EventType, type WeirEvent } from './event.js';

/** Goes up only when an older reader would misread the form. New optional fields leave it alone. */
export const JSON_VERSION = 1;

/** The one JSON form of an event, used by every sink and source. */
export function toJson(event: WeirEvent, keepAddresses = false): Record<string, unknown> {
  const definition = definitionOf(event.type);
  if (definition?.freeFields) return { ...definition.freeFields(event) };
  const json: Record<string, unknown> = Object.assign({ v: JSON_VERSION }, event);
  json.time = formatTime(timeOf(event));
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
});

/** A kind's JSON form, and the names in it that are not a pipeline's additions. */
const forms = new WeakMap<EventDefinition, { schema: z.ZodType; names: Set<string> }>();

/** Reads the JSON form, with any field that a plug-in added, or throws a `RejectedError` that names the field at fault. */
export function fromJson(json: unknown): WeirEvent {
  const { type } = parse(envelope, json);
  const definition = definitionOf(type);
  if (!definition || definition.freeFields)
    throw new RejectedError(`type: ${unknownName('type', type, readableTypes())}`);
  const { schema, names } = forms.get(definition) ?? formOf(definition);
  const given = json as Record<string, unknown>;
  const event = parse(schema, given) as Record<string, unknown>;
  for (const name in given) if (!names.has(name) && !(name in event)) event[name] = given[name];
  return event as WeirEvent;
}

function formOf(definition: EventDefinition): { schema: z.ZodType; names: Set<string> } {
  const { shape } = definition.schema;
  const schema = z.object({ ...shape, time: moment.pipe(shape.time) });
  const form = { schema, names: new Set(['v', ...Object.keys(shape), ...(definition.derived ?? [])]) };
  forms.set(definition, form);
  return form;
}

/** Compiled schemas read several times faster. They are made on first use, which most commands never reach. */
const compiled = new WeakMap<z.ZodType, z.ZodType>();

export function parse<Value>(schema: z.ZodType<Value>, json: unknown): Value {
  let parser = compiled.get(schema) as z.ZodType<Value> | undefined;
  if (!parser) compiled.set(schema, (parser = z.compile(schema)));
  const result = parser.safeParse(json);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  throw new RejectedError(`${issue?.path.join('.') || 'event'}: ${issue?.message}`);
}
