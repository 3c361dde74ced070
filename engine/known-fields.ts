import { z } from 'zod';
import { isObject } from '../base/json.js';
import { unknownName } from '../base/names.js';
import type { OptionProblem } from './option-problem.js';
import { definitionOf, eventTypes, typeOfKind, type EventKind, type EventType } from './event.js';
import { pathOf, sameLetters, type FieldPath } from './fields.js';

/** What a field may hold, as JSON Schema. `{}` is anything. */
export type FieldShape = z.core.JSONSchema.JSONSchema;

/** What a pipeline's check knows about the fields of one type of event, at one point of a stream. */
export interface KnownFields {
  shapes: ReadonlyMap<string, FieldShape>;
  /** There may be others, as in rows from a file, so no name is a mistake. */
  isOpen: boolean;
}

/** The kinds of event that reach a component, with their fields where those differ from the kind's own. */
export interface Incoming extends ReadonlyArray<EventKind> {
  readonly fields?: ReadonlyMap<EventType, KnownFields>;
}

export const TIME_SHAPE: FieldShape = { type: 'string', format: 'date-time' };

const shapesOfSchema = new WeakMap<z.ZodType, Record<string, FieldShape>>();

export function shapesOf(schema: z.ZodObject): Record<string, FieldShape> {
  const shapes = shapesOfSchema.get(schema) ?? z.toJSONSchema(schema, { unrepresentable: 'any' }).properties;
  shapesOfSchema.set(schema, shapes as Record<string, FieldShape>);
  return shapes as Record<string, FieldShape>;
}

/** The fields that every event of a type has. */
function ownFields(type: EventType): KnownFields {
  const definition = definitionOf(type);
  if (!definition || definition.freeFields) return { shapes: new Map(), isOpen: true };
  const shapes = new Map(Object.entries(shapesOf(definition.schema)));
  for (const name in definition.computed) shapes.set(name, {});
  // Every type, since a condition may name one that a parameter has switched off.
  shapes.set('type', { type: 'string', enum: eventTypes() }).set('time', TIME_SHAPE);
  return { shapes, isOpen: false };
}

/** For a source of rows. Without `names`, they may have any field. */
export function rowFields(names: readonly string[] | undefined, shape: FieldShape = {}): KnownFields {
  return { shapes: new Map(names?.map((name) => [name, shape])), isOpen: !names };
}

export function typesIn(incoming: Incoming): EventType[] {
  return [...new Set(incoming.map(typeOfKind))];
}

export function fieldsIn(incoming: Incoming, type: EventType): KnownFields {
  return incoming.fields?.get(type) ?? ownFields(type);
}

export function incomingOf(kinds: readonly EventKind[], fieldsOfType: (type: EventType) => KnownFields): Incoming {
  const fields = new Map(typesIn(kinds).map((type) => [type, fieldsOfType(type)]));
  return Object.assign([...new Set(kinds)], { fields });
}

export function withAdded({ shapes, isOpen }: KnownFields, added: Record<string, FieldShape>): KnownFields {
  return { shapes: new Map([...shapes, ...Object.entries(added)]), isOpen };
}

/** For events that come by any of several ways. */
export function eitherOf(ways: readonly KnownFields[]): KnownFields {
  const shapes = new Map<string, FieldShape>();
  for (const [name, shape] of ways.flatMap((way) => [...way.shapes])) {
    shapes.set(name, commonShape([shapes.get(name) ?? shape, shape]));
  }
  const isOpen = ways.some((way) => way.isOpen);
  return { shapes: isOpen && ways.length > 1 ? new Map([...shapes.keys()].map((name) => [name, {}])) : shapes, isOpen };
}

function commonShape([first = {}, ...others]: readonly FieldShape[]): FieldShape {
  if (others.every((other) => other === first)) return first;
  if (others.some(({ type, format }) => !first.type || type !== first.type || format !== first.format)) return {};
  const sets = [first, ...others].map((shape) => shape.enum);
  const values = sets.every(Boolean) ? [...new Set(sets.flatMap((set) => set ?? []))] : undefined;
  return { type: first.type, format: first.format, enum: values };
}

/** What `field` holds in the incoming events that have it. Undefined if none can. */
export function shapeOfField(field: string, incoming: Incoming): FieldShape | undefined {
  if (incoming.length === 0) return {};
  const found = typesIn(incoming).flatMap((type): FieldShape[] => {
    const { shapes, isOpen } = fieldsIn(incoming, type);
    // As `fieldOf` finds them: a row's fields only as they are spelt.
    const isRow = definitionOf(type)?.freeFields !== undefined;
    const named = (wanted: string): FieldShape | undefined =>
      shapes.get(wanted) ?? (isRow ? undefined : [...shapes].find(([name]) => sameLetters(name, wanted))?.[1]);
    // `map` declares a field that it sets within another by its whole path.
    const hasMembers = [...shapes.keys()].some((name) => name.startsWith(`${field}.`));
    const shape = shapeAt(named, pathOf(field)) ?? (isOpen || hasMembers ? {} : undefined);
    return shape ? [shape] : [];
  });
  return found.length > 0 ? commonShape(found) : undefined;
}

function shapeAt(named: (name: string) => FieldShape | undefined, { name, splits }: FieldPath): FieldShape | undefined {
  const within = splits.map(({ head, rest }) => {
    const whole = named(head);
    return whole && shapeAt((member) => memberShape(whole, member), rest);
  });
  return named(name) ?? within.find(Boolean);
}

function memberShape(
  { type, items, properties, additionalProperties }: FieldShape,
  name: string,
): FieldShape | undefined {
  if (type === 'array') return /^\d+$/.test(name) ? (isObject(items) ? items : {}) : undefined;
  if (type !== undefined && type !== 'object') return undefined;
  const member = properties && Object.hasOwn(properties, name) ? properties[name] : undefined;
  return isObject(member) ? member : additionalProperties === false ? undefined : {};
}

/** Whether a field of this very name is known to arrive. */
export function declaresField(field: string, incoming: Incoming): boolean {
  return typesIn(incoming).some((type) => fieldsIn(incoming, type).shapes.has(field));
}

export function unknownField(field: string, incoming: Incoming): string {
  const names = typesIn(incoming).flatMap((type) => [...fieldsIn(incoming, type).shapes.keys()]);
  return unknownName('field', field, [...new Set(names)]);
}

/** A problem for each of `fields` that no incoming event has. `placeOf` leads to where it is written. */
export function checkFields(
  fields: readonly string[],
  incoming: Incoming,
  placeOf: (field: string, index: number) => OptionProblem['path'],
): OptionProblem[] {
  return fields.flatMap((field, index) =>
    shapeOfField(field, incoming) ? [] : { path: placeOf(field, index), message: unknownField(field, incoming) },
  );
}

/** What is wrong with comparing a field to `value`, if the field takes only some values and that is none of them. */
export function wrongValue(field: string, { enum: values }: FieldShape, value: string): string | undefined {
  const choices = values?.map(String);
  return choices && !choices.includes(value) ? unknownName(field, value, choices) : undefined;
}

/** Whether `field` tells where a person is, in any of the incoming events or, if those are not known, in any event. */
export function isAddress(field: string, incoming: Incoming): boolean {
  const types = incoming.length > 0 ? typesIn(incoming) : eventTypes();
  return types.some((type) => definitionOf(type)?.addresses?.some((name) => sameLetters(name, field)));
}

/** Like `checkFields`, for fields that `component` would write out although it has no `keep_addresses`. */
export function checkAddresses(
  component: string,
  fields: readonly string[],
  incoming: Incoming,
  placeOf: (field: string, index: number) => OptionProblem['path'],
): OptionProblem[] {
  const message = `this would write where peers are; if you mean to, give ${component} "keep_addresses: true"`;
  return fields.flatMap((field, index) => (isAddress(field, incoming) ? { path: placeOf(field, index), message } : []));
}
