import { createHmac } from 'node:crypto';
import { Environment } from '@marcbachmann/cel-js';
import { LRUCache } from 'lru-cache';
import { causeOf } from '../../base/errors.js';
import { parseJson } from '../../base/json.js';
import { isNumeric, narrowed, readNumber, type Numeric } from '../../base/numbers.js';
import { compileCapture, compilePattern } from '../../base/pattern.js';
import { DATE_ORDERS, formatTime, readTime } from '../../base/time.js';
import { OPERATIONS, sum } from './arithmetic.js';

export const TIMESTAMP = 'google.protobuf.Timestamp';

/** Functions that only a translated expression calls end in this, since the library's own can't be replaced. */
export const OWN = '_own';

/** A `Date` stops at milliseconds. One that passes through an expression unchanged keeps the rest. */
type Timestamp = Date & { microseconds?: number };

export const timestampOf = (microseconds: number): Timestamp =>
  Object.assign(new Date(Math.floor(microseconds / 1000)), { microseconds });

export const isoOf = (time: Timestamp): string => formatTime(time.microseconds ?? time.getTime() * 1000);

/** Unlike a filter's conditions, CEL heeds letter case. */
function cached<Compiled extends object>(compile: (source: string) => Compiled): (source: string) => Compiled {
  const cache = new LRUCache<string, Compiled>({ max: 1000, memoMethod: (source) => compile(`(?-i)${source}`) });
  return (source) => cache.memo(source);
}
export const patternOf = cached(compilePattern);
const captureOf = cached(compileCapture);

/** A number with fewer digits than the reader of times takes is seconds, as in CEL. */
const timestampOfNumber = (value: Numeric): Timestamp =>
  timestampOf(Math.abs(Number(value)) < 1e10 ? Math.round(Number(value) * 1e6) : readTime(value));

function timestampInOrder(text: string, given: string): Timestamp {
  const order = DATE_ORDERS.find((order) => order === given);
  if (!order) throw new RangeError(`timestamp() takes "dmy" or "mdy" after the text, not "${given.slice(0, 100)}"`);
  return timestampOf(readTime(text, order));
}

function jsonIn(text: string): unknown {
  try {
    return parseJson(text);
  } catch (error) {
    throw new SyntaxError(`json(): ${causeOf(error)}`, { cause: error });
  }
}

function wholeIn(value: unknown): Numeric {
  const number = typeof value === 'string' && /^[-+]?\d+$/.test(value) ? readNumber(value) : value;
  if (typeof number === 'bigint') return number;
  if (Number.isFinite(number)) return narrowed(BigInt(Math.trunc(number as number)));
  throw new RangeError(
    `int() can't make a whole number of ${typeof value === 'string' ? `"${value.slice(0, 100)}"` : 'this'}`,
  );
}

/** A key is named and not written out, since messages and dead letters quote their expression. */
export function keyIn(variable: string): string {
  const key = process.env[variable];
  if (!key) throw new RangeError(`hmac() needs its key in the environment variable ${variable}, which is not set`);
  return key;
}

function hmac(value: unknown, variable: string): string | null {
  if (value === null) return null;
  if (typeof value !== 'string' && !isNumeric(value)) throw new TypeError('hmac() takes text or a number');
  return createHmac('sha256', keyIn(variable)).update(String(value)).digest('hex');
}

/** An item of a list or a map, or null where there is none. */
function itemOf(whole: unknown, key: string | number): unknown {
  if (typeof whole !== 'object' || whole === null || (Array.isArray(whole) && typeof key !== 'number')) return null;
  return Object.hasOwn(whole, key) ? ((whole as Record<string, unknown>)[key] ?? null) : null;
}

/** CEL, with the few functions that it lacks for work on events. To it, a whole number beyond 2^53 is an `int`. */
export const language = new Environment({
  unlistedVariablesAreDyn: true,
  homogeneousAggregateLiterals: false,
  limits: { maxAstNodes: 2000, maxDepth: 100 },
})
  .registerOperator('double % double', (a: number, b: number) => a % b)
  .registerFunction('abs(double): double', Math.abs)
  .registerFunction('abs(int): dyn', (whole: bigint) => (whole < 0 ? -whole : whole))
  .registerFunction('round(double, double): double', (value: number, places: number) => Number(value.toFixed(places)))
  .registerFunction('round(int, double): dyn', (whole: bigint) => whole)
  .registerFunction('list.sum(): double', sum)
  .registerFunction(`string(${TIMESTAMP}): string`, isoOf)
  .registerFunction('string.lower(): string', (text: string) => text.toLowerCase())
  .registerFunction('string.upper(): string', (text: string) => text.toUpperCase())
  .registerFunction('string.replace(string, string): string', (text: string, old: string, fresh: string) =>
    text.replaceAll(old, () => fresh),
  )
  .registerFunction('string.capture(string): dyn', (text: string, source: string) => captureOf(source)(text))
  .registerFunction('json(string): dyn', jsonIn)
  .registerFunction('hmac(dyn, string): string', hmac)
  // The library's `matches` backtracks, so a crawled name could hang the run.
  .registerFunction(`string.matches${OWN}(string): bool`, (text: string, source: string) => patternOf(source)(text))
  .registerFunction(`timestamp${OWN}(string): ${TIMESTAMP}`, (text: string) => timestampOf(readTime(text)))
  .registerFunction(`timestamp${OWN}(string, string): ${TIMESTAMP}`, timestampInOrder)
  .registerFunction(`timestamp${OWN}(double): ${TIMESTAMP}`, timestampOfNumber)
  .registerFunction(`timestamp${OWN}(int): ${TIMESTAMP}`, timestampOfNumber)
  .registerFunction(`timestamp${OWN}(${TIMESTAMP}): ${TIMESTAMP}`, (time: Date) => time)
  .registerFunction(`item${OWN}(dyn, dyn): dyn`, itemOf)
  // For `type()`, to which every number is the same.
  .registerFunction(`rounded${OWN}(dyn): dyn`, (value: unknown) => (isNumeric(value) ? Number(value) : value));

for (const { name, work } of Object.values(OPERATIONS)) language.registerFunction(`${name}${OWN}(dyn, dyn): dyn`, work);
for (const type of ['double', 'int', 'string']) language.registerFunction(`int${OWN}(${type}): double`, wholeIn);
for (const name of ['ceil', 'floor', 'round'] as const) {
  language.registerFunction(`${name}(double): double`, (value: number) => Math[name](value));
  language.registerFunction(`${name}(int): dyn`, (whole: bigint) => whole);
}
for (const types of ['double, double', 'double, int', 'int, double', 'int, int']) {
  language.registerFunction(`min(${types}): double`, (a: Numeric, b: Numeric) => (b < a ? b : a));
  language.registerFunction(`max(${types}): double`, (a: Numeric, b: Numeric) => (b > a ? b : a));
}

/** A translation has more nodes than what a person wrote. */
export const TRANSLATED = { limits: { maxAstNodes: 20_000, maxDepth: 3000 } };

/** The library's message, in the words that the manual uses. */
export function inPlainWords(error: unknown): string {
  const { summary, message } = error as Error & { summary?: string };
  return (summary ?? message)
    .replace(/^no such overload: (.*)|^found no matching overload for '(.*)'/, "can't work out $1$2")
    .replace(/dyn<(.*?)>(?=$|[ ,)])/g, '$1')
    .replace(/(?<!")\b(double|int)\b(?![("])/g, 'number')
    .replace(/google\.protobuf\.(\w+)/g, (_, type: string) => type.toLowerCase())
    .replaceAll(OWN, '');
}
