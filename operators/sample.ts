import { hash } from 'node:crypto';
import { z } from 'zod';
import { stringifyJson } from '../base/json.js';
import { defineOperator } from '../engine/component.js';
import { keepIf } from '../engine/transform.js';
import { checkFields, keyBy, toJson, type WeirEvent } from '../events/index.js';

/** Twelve hex digits of a hash fit a double exactly. */
const DIGITS = 12;

export const sample = defineOperator({
  name: 'sample',
  summary: 'Keeps a fraction of the events. A hash decides, so a replay or a second crawler keeps the same ones.',
  delivery: 'Drops on purpose, and counts it. It keeps nothing, so a restart chooses the same events.',
  options: {
    fraction: z.number().min(0).max(1).describe('The share to keep, from 0 to 1'),
    by: z
      .array(z.string())
      .default([])
      .describe('Keep or drop together the events that agree on these fields. An event that has none of them passes'),
  },
  example: { fraction: 0.1, by: ['infohash'] },
  reads: ({ by }) => by,
  check: ({ by }, incoming) => checkFields(by, incoming, (_, index) => ['by', index]),
  create: ({ fraction, by }) =>
    keepIf((event) => {
      const key = by.length > 0 ? keyBy(event, by) : identityOf(event);
      return key === undefined || parseInt(hash('sha1', key).slice(0, DIGITS), 16) < fraction * 16 ** DIGITS;
    }, 'not sampled'),
});

/** Leaves out what depends on where the event came by: the order of fields, the data folder's key, `tokenize`. */
function identityOf(event: WeirEvent): string {
  const json = toJson(event);
  const fields = Object.keys(json).filter((name) => json[name] !== undefined && name !== 'peer' && name !== 'search');
  return stringifyJson([event.time, ...fields.sort().map((name) => json[name])]);
}
