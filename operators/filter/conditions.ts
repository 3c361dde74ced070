import { z } from 'zod';
import { causeOf } from '../../base/errors.js';
import type { OptionProblem } from '../../engine/component.js';
import { isTimeField } from '../../engine/fields.js';
import { shapeOfField, unknownField, wrongValue, type Incoming } from '../../engine/known-fields.js';
import { fieldOf, type WeirEvent } from '../../events/index.js';
import { isNumeric, readNumber, type Numeric } from '../../base/numbers.js';
import { readMoment } from '../../base/time.js';
import { byteSize } from '../../base/quantities.js';
import { compilePattern } from '../../base/pattern.js';
import { normalise } from '../../store/search/text.js';

const value = z.union([z.string(), z.number(), z.boolean()]);

interface Bound {
  amount: Numeric;
  isTime: boolean;
}

const bound = z.union([z.string(), z.number()]).transform((given, context): Bound => {
  const amount = typeof given === 'number' ? given : (readNumber(given) ?? byteSize.safeParse(given).data);
  if (amount !== undefined) return { amount, isTime: false };
  const time = readMoment(given);
  if (time !== undefined) return { amount: time, isTime: true };
  context.addIssue(`expected a number, a size such as 1GB or a time such as 2026-01-31T12:00:00Z`);
  return z.NEVER;
});

const pattern = z.string().transform((source, context) => {
  try {
    return compilePattern(source);
  } catch (error) {
    context.addIssue(causeOf(error));
    return z.NEVER;
  }
});

const comparisons = z.strictObject({
  min: bound.optional().describe('At least this number, size or time'),
  max: bound.optional().describe('At most this number, size or time'),
  contains: z.string().optional().describe('Has this text in it, compared as search compares'),
  matches: pattern.optional().describe('Matches this RE2 pattern, in any letter case'),
  exists: z.boolean().optional().describe('Is there and not empty, or with false the opposite'),
});

/** For each field a value, a list of allowed values, or comparisons. All must hold. */
export const conditions = z.record(z.string(), z.union([comparisons, z.array(value), value]));
export type Conditions = z.output<typeof conditions>;

/** Finds fields that no incoming event has, and values that a field never takes. */
export function checkConditions(all: Conditions, incoming: Incoming, path: OptionProblem['path']): OptionProblem[] {
  return Object.entries(all).flatMap(([field, condition]) => {
    const shape = shapeOfField(field, incoming) ?? (isTimeField(field) ? {} : undefined);
    if (!shape) return { path: [...path, field], message: unknownField(field, incoming) };
    if (typeof condition === 'object' && !Array.isArray(condition)) return [];
    const folded = { enum: shape.enum?.map((choice) => String(choice).toLowerCase()) };
    return [condition].flat().flatMap((one, index) => {
      const message = wrongValue(field, folded, String(one).toLowerCase());
      return message ? { path: [...path, field, ...(Array.isArray(condition) ? [index] : [])], message } : [];
    });
  });
}

/** The fields whose absence is a surprise: not those that `exists` asks about, nor those with an empty condition. */
export function neededFields(all: Conditions): string[] {
  const isNeeded = (condition: Conditions[string]): boolean =>
    typeof condition !== 'object' || (Object.keys(condition).length > 0 && !('exists' in condition));
  return Object.entries(all).flatMap(([field, condition]) => (isNeeded(condition) ? field : []));
}

/** Conditions whose parameters were left unset are empty and don't count. With none left, it gives nothing. */
export function compileConditions(all: Conditions): ((event: WeirEvent) => boolean) | undefined {
  const tests = Object.entries(all)
    .filter(([, condition]) => typeof condition !== 'object' || Object.keys(condition).length > 0)
    .map(([field, condition]) => ({ field, holds: compileCondition(condition) }));
  if (tests.length === 0) return undefined;
  return (event) => tests.every(({ field, holds }) => holds(valuesOf(event, field)));
}

/** A list is matched by any of its items, and a torrent's files by any path. */
function valuesOf(event: WeirEvent, field: string): unknown[] {
  if (event.type === 'torrent' && field.toLowerCase() === 'files') return event.files.map(({ path }) => path);
  return [fieldOf(event, field) ?? (isTimeField(field) ? event.time : [])].flat();
}

/** A row may hold a number as text, and a time in any form. Anything else is within no bound. */
function amountOf(value: unknown, { isTime }: Bound): Numeric {
  // An event's own time may be too near to 1970 to be known for one.
  if (isTime) return readMoment(value) ?? (isNumeric(value) ? value : NaN);
  return isNumeric(value) ? value : typeof value === 'string' ? (readNumber(value) ?? NaN) : NaN;
}

function compileCondition(condition: Conditions[string]): (values: unknown[]) => boolean {
  if (typeof condition !== 'object' || Array.isArray(condition)) {
    // As text and in any letter case, since --set gives only text and hashes are written both ways.
    const allowed = new Set([condition].flat().map((one) => String(one).toLowerCase()));
    return (values) => values.some((one) => allowed.has(String(one).toLowerCase()));
  }
  const { min, max, contains, matches, exists } = condition;
  const part = contains === undefined ? undefined : normalise(contains);
  const holds = (one: unknown): boolean =>
    (min === undefined || amountOf(one, min) >= min.amount) &&
    (max === undefined || amountOf(one, max) <= max.amount) &&
    (part === undefined || normalise(String(one)).includes(part)) &&
    (matches === undefined || matches(String(one)));
  if (exists === false) return (values) => values.every((one) => one === '');
  return (values) => values.some((one) => holds(one) && (!exists || one !== ''));
}
