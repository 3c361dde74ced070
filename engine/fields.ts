import { z } from 'zod';
import { definitionOf, typeOfKind, type EventDefinition, type EventKind, type WeirEvent } from './event.js';

/** The names of a kind's fields. Undefined where they are not known before it runs. */
export function fieldsOf(kind: EventKind): string[] | undefined {
  const definition = definitionOf(typeOfKind(kind));
  if (!definition || definition.freeFields) return undefined;
  return Object.keys({ ...definition.schema.shape, ...definition.computed });
}

/** The fields that a kind defines are found in any letter case. */
export function fieldOf(event: WeirEvent, field: string): unknown {
  const definition = definitionOf(event.type);
  const values: Record<string, unknown> = definition?.freeFields?.(event) ?? event;
  if (Object.hasOwn(values, field)) return values[field];
  if (!definition || definition.freeFields) return undefined;
  const { computed = {}, schema } = definition;
  if (Object.hasOwn(computed, field)) return computed[field]?.(event);
  if (Object.hasOwn(schema.shape, field)) return undefined;
  const name = [...Object.keys(values), ...Object.keys(computed)].find((name) => sameLetters(name, field));
  return name && fieldOf(event, name);
}

/** `fieldOf` for one field of many events. It spares the search for an event that simply has the field. */
export function fieldReader(field: string): (event: WeirEvent) => unknown {
  let type: string | undefined;
  let isOwn = false;
  let freeFields: EventDefinition['freeFields'];
  return (event) => {
    if (event.type !== type) {
      type = event.type;
      const definition = definitionOf(type);
      freeFields = definition?.freeFields;
      isOwn = definition !== undefined && !freeFields && Object.hasOwn(definition.schema.shape, field);
    }
    if (isOwn) return (event as Record<string, unknown>)[field];
    const values = freeFields?.(event);
    return values && Object.hasOwn(values, field) ? values[field] : fieldOf(event, field);
  };
}

export const sameLetters = (a: string, b: string): boolean =>
  a.length === b.length && a.toLowerCase() === b.toLowerCase();

export const isTimeField = (field: string): boolean => sameLetters(field, 'time');

/** For an option that names a new field. */
export const fieldName = z
  .string()
  .min(1)
  .max(100)
  .refine((name) => name !== '__proto__', 'choose another name');

/** Equal for two events exactly when they agree on `fields`. Undefined for an event that has none of them. */
export function keyBy(event: WeirEvent, fields: readonly string[]): string | undefined {
  const values = fields.map((field) => fieldOf(event, field));
  return values.some((value) => value !== undefined) ? JSON.stringify(values) : undefined;
}

/** `keyBy` for keys that stay in memory. One string that can't be taken for a list's JSON is its own key, which is faster. */
export function quickKeyBy(event: WeirEvent, fields: readonly string[]): string | undefined {
  const only = fields.length === 1 ? fieldOf(event, fields[0] as string) : undefined;
  return typeof only === 'string' && only !== '' && !only.startsWith('[') ? only : keyBy(event, fields);
}
