import { randomUUID } from 'node:crypto';
import { readNumber } from './numbers.js';

/** Each takes far more memory once parsed than its two bytes. The largest real torrents have 170,000 files. */
const MAX_CONTAINERS = 1_000_000;
const MAX_VALUES = 8_000_000;
const [QUOTE, BACKSLASH, COMMA, BRACE, BRACKET] = Buffer.from('"\\,{[');

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"?|-?\d[\d.eE+-]*|NaN/g;
const LONG_WHOLE = /^(-?[1-9]\d{15,})(?:\.0+)?$/;
/** Node 20's JSON has no hook for a number's digits, so they pass through it as text with a mark that no input has. */
const MARK = randomUUID();
const MARKED = new RegExp(`"${MARK}(-?\\d+)"`, 'g');

export function isObject(json: unknown): json is Record<string, unknown> {
  return typeof json === 'object' && json !== null && !Array.isArray(json);
}

/**
 * `JSON.parse` for outside text. A whole number that a double would round is given to `onLong`, and by default becomes
 * a `bigint`. Python's `NaN` is null. Text that would unfold into gigabytes is a `RangeError`.
 */
export function parseJson(text: string, onLong: (digits: string) => unknown = readNumber): unknown {
  if (text.length > MAX_CONTAINERS) refuseCrowded(text);
  let fault: unknown;
  try {
    const json: unknown = JSON.parse(text);
    if (!holds(json, isRounded)) return json;
  } catch (error) {
    if (!text.includes('NaN')) throw error;
    fault = error;
  }
  const marked = text.replace(STRING_OR_NUMBER, (token) => {
    if (token === 'NaN') return 'null';
    const digits = LONG_WHOLE.exec(token)?.[1];
    if (digits && isRounded(Number(digits))) return `"${MARK}${digits}"`;
    if (Math.abs(Number(token)) === Infinity) throw new RangeError(`the number ${token.slice(0, 100)} is too large`);
    return token;
  });
  try {
    return unmarked(JSON.parse(marked), onLong);
  } catch (error) {
    // The message should quote and count the text as it was given.
    throw error instanceof SyntaxError ? fault : error;
  }
}

const isRounded = (value: unknown): boolean => typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER;
const isBigint = (value: unknown): boolean => typeof value === 'bigint';

function unmarked(json: unknown, onLong: (digits: string) => unknown): unknown {
  if (typeof json === 'string') return json.startsWith(MARK) ? onLong(json.slice(MARK.length)) : json;
  if (typeof json !== 'object' || json === null) return json;
  const members = json as Record<string, unknown>;
  for (const name of Object.keys(members)) {
    if (name.startsWith(MARK)) throw new SyntaxError();
    members[name] = unmarked(members[name], onLong);
  }
  return json;
}

/** `JSON.stringify` that writes a `bigint` as its digits. Use it for anything that may hold a row's values. */
export function stringifyJson(value: unknown): string {
  if (!holds(value, isBigint)) return JSON.stringify(value);
  return stringifyReplacing(value, (part) => part);
}

/** `stringifyJson` that writes what `replace` gives for each part. */
export function stringifyReplacing(value: unknown, replace: (part: unknown) => unknown): string {
  const text = JSON.stringify(value, (_, part: unknown) =>
    typeof part === 'bigint' ? `${MARK}${part}` : replace(part),
  );
  return text.replace(MARKED, '$1');
}

/** Whether any of the plain values within `whole` passes `test`. */
function holds(whole: unknown, test: (value: unknown) => boolean): boolean {
  if (typeof whole !== 'object' || whole === null) return test(whole);
  if (Array.isArray(whole)) return whole.some((item) => holds(item, test));
  for (const name in whole) if (holds((whole as Record<string, unknown>)[name], test)) return true;
  return false;
}

/** The start of a value, for a message. */
export function excerptOf(value: unknown): string {
  return value === undefined ? 'nothing' : stringifyJson(value).slice(0, 100);
}

function refuseCrowded(text: string): void {
  let [containers, values, isInString] = [0, 0, false];
  for (let at = 0; at < text.length && containers <= MAX_CONTAINERS && values <= MAX_VALUES; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) isInString = !isInString;
    else if (isInString) at += code === BACKSLASH ? 1 : 0;
    else if (code === COMMA) values++;
    else if (code === BRACE || code === BRACKET) containers++;
  }
  if (containers > MAX_CONTAINERS || values > MAX_VALUES) {
    const [most, mostValues] = [MAX_CONTAINERS, MAX_VALUES].map((limit) => limit.toLocaleString('en'));
    throw new RangeError(`a row may hold up to ${most} objects and lists, and ${mostValues} values`);
  }
}
