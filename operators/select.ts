import { z } from 'zod';
import { formatTime } from '../base/time.js';
import { defineOperator, type OptionProblem } from '../engine/component.js';
import { isTimeField } from '../engine/fields.js';
import { checkAddresses, shapeOfField } from '../engine/known-fields.js';
import { transform } from '../engine/transform.js';
import { checkFields, eventKinds, fieldOf, keyOf, toJson, type Row, type WeirEvent } from '../events/index.js';

const NO_FIELDS = 'none of the fields';

const options = {
  fields: z
    .array(z.string().min(1))
    .min(1)
    .describe('The fields to keep, in order. One that an event lacks is null; an event that lacks them all is dropped'),
  rename: z.record(z.string(), z.string().min(1)).default({}).describe('New names for some of them, as old: new'),
  keep_addresses: z
    .boolean()
    .default(false)
    .describe("Allow a sighting's address and port. Sinks and dead letters write a row as it is"),
};
type Options = z.output<z.ZodObject<typeof options>>;

export const select = defineOperator({
  name: 'select',
  summary: 'Turns each event into a row of chosen and renamed fields.',
  delivery: 'Passes a row on at once, or counts a drop.',
  takes: eventKinds,
  gives: ['row'],
  options,
  example: { fields: ['infohash', 'name', 'size'], rename: { size: 'bytes' } },
  check: (options, incoming) => [
    // Every event has a time, even a row without such a field.
    ...options.fields.flatMap((field, index) =>
      isTimeField(field) ? [] : checkFields([field], incoming, () => ['fields', index]),
    ),
    ...checkAddresses('select', options.keep_addresses ? [] : options.fields, incoming, (_, index) => [
      'fields',
      index,
    ]),
    ...checkNames(options),
  ],
  fieldsWith: (options, _, incoming) => ({
    shapes: new Map(
      namesOf(options).map((name, index) => [name, shapeOfField(options.fields[index] ?? '', incoming) ?? {}]),
    ),
    isOpen: false,
  }),
  reads: ({ fields }) => fields,
  pure: { module: import.meta.url, work: change, dropsAs: NO_FIELDS },
  create: (options) => transform(change(options), NO_FIELDS),
});

function change(options: Options): (event: WeirEvent) => Row | undefined {
  const names = namesOf(options);
  return (event) => {
    const json = toJson(event, options.keep_addresses);
    const values = options.fields.map((field) => valueOf(event, json, field));
    if (values.every((value) => value === undefined)) return undefined;
    const fields = Object.fromEntries(names.map((name, index) => [name, values[index] ?? null]));
    return { type: 'row', time: event.time, key: keyOf(event), fields };
  };
}

/** As the JSON form has it, where that has the field at all. */
function valueOf(event: WeirEvent, json: Record<string, unknown>, field: string): unknown {
  const isNamed = (name: string): boolean => event.type !== 'row' && name.toLowerCase() === field.toLowerCase();
  const name = Object.hasOwn(json, field) ? field : Object.keys(json).find(isNamed);
  if (name !== undefined) return json[name];
  return isTimeField(field) ? formatTime(event.time) : fieldOf(event, field);
}

function namesOf({ fields, rename }: Options): string[] {
  const renamed = new Map(Object.entries(rename));
  return fields.map((field) => renamed.get(field) ?? field);
}

function checkNames(options: Options): OptionProblem[] {
  const strays = Object.keys(options.rename).filter((field) => !options.fields.includes(field));
  const repeats = namesOf(options).flatMap((name, index, names) =>
    names.indexOf(name) < index ? { path: ['fields', index], message: `two fields would be named "${name}"` } : [],
  );
  const message = 'it is not among "fields"; a renaming is written "old: new"';
  return [...strays.map((field) => ({ path: ['rename', field], message })), ...repeats];
}
