import { sameLetters } from '../../engine/fields.js';
import { eitherOf, fieldsIn, typesIn, type Incoming, type KnownFields } from '../../engine/known-fields.js';
import { definitionOf, keyOf, toJson, type EventType, type WeirEvent } from '../../events/index.js';

/** Whether an event is no longer of its type without one of `fields`. */
export function needsAny(type: EventType, fields: readonly string[]): boolean {
  const definition = definitionOf(type);
  if (!definition || definition.freeFields) return false;
  const isOptional = (schema: unknown): boolean => (schema as { type?: string }).type === 'optional';
  return Object.entries(definition.schema.shape).some(([name, schema]) => !isOptional(schema) && isAmong(name, fields));
}

export function fieldRemover(fields: readonly string[], keepAddresses: boolean): (event: WeirEvent) => WeirEvent {
  const becomesRow = new Map<EventType, boolean>();
  const nested = fields.filter((field) => field.includes('.'));
  return (event) => {
    const { type, time } = event;
    if (type === 'row') return { ...event, fields: fields.reduce(withoutPath, event.fields) };
    if (!becomesRow.has(type)) becomesRow.set(type, needsAny(type, fields));
    const pruned = nested.reduce(withoutPath, event);
    if (!becomesRow.get(type)) return without(pruned, (name) => isAmong(name, fields));
    const gone = [...fields, ...leftOutOfRow(type, keepAddresses)];
    return {
      type: 'row',
      time,
      key: keyOf(event),
      fields: without(toJson(pruned, true), (name) => isAmong(name, gone)),
    };
  };
}

/** The fields of the events that leave as `type`. Rows may be made from several types. */
export function fieldsAfterRemoval(
  incoming: Incoming,
  type: EventType,
  fields: readonly string[],
  keepAddresses: boolean,
): KnownFields {
  const origins = typesIn(incoming).filter((origin) => (needsAny(origin, fields) ? 'row' : origin) === type);
  return eitherOf(
    origins.map((origin) => {
      const { shapes, isOpen } = fieldsIn(incoming, origin);
      const gone = origin === type ? fields : [...fields, ...leftOutOfRow(origin, keepAddresses)];
      const stays = (name: string): boolean => (origin === 'row' ? !gone.includes(name) : !isAmong(name, gone));
      return { shapes: new Map([...shapes].filter(([name]) => stays(name))), isOpen };
    }),
  );
}

/** With `v` and `type`, a source would take the row for a whole event and refuse it. */
function leftOutOfRow(type: EventType, keepAddresses: boolean): string[] {
  const { addresses = [], derived = [], computed = {} } = definitionOf(type) ?? {};
  return ['v', 'type', ...derived, ...Object.keys(computed), ...(keepAddresses ? [] : addresses)];
}

const isAmong = (name: string, names: readonly string[]): boolean => names.some((other) => sameLetters(name, other));

/** Without the field of this very name, and without the nested one that it spells. */
function withoutPath<Whole>(whole: Whole, path: string): Whole {
  if (typeof whole !== 'object' || whole === null) return whole;
  const kept = Object.entries(whole).flatMap(([name, value]: [string, unknown]): [string, unknown][] => {
    if (name === path) return [];
    return [[name, path.startsWith(`${name}.`) ? withoutPath(value, path.slice(name.length + 1)) : value]];
  });
  return (Array.isArray(whole) ? kept.map(([, item]) => item) : Object.fromEntries(kept)) as Whole;
}

function without<Fields extends object>(fields: Fields, isGone: (name: string) => boolean): Fields {
  return Object.fromEntries(Object.entries(fields).filter(([name]) => !isGone(name))) as Fields;
}
