import type { OptionProblem } from './component.js';
import { unknownName } from '../base/names.js';
import { fieldOf, fieldsOf, type EventKind, type WeirEvent } from '../events/index.js';

/** A problem for each of `fields` that none of the incoming kinds has. `pathOf` leads to where it is written. */
export function checkFields(
  fields: readonly string[],
  incoming: readonly EventKind[],
  pathOf: (field: string, index: number) => OptionProblem['path'],
): OptionProblem[] {
  const lists = incoming.map(fieldsOf);
  if (lists.length === 0 || lists.includes(undefined)) return [];
  const known = [...new Set(lists.flatMap((list) => list ?? []))];
  return fields.flatMap((field, index) =>
    known.includes(field.toLowerCase())
      ? []
      : [{ path: pathOf(field, index), message: unknownName('field', field, known) }],
  );
}

/** Equal for two events exactly when they agree on `fields`. Undefined for an event that has none of them. */
export function keyBy(event: WeirEvent, fields: readonly string[]): string | undefined {
  const values = fields.map((field) => fieldOf(event, field));
  return values.some((value) => value !== undefined) ? JSON.stringify(values) : undefined;
}
