import { stringifyJson } from '../../base/json.js';
import type { Scalar, Value } from '../../engine/config/document.js';
import { matchName, unknownName } from '../../base/names.js';
import type { Place } from '../../engine/config/problems.js';
import type { WeirEvent } from '../../engine/event.js';
import { fieldsOf } from '../../engine/fields.js';
import { toJson } from '../../engine/event-json.js';
import { readMoment } from '../../base/time.js';
import type { Expectation, Pattern } from './expectation.js';

export interface Arrival {
  event: WeirEvent;
  /** Milliseconds from the start. */
  at: number;
}

export interface Difference {
  at: Place;
  message: string;
}

/** Of each sort of difference, this many are shown. */
const MAX_SHOWN = 10;
const MAX_SHOWN_CHARACTERS = 300;
/** Besides a millisecond. Rates are fractions, so a paced event leaves a hair early or late. */
const TIME_TOLERANCE = 1e-5;

/** How the events that left a stream differ from what was expected. */
export function compare(
  { at, exactly, count, contains = [] }: Expectation,
  arrivals: readonly Arrival[],
): Difference[] {
  // A field that a pipeline adds to some events is absent from the others, and no mistake.
  const added = new Set<string>();
  for (const { event } of arrivals) for (const name in toJson(event, true)) added.add(name);
  if (exactly?.length === arrivals.length) {
    const inEvent = (arrival: Arrival, index: number): Difference[] =>
      differences(exactly[index] as Pattern, arrival, added).map(({ at, message }) => ({
        at,
        message: `event ${index + 1}: ${message}`,
      }));
    return shortened(arrivals.flatMap(inEvent));
  }
  const unmatched = new Set(arrivals.keys());
  const missing = (exactly ?? contains).filter((pattern) => {
    for (const index of unmatched) {
      if (differences(pattern, arrivals[index] as Arrival, added).length === 0) return !unmatched.delete(index);
    }
    return true;
  });
  const wanted = exactly?.length ?? count ?? arrivals.length;
  const surplus = exactly ? [...unmatched] : [];
  const describeSurplus = (index: number): Difference => {
    const json = { ...toJson((arrivals[index] as Arrival).event, true), v: undefined, search: undefined };
    return { at, message: `+ event ${index + 1}: ${show(json)}` };
  };
  return [
    ...(wanted === arrivals.length ? [] : [{ at, message: `expected ${events(wanted)}, got ${arrivals.length}` }]),
    ...shortened(missing.map(({ fields }) => ({ at: fields.at, message: `- missing: ${cut(asYaml(fields))}` }))),
    ...shortened(surplus.map(describeSurplus)),
  ];
}

function differences({ fields, leavesAt }: Pattern, { event, at }: Arrival, others: ReadonlySet<string>): Difference[] {
  // An optional field that the event lacks is still one of its fields.
  const absent = Object.fromEntries(
    [...new Set([...(fieldsOf(event.type) ?? []), ...others])].map((name) => [name, undefined]),
  );
  const found = differ(fields, { ...absent, ...toJson(event, true) }, '');
  if (leavesAt === undefined || Math.abs(at - leavesAt) < 1 + leavesAt * TIME_TOLERANCE) return found;
  return [
    ...found,
    { at: fields.at, message: `it left at ${Number((at / 1000).toPrecision(6))}s, expected ${leavesAt / 1000}s` },
  ];
}

/** A map need only have the keys that are expected. A list must match item for item. */
function differ(expected: Value, actual: unknown, path: string): Difference[] {
  if (expected.kind === 'map' && typeof actual === 'object' && actual !== null && !Array.isArray(actual)) {
    const names = Object.keys(actual);
    return expected.entries.flatMap(({ key, at, value }) => {
      const name = matchName(key, names);
      if (name === undefined) return { at, message: unknownName('field', key, names) };
      return differ(value, (actual as Record<string, unknown>)[name], path ? `${path}.${name}` : name);
    });
  }
  if (expected.kind === 'list' && Array.isArray(actual) && actual.length === expected.items.length) {
    return expected.items.flatMap((item, index) => differ(item, actual[index], `${path}[${index}]`));
  }
  if (expected.kind === 'scalar' && equals(expected, actual, path)) return [];
  return [{ at: expected.at, message: `${path} is ${show(actual)}, expected ${cut(asYaml(expected))}` }];
}

/** Text is compared as it was written, since YAML reads a hash of digits as a number. */
function equals({ value, text }: Scalar, actual: unknown, path: string): boolean {
  if (value === null) return actual === null || actual === undefined;
  if (typeof actual === 'bigint') return text === String(actual);
  if (typeof actual !== 'string') return value === actual;
  return text === actual || (path === 'time' && (readMoment(text) ?? NaN) === readMoment(actual));
}

function asYaml(value: Value): string {
  if (value.kind === 'list') return `[${value.items.map(asYaml).join(', ')}]`;
  if (value.kind === 'map')
    return `{ ${value.entries.map(({ key, value }) => `${key}: ${asYaml(value)}`).join(', ')} }`;
  return typeof value.value === 'string' ? JSON.stringify(value.text) : value.text || 'null';
}

function shortened(all: Difference[]): Difference[] {
  const next = all[MAX_SHOWN];
  return next ? [...all.slice(0, MAX_SHOWN), { at: next.at, message: `… and ${all.length - MAX_SHOWN} more` }] : all;
}

const show = (value: unknown): string => cut(stringifyJson(value) ?? 'absent');
const cut = (text: string): string =>
  text.length > MAX_SHOWN_CHARACTERS ? `${text.slice(0, MAX_SHOWN_CHARACTERS)}…` : text;
const events = (count: number): string => `${count} event${count === 1 ? '' : 's'}`;
