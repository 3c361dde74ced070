import { z } from 'zod';
import type { Entry, Value } from '../../engine/config/document.js';
import { matchName, unknownName } from '../../base/names.js';
import type { Problems } from '../../engine/config/problems.js';
import { entriesOf, mapEntries, ValueReader } from '../../engine/config/values.js';
import { definitionOf, eventTypes, type EventDefinition, type EventType, type WeirEvent } from '../../engine/event.js';
import { readTime } from '../../base/time.js';
import { duration } from '../../base/quantities.js';

type Fields = Record<string, unknown>;

/** Where the virtual clock starts, in milliseconds, unless the events bring their own times. */
export const START = Date.UTC(2026, 0, 1);
const WHEN = {
  at: duration.optional(),
  time: z.iso
    .datetime({ offset: true })
    .transform((text) => readTime(text))
    .optional(),
};

export interface GivenEvents {
  events: WeirEvent[];
  /** The time that `at` counts from, in milliseconds. */
  start: number;
}

/** Reads events in their JSON form. One without `time` or `at` comes at the same time as the one before. */
export function readGivenEvents(
  items: readonly Value[],
  allowed: readonly EventType[] | undefined,
  problems: Problems,
): GivenEvents {
  const events: WeirEvent[] = [];
  let start = START;
  for (const [index, item] of items.entries()) {
    const definition = definitionFor(item, allowed, problems);
    const given = definition && readFields(item, definition, problems);
    if (!definition || !given) continue;
    const { at, time, ...fields } = given as Fields & { at?: number; time?: number };
    if (index === 0 && time !== undefined) start = Math.floor(time / 1000);
    const when = time ?? (at === undefined ? (events.at(-1)?.time ?? start * 1000) : Math.round((start + at) * 1000));
    const defaults = definition.testDefaults?.(index + 1, fields);
    const event = definition.schema.safeParse({ ...defaults, ...fields, time: when });
    if (event.success) events.push(event.data as WeirEvent);
    else
      problems.add(item.at, event.error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`).join('; '));
  }
  return { events, start };
}

function definitionFor(
  item: Value,
  allowed: readonly EventType[] | undefined,
  problems: Problems,
): EventDefinition | undefined {
  const entries = mapEntries(item, 'an event, such as { type: sighting, kind: announce }', problems);
  const value = entries.find(({ key }) => matchName(key, ['type']))?.value;
  const types = eventTypes().filter((type) => allowed?.includes(type) ?? true);
  if (value?.kind !== 'scalar') {
    if (item.kind === 'map') problems.add(item.at, `an event needs a "type": ${types.join(', ')}`);
    return undefined;
  }
  const type = matchName(value.text, eventTypes());
  if (type && types.includes(type)) return definitionOf(type);
  problems.add(
    value.at,
    type ? `no ${type} comes here, only ${types.join(', ')}` : unknownName('type', value.text, types),
  );
  return undefined;
}

function readFields(item: Value, definition: EventDefinition, problems: Problems): Fields | undefined {
  const { type, derived = [] } = definition;
  // `v` and derived fields are let through, so that a line from the jsonl sink can be pasted.
  const schema = (definition.schema as z.ZodObject).partial().extend({ ...WHEN, type: z.enum([type]) });
  const names = [...Object.keys(schema.shape), 'v', ...derived];
  const entries = Object.values(entriesOf(item, `${type} field`, names, problems)) as Entry[];
  return new ValueReader(type, { kind: 'map', at: item.at, entries }, problems).read(schema);
}
