/** Whether a pipeline has given the event a field besides those that are `known`. */
export function hasAddedFields(event: object, known: ReadonlySet<string>): boolean {
  for (const name in event) if (!known.has(name)) return true;
  return false;
}
