import { z } from 'zod';
import { RejectedError } from '../base/errors.js';
import { formatTime, parseTime } from '../base/time.js';
import { EVENT_SCHEMAS, type WeirEvent } from '../events/index.js';

/** Goes up only when an older reader would misread the form. New optional fields leave it alone. */
export const JSON_VERSION = 1;

/** The one JSON form of an event, used by every sink and source. */
export function toJson(event: WeirEvent, keepAddresses = false): Record<string, unknown> {
  const json: Record<string, unknown> =
    event.type === 'row' ? { ...event.fields } : { v: JSON_VERSION, ...event, time: formatTime(event.time) };
  if (event.type === 'sighting' && !keepAddresses) json.address = json.port = undefined;
  return json;
}

const envelope = z.object({
  v: z.int().max(JSON_VERSION, 'written by a newer Weir').default(JSON_VERSION),
  type: z.enum(Object.keys(EVENT_SCHEMAS) as (keyof typeof EVENT_SCHEMAS)[]),
  time: z.iso.datetime({ offset: true }),
});

/** Reads the JSON form, or throws a `RejectedError` that names the field at fault. */
export function fromJson(json: unknown): WeirEvent {
  const { type, time } = parse(envelope, json);
  return parse<WeirEvent>(EVENT_SCHEMAS[type], { ...(json as object), time: parseTime(time) });
}

/** Compiled schemas read several times faster. They are made on first use, which most commands never reach. */
const compiled = new Map<z.ZodType, z.ZodType>();

function parse<Value>(schema: z.ZodType<Value>, json: unknown): Value {
  if (!compiled.has(schema)) compiled.set(schema, z.compile(schema));
  const result = (compiled.get(schema) as z.ZodType<Value>).safeParse(json);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  throw new RejectedError(`${issue?.path.join('.') || 'event'}: ${issue?.message}`);
}
