import { z } from 'zod';
import { stringifyJson } from '../base/json.js';
import { definitionOf, typeOfKind, type EventDefinition, type EventKind, type WeirEvent } from './event.js';

/** The names of a kind's fields. Undefined where they are not known before it runs. */
export function fieldsOf(kind: EventKind): string[] | undefined {
  const definition = definitionOf(typeOfKind(kind));
  if (!definition || definition.freeFields) return undefined;
  return Object.keys({ ...definition.schema.shape, ...definition.computed });
}

type Reader = (event: WeirEvent) => unknown;

/**
 * Reads one field of many events. `a.b` is the member `b` of `a`, unless a field has that very name. The fields that a
 * kind defines are found in any letter case.
 */
export function fieldReader(field: string): Reader {
  const path = pathOf(field);
  let type: string | undefined;
  let read: Reader;
  return (event) => {
    if (event.type !== type) read = readerFor(definitionOf((type = event.type)), path);
    return read(event);
  };
}

function readerFor(definition: EventDefinition | undefined, path: FieldPath): Reader {
  if (!definition) return (event) => valueAt(event, path);
  const { freeFields, computed = {}, schema } = definition;
  if (freeFields) return (event) => valueAt(freeFields(event), path);
  const { name, splits } = path;
  // A torrent's `content` is both: what its source stated, or else what its name suggests.
  if (Object.hasOwn(schema.shape, name) && !Object.hasOwn(computed, name))
    return (event) => (event as Record<string, unknown>)[name];
  const inAnyCase = (event: WeirEvent, wanted: string): unknown => {
    const isIt = (name: string): boolean => sameLetters(name, wanted);
    const own = Object.hasOwn(event, wanted) ? wanted : Object.keys(event).find(isIt);
    if (own !== undefined) return (event as Record<string, unknown>)[own];
    return computed[Object.keys(computed).find(isIt) ?? '']?.(event);
  };
  const [first] = splits;
  return (event) => {
    const value = valueAt(event, path);
    if (value !== undefined) return value;
    return first ? valueAt(inAnyCase(event, first.head), first.rest) : inAnyCase(event, name);
  };
}

/** A name, and each way to cut it at a dot into a field and what lies within that. */
export interface FieldPath {
  name: string;
  splits: { head: string; rest: FieldPath }[];
}

export function pathOf(field: string): FieldPath {
  const parts = field.split('.');
  // Built from the last part on, so that each rest is made once.
  const paths: FieldPath[] = [];
  for (let start = parts.length - 1; start >= 0; start--) {
    const splits = paths.map((rest, index) => ({ head: parts.slice(start, start + index + 1).join('.'), rest }));
    paths.unshift({ name: parts.slice(start).join('.'), splits });
  }
  return paths[0] as FieldPath;
}

/** A list's items are its members 0, 1 and so on. */
export function valueAt(whole: unknown, { name, splits }: FieldPath): unknown {
  const own = memberOf(whole, name);
  if (own !== undefined || typeof whole !== 'object') return own;
  for (const { head, rest } of splits) {
    const value = valueAt(memberOf(whole, head), rest);
    if (value !== undefined) return value;
  }
  return undefined;
}

function memberOf(whole: unknown, name: string): unknown {
  if (typeof whole !== 'object' || whole === null || !Object.hasOwn(whole, name)) return undefined;
  return name === 'length' && Array.isArray(whole) ? undefined : (whole as Record<string, unknown>)[name];
}

/** Names come from pipelines, so there are few. A program that takes them from data only empties this now and then. */
const readers = new Map<string, Reader>();
const MOST_READERS = 10_000;

/** `fieldReader` for a caller that keeps none. */
export function fieldOf(event: WeirEvent, field: string): unknown {
  let read = readers.get(field);
  if (!read) {
    if (readers.size === MOST_READERS) readers.clear();
    readers.set(field, (read = fieldReader(field)));
  }
  return read(event);
}

export const sameLetters = (a: string, b: string): boolean =>
  a.length === b.length && a.toLowerCase() === b.toLowerCase();

export const isTimeField = (field: string): boolean => sameLetters(field, 'time');

/** For an option that names a new field. */
export const fieldName = z
  .string()
  .min(1)
  .max(100)
  .refine((name) => !name.split('.').includes('__proto__'), 'choose another name');

/** Equal for two events exactly when they agree on `fields`. Undefined for an event that has none of them. */
export function keyBy(event: WeirEvent, fields: readonly string[]): string | undefined {
  const values = fields.map((field) => fieldOf(event, field));
  return values.some((value) => value !== undefined) ? stringifyJson(values) : undefined;
}
