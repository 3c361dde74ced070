import { z } from 'zod';
import { duration } from '../../base/quantities.js';
import type { OptionProblem } from '../../engine/component.js';
import { fieldName, isTimeField } from '../../engine/fields.js';
import { checkAddresses, checkFields, shapeOfField, TIME_SHAPE } from '../../engine/known-fields.js';
import type { FieldShape, Incoming, KnownFields } from '../../engine/known-fields.js';

const MAX_FIELDS = 100;
const fieldsByName = z.record(fieldName, z.string().min(1)).default({});

export const options = {
  every: duration
    .refine((ms) => ms >= 1 && Number.isInteger(ms), 'expected a whole number of milliseconds, and at least one')
    .describe("A window's length. Windows start at its multiples since 1970, in UTC"),
  by: z.array(fieldName).default([]).describe('A row is given for each set of values that these fields take'),
  count: fieldName.optional().describe('A name for the number of events'),
  sum: fieldsByName.describe('Totals, each as name: field'),
  avg: fieldsByName.describe('Means, each as name: field'),
  min: fieldsByName.describe('Least numbers or times, each as name: field'),
  max: fieldsByName.describe('Greatest numbers or times, each as name: field'),
  uniq: fieldsByName.describe('Exact numbers of distinct values, each as name: field'),
  lateness: duration.prefault('10s').describe('How long after its end a window still takes events, by their own time'),
  max_keys: z.int().min(1).max(15_000_000).default(1_000_000).describe('The most rows in all open windows together'),
  max_distinct: z.int().min(1).max(15_000_000).default(5_000_000).describe('The most values that uniq holds for them'),
  keep_addresses: z.boolean().default(false).describe("Allow a sighting's address and port in the rows"),
};
export type Options = z.output<z.ZodObject<typeof options>>;

export interface Figure {
  kind: 'sum' | 'avg' | 'min' | 'max' | 'uniq';
  name: string;
  field: string;
}

export function figuresOf(options: Options): Figure[] {
  return (['sum', 'avg', 'min', 'max', 'uniq'] as const).flatMap((kind) =>
    Object.entries(options[kind]).map(([name, field]) => ({ kind, name, field })),
  );
}

export function checkOptions(options: Options, incoming: Incoming): OptionProblem[] {
  const { by, count, keep_addresses } = options;
  const figures = figuresOf(options);
  const results = [
    ...by.map((name, index) => ({ name, path: ['by', index] })),
    ...(count === undefined ? [] : [{ name: count, path: ['count'] }]),
    ...figures.map(({ kind, name }) => ({ name, path: [kind, name] })),
  ];
  if (results.length === 0) return [{ path: [], message: 'needs "by", "count", "sum", "avg", "min", "max" or "uniq"' }];
  if (results.length > MAX_FIELDS) return [{ path: [], message: `a row may have up to ${MAX_FIELDS} fields` }];
  const clashes = results.flatMap(({ name, path }, index) => {
    if (isTimeField(name)) return { path, message: 'every row has its window\'s start as "time"' };
    const isRepeat = results.findIndex((other) => other.name === name) < index;
    return isRepeat ? { path, message: `two fields would be named "${name}"` } : [];
  });
  return [
    ...clashes,
    ...checkFields(by, incoming, (_, index) => ['by', index]),
    ...checkAddresses('aggregate', keep_addresses ? [] : by, incoming, (_, index) => ['by', index]),
    ...figures.flatMap((figure) => checkFigure(figure, keep_addresses, incoming)),
  ];
}

function checkFigure({ kind, name, field }: Figure, keepAddresses: boolean, incoming: Incoming): OptionProblem[] {
  const path = [kind, name];
  if (isTimeField(field)) return kind === 'sum' || kind === 'avg' ? [{ path, message: "times can't be added up" }] : [];
  const unknown = checkFields([field], incoming, () => path);
  if (unknown.length > 0 || kind === 'uniq') return unknown;
  const { type = 'number' } = shapeOfField(field, incoming) ?? {};
  if (type === 'number' || type === 'integer' || typeof type !== 'string') {
    return checkAddresses('aggregate', keepAddresses ? [] : [field], incoming, () => path);
  }
  return [{ path, message: `"${field}" is of type ${type}; make a number of it with "map", as by double(${field})` }];
}

export function fieldsOfRows(options: Options, incoming: Incoming): KnownFields {
  const shapes = new Map<string, FieldShape>([['time', TIME_SHAPE]]);
  for (const field of options.by) shapes.set(field, shapeOfField(field, incoming) ?? {});
  if (options.count !== undefined) shapes.set(options.count, { type: 'integer' });
  for (const { kind, name, field } of figuresOf(options)) {
    shapes.set(name, kind !== 'uniq' && isTimeField(field) ? TIME_SHAPE : { type: 'number' });
  }
  return { shapes, isOpen: false };
}
