import { RejectedError } from '../../base/errors.js';
import { stringifyJson } from '../../base/json.js';

/** Gives a test of whether an event has only fields that are `known`. */
export function plainness(known: ReadonlySet<string>): (event: object) => boolean {
  // Events mostly have the same fields in the same order, and comparing names is quicker than looking them up.
  const last: string[] = [];
  return (event) => {
    let index = 0;
    for (const name in event) {
      if (name !== last[index] && !known.has(name)) return false;
      last[index++] = name;
    }
    return true;
  };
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
