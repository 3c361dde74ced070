import { z } from 'zod';
import { defineEvent, type EventOf } from '../engine/event.js';

const fields = {
  /** The key of the event that it was made from. */
  key: z.string(),
  fields: z.record(z.string(), z.unknown()),
};

/** Fields of a pipeline's own choosing. Sinks write `fields` alone. */
export type Row = EventOf<'row', typeof fields>;

export const row = defineEvent({
  type: 'row',
  fields,
  key: ({ key }) => key,
  size: ({ fields }) => roughLength(fields),
  freeFields: ({ fields }) => fields,
  testDefaults: (number) => ({ key: String(number), fields: {} }),
});

/** About the length of its JSON, which would take as long to write as the row takes to store. */
function roughLength(value: unknown): number {
  if (typeof value === 'string') return value.length;
  if (typeof value !== 'object' || value === null) return 8;
  if (Array.isArray(value)) return value.reduce((sum: number, item) => sum + roughLength(item), 8);
  let length = 0;
  for (const name in value) length += name.length + roughLength((value as Record<string, unknown>)[name]);
  return length;
}
