import { randomUUID } from 'node:crypto';
import { readNumber } from './numbers.js';

/** Each takes far more memory once parsed than its two bytes. The largest real torrents have 170,000 files. */
const MAX_CONTAINERS = 1_000_000;
const MAX_VALUES = 8_000_000;
const [QUOTE, BACKSLASH, COMMA, BRACE, BRACKET] = Buffer.from('"\\,{[');

const MAY_BE_SPECIAL = /(?:^|[:,[])\s*(?:-?\d{16}|NaN)/;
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
  if (!MAY_BE_SPECIAL.test(text)) return JSON.parse(text);
  const marked = text.replace(STRING_OR_NUMBER, (token) => {
    if (token === 'NaN') return 'null';
    const digits = LONG_WHOLE.exec(token)?.[1];
    return digits && !Number.isSafeInteger(Number(digits)) ? `"${MARK}${digits}"` : token;
  });
  let json: unknown;
  try {
    json = JSON.parse(marked);
  } catch {
    // The message should quote and count the text as it was given.
    json = JSON.parse(text);
  }
  return unmarked(json, onLong);
}

function unmarked(json: unknown, onLong: (digits: string) => unknown): unknown {
  if (typeof json === 'string') return json.startsWith(MARK) ? onLong(json.slice(MARK.length)) : json;
  if (typeof json !== 'object' || json === null) return json;
  const members = json as Record<string, unknown>;
  for (const name of Object.keys(members)) {
    if (name.startsWith(MARK)) throw new SyntaxError('a name in JSON needs quotes');
    members[name] = unmarked(members[name], onLong);
  }
  return json;
}

/** `JSON.stringify` that writes a `bigint` as its digits. Use it for anything that may hold a row's values. */
export function stringifyJson(value: unknown): string {
  if (!holdsBigint(value)) return JSON.stringify(value);
  return stringifyReplacing(value, (part) => part);
}

/** `stringifyJson` that writes what `replace` gives for each part. */
export function stringifyReplacing(value: unknown, replace: (part: unknown) => unknown): string {
  const text = JSON.stringify(value, (_, part: unknown) =>
    typeof part === 'bigint' ? `${MARK}${part}` : replace(part),
  );
  return text.replace(MARKED, '$1');
}

function holdsBigint(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return typeof value === 'bigint';
  if (Array.isArray(value)) return value.some(holdsBigint);
  for (const name in value) if (holdsBigint((value as Record<string, unknown>)[name])) return true;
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
