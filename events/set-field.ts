import { z } from 'zod';
import { causeOf, RejectedError } from '../base/errors.js';
import { isObject } from '../base/json.js';
import { readEventTime } from '../base/time.js';
import { isTimeField, sameLetters } from '../engine/fields.js';
import {
  fieldsIn,
  typesIn,
  withAdded,
  type FieldShape,
  type Incoming,
  type KnownFields,
} from '../engine/known-fields.js';
import { definitionOf, typeOfKind, type EventKind, type EventType, type WeirEvent } from './index.js';

/** With `isCopy`, the event is an earlier setter's result that nobody else has, so it may be changed. */
type Setter = (event: WeirEvent, value: unknown, isCopy?: boolean) => WeirEvent;

/** Gives a copy of an event with the field `name` set. A field of the event's own type must still fit that type. */
export function fieldSetter(name: string): Setter {
  const setters = new Map<EventType, Setter>();
  return (event, value, isCopy) => {
    let set = setters.get(event.type);
    if (!set) setters.set(event.type, (set = setterFor(event.type, name)));
    return set(event, value, isCopy);
  };
}

function setterFor(type: EventType, name: string): Setter {
  if (type === 'row') {
    return (event, value, isCopy) => {
      const row = event as WeirEvent & { type: 'row' };
      const time = name === 'time' ? timeFrom(value) : row.time;
      return { ...row, time, fields: withField(row.fields, name, value, isCopy) };
    };
  }
  if (isTimeField(name)) return (event, value) => ({ ...event, time: timeFrom(value) });
  const [own, schema] = ownField(type, name) ?? [];
  const reserved = reservedBy(type, name);
  if (reserved) throw new RejectedError(`${name}: ${reserved}`);
  if (!own || !schema) return (event, value, isCopy) => withField(event, name, value, isCopy);
  const derived = definitionOf(type)?.derived ?? [];
  return (event, value) => {
    const { data, error } = z.safeParse(schema, value ?? undefined);
    if (error) throw new RejectedError(`${own}: ${error.issues[0]?.message}`);
    const copy: Record<string, unknown> = withField(event, own, data);
    for (const stale of derived) delete copy[stale];
    return copy as WeirEvent;
  };
}

/** `a.b` is set within `a`, unless a field has that very name. */
export function withField<Fields extends object>(fields: Fields, name: string, value: unknown, isCopy = false): Fields {
  // V8 adds a field to a spread copy several times more slowly than to one that `assign` made.
  const copy = isCopy ? fields : Object.hasOwn(fields, '__proto__') ? { ...fields } : Object.assign({}, fields);
  const members = copy as Record<string, unknown>;
  const dot = name.indexOf('.');
  if (dot <= 0 || Object.hasOwn(fields, name)) {
    members[name] = value;
    return copy;
  }
  const head = name.slice(0, dot);
  const inner = (Object.hasOwn(members, head) ? members[head] : undefined) ?? {};
  if (!isObject(inner)) throw new RejectedError(`can't set ${name}: "${head}" is no object`);
  members[head] = withField(inner, name.slice(dot + 1), value);
  return copy;
}

function timeFrom(value: unknown): number {
  try {
    return readEventTime(value);
  } catch (error) {
    throw new RejectedError(`time: ${causeOf(error)}`);
  }
}

function ownField(type: EventType, name: string): [string, z.core.$ZodType] | undefined {
  const definition = definitionOf(type);
  if (!definition || definition.freeFields) return undefined;
  return Object.entries(definition.schema.shape).find(([own]) => sameLetters(own, name));
}

function reservedBy(type: EventType, name: string): string | undefined {
  const { freeFields, derived = [], computed = {} } = definitionOf(type) ?? {};
  const [head = name] = name.split('.');
  // What lies within one of its own fields could not be checked against its type.
  const isWithinOwn = head !== name && ownField(type, head) !== undefined;
  // A torrent's `content` is computed only while it is not set.
  const onlyComputed = Object.keys(computed).filter((field) => !ownField(type, field));
  const isTaken =
    !freeFields && (isWithinOwn || ['type', 'v', ...derived, ...onlyComputed].some((own) => sameLetters(own, head)));
  return isTaken
    ? `${type} events use this name for themselves; choose another, or make rows with "select" first`
    : undefined;
}

export function isOwnField(type: EventType, name: string): boolean {
  return Boolean(ownField(type, name) ?? reservedBy(type, name));
}

/** What is wrong with setting `name` to values of `shape` in these events. */
export function checkSetting(name: string, shape: FieldShape, incoming: Incoming): string[] {
  const sortOf = ({ type }: FieldShape): string =>
    type === 'integer' ? 'number' : typeof type === 'string' ? type : '';
  const problems = typesIn(incoming).flatMap((type) => {
    const [own] = isTimeField(name) ? [] : (ownField(type, name) ?? []);
    const [wanted, given] = [sortOf(fieldsIn(incoming, type).shapes.get(own ?? '') ?? {}), sortOf(shape)];
    const misfit = `the "${own}" of ${type} events must be of type ${wanted}, not ${given}; choose another name`;
    return reservedBy(type, name) ?? (wanted && given && wanted !== given ? misfit : []);
  });
  return problems.slice(0, 1);
}

/** What was derived from an event, such as a torrent's tokens, no longer holds once one of its own fields is set. */
export function kindAfterSetting(kind: EventKind, name: string): EventKind {
  const type = typeOfKind(kind);
  return !isTimeField(name) && ownField(type, name) ? type : kind;
}

export function withShape(fields: KnownFields, type: EventType, name: string, shape: FieldShape): KnownFields {
  return ownField(type, name) ? fields : withAdded(fields, { [name]: shape });
}
