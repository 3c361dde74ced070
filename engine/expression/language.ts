import { Environment } from '@marcbachmann/cel-js';
import { LRUCache } from 'lru-cache';
import { compilePattern } from '../../base/pattern.js';
import { formatTime, MOMENT_FORMS, readMoment } from '../../base/time.js';

export const TIMESTAMP = 'google.protobuf.Timestamp';

/** Functions that only a translated expression calls end in this, since the library's own can't be replaced. */
export const OWN = '_own';

/** A `Date` stops at milliseconds. One that passes through an expression unchanged keeps the rest. */
type Timestamp = Date & { microseconds?: number };

export const timestampOf = (microseconds: number): Timestamp =>
  Object.assign(new Date(Math.floor(microseconds / 1000)), { microseconds });

export const isoOf = (time: Timestamp): string => formatTime(time.microseconds ?? time.getTime() * 1000);

const patterns = new LRUCache<string, (text: string) => boolean>({
  max: 1000,
  // Unlike a filter's conditions, CEL heeds letter case.
  memoMethod: (source) => compilePattern(`(?-i)${source}`),
});

export const patternOf = (source: string): ((text: string) => boolean) => patterns.memo(source);

function readTimestamp(text: string): Timestamp {
  const time = readMoment(text);
  if (time === undefined) throw new RangeError(`timestamp() expected ${MOMENT_FORMS}, not "${text.slice(0, 100)}"`);
  return timestampOf(time);
}

/** An item of a list or a map, or null where there is none. */
function itemOf(whole: unknown, key: string | number): unknown {
  if (typeof whole !== 'object' || whole === null || (Array.isArray(whole) && typeof key !== 'number')) return null;
  return Object.hasOwn(whole, key) ? ((whole as Record<string, unknown>)[key] ?? null) : null;
}

function sum(items: readonly unknown[]): number {
  if (items.some((item) => typeof item !== 'number')) throw new TypeError('sum() takes a list of numbers');
  return (items as readonly number[]).reduce((total, item) => total + item, 0);
}

/** CEL, with the few functions that it lacks for work on events. */
export const language = new Environment({
  unlistedVariablesAreDyn: true,
  homogeneousAggregateLiterals: false,
  limits: { maxAstNodes: 2000, maxDepth: 100 },
})
  .registerOperator('double % double', (a: number, b: number) => a % b)
  .registerFunction('abs(double): double', Math.abs)
  .registerFunction('ceil(double): double', Math.ceil)
  .registerFunction('floor(double): double', Math.floor)
  .registerFunction('round(double): double', Math.round)
  .registerFunction('round(double, double): double', (value: number, places: number) => Number(value.toFixed(places)))
  .registerFunction('min(double, double): double', Math.min)
  .registerFunction('max(double, double): double', Math.max)
  .registerFunction('list.sum(): double', sum)
  .registerFunction(`string(${TIMESTAMP}): string`, isoOf)
  .registerFunction('string.lower(): string', (text: string) => text.toLowerCase())
  .registerFunction('string.upper(): string', (text: string) => text.toUpperCase())
  .registerFunction('string.replace(string, string): string', (text: string, old: string, fresh: string) =>
    text.replaceAll(old, () => fresh),
  )
  // The library's `matches` backtracks, so a crawled name could hang the run.
  .registerFunction(`string.matches${OWN}(string): bool`, (text: string, source: string) => patternOf(source)(text))
  .registerFunction(`timestamp${OWN}(string): ${TIMESTAMP}`, readTimestamp)
  .registerFunction(`timestamp${OWN}(double): ${TIMESTAMP}`, (seconds: number) =>
    timestampOf(Math.round(seconds * 1e6)),
  )
  .registerFunction(`timestamp${OWN}(${TIMESTAMP}): ${TIMESTAMP}`, (time: Date) => time)
  .registerFunction(`item${OWN}(dyn, dyn): dyn`, itemOf);

/** A translation has more nodes than what a person wrote. */
export const TRANSLATED = { limits: { maxAstNodes: 20_000, maxDepth: 1000 } };

/** The library's message, in the words that the manual uses. */
export function inPlainWords(error: unknown): string {
  const { summary, message } = error as Error & { summary?: string };
  return (summary ?? message)
    .replace(/^no such overload: (.*)|^found no matching overload for '(.*)'/, "can't work out $1$2")
    .replace(/dyn<(.*?)>(?=$|[ ,)])/g, '$1')
    .replace(/\bdouble\b(?!\()/g, 'number')
    .replace(/google\.protobuf\.(\w+)/g, (_, type: string) => type.toLowerCase())
    .replaceAll(OWN, '');
}
