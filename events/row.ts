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
  size: ({ fields }) => JSON.stringify(fields).length,
  freeFields: ({ fields }) => fields,
  testDefaults: (number) => ({ key: String(number), fields: {} }),
});
