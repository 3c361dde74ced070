import { RejectedError } from '../../base/errors.js';
import { stringifyJson } from '../../base/json.js';

/** Whether a pipeline has given the event a field besides those that are `known`. */
export function hasAddedFields(event: object, known: ReadonlySet<string>): boolean {
  for (const name in event) if (!known.has(name)) return true;
  return false;
}

/** What `lookup`, `map` or a plug-in added, as text. Null has none. */
export function addedFieldsOf(event: object, known: ReadonlySet<string>): [name: string, text: string | undefined][] {
  const added: [string, string | undefined][] = [];
  for (const name in event) {
    const value = known.has(name) ? undefined : (event as Record<string, unknown>)[name];
    if (value !== undefined) added.push([name, value === null ? undefined : textOf(name, value)]);
  }
  return added;
}

function textOf(name: string, value: unknown): string {
  if (typeof value === 'string') return value;
  try {
    // A function has no JSON.
    return stringifyJson(value).toString();
  } catch {
    throw new RejectedError(`the field "${name}" has no JSON form`);
  }
}
