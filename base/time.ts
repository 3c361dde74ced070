import { z } from 'zod';
import { causeOf } from './errors.js';
import { excerptOf } from './json.js';
import { isNumeric } from './numbers.js';
import { spelledAsIso, TimeError, type DateOrder } from './spelled-time.js';

export { AmbiguousDateError, DATE_ORDERS, TimeError, type DateOrder } from './spelled-time.js';

/** ClickHouse's `Date` ends in 2149. */
export const LATEST_TIME = Date.UTC(2149, 0) * 1000;

export const MOMENT_FORMS = 'a time such as 2026-03-01, "2026-03-01 14:30", 2026-03-01T14:30:05+01:00 or 1772375405';

const ISO = /^(\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d)(?:\.(\d+))?(?:Z|([+-])([01]\d|2[0-3]):([0-5]\d))?$/;
/** Seconds from 1973 to 2286, with three more digits for each finer unit down to nanoseconds. */
const UNIX = /^([1-9]\d{8,9})((?:\d{3}){0,3})(?:\.(\d+))?$/;
/** 202603011430 may be a date and a minute, or Unix milliseconds in 1976. */
const DATE_AND_MINUTE = /^(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d[0-2]\d[0-5]\d$/;
const LONGEST_TEXT = 120;

/** Events come many to a second, and `Date` takes longer over a time than JSON does over the whole event. */
let latestWritten = { second: NaN, text: '' };
let latestRead = latestWritten;

/** ISO 8601 in UTC, to the microsecond. */
export function formatTime(microseconds: number): string {
  const second = Math.floor(microseconds / 1e6);
  if (second !== latestWritten.second) {
    latestWritten = { second, text: new Date(second * 1000).toISOString().slice(0, -'000Z'.length) };
  }
  return `${latestWritten.text}${String(microseconds - second * 1e6).padStart(6, '0')}Z`;
}

/**
 * Microseconds since 1970, from ISO 8601, a Unix number, or a time as mail, logs and spreadsheets write it. It is in UTC
 * unless it names a zone. Anything else is a `TimeError`.
 */
export function readTime(value: unknown, order?: DateOrder): number {
  const text = typeof value === 'string' || isNumeric(value) ? String(value).trim() : '';
  const time =
    text.length > LONGEST_TEXT ? undefined : (fromIso(text) ?? fromUnix(text) ?? fromIso(spelledAsIso(text, order)));
  if (time === undefined) throw new TimeError(`expected ${MOMENT_FORMS}, not ${excerptOf(value)}`);
  return time;
}

/** `readTime` for an event's own time, which the store must be able to hold. */
export function readEventTime(value: unknown, order?: DateOrder): number {
  const time = readTime(value, order);
  if (time < 0 || time > LATEST_TIME) throw new TimeError(`expected a time from 1970 to 2148, not ${excerptOf(value)}`);
  return time;
}

/** `readTime` for a value that may well be something else. */
export function readMoment(value: unknown): number | undefined {
  try {
    return readTime(value);
  } catch {
    return undefined;
  }
}

function fromIso(text: string): number | undefined {
  const match = ISO.exec(text);
  if (!match) return undefined;
  const [, start = '', fraction = '', sign, hours, minutes] = match;
  if (start !== latestRead.text) {
    const date = new Date(`${start.replace(' ', 'T')}Z`);
    // `Date` would read 30 February as a day in March.
    if (date.getUTCDate() !== Number(start.slice(8, 10))) return undefined;
    latestRead = { second: date.getTime() / 1000, text: start };
  }
  const offset = sign ? (Number(hours) * 60 + Number(minutes)) * (sign === '-' ? -60 : 60) : 0;
  return (latestRead.second - offset) * 1e6 + microsecondsOf(fraction);
}

function fromUnix(text: string): number | undefined {
  const [, seconds, finer = '', fraction = ''] = UNIX.exec(text) ?? [];
  if (!seconds) return undefined;
  if (DATE_AND_MINUTE.test(text)) throw new TimeError(`${text} could be a date and a minute, or Unix milliseconds`);
  return Number(seconds) * 1e6 + microsecondsOf(finer + fraction);
}

const microsecondsOf = (fraction: string): number => Number(fraction.slice(0, 6).padEnd(6, '0'));

/** For an option. */
export const moment = z.union([z.string(), z.number()], `expected ${MOMENT_FORMS}`).transform((value, context) => {
  try {
    return readTime(value);
  } catch (error) {
    context.addIssue(causeOf(error));
    return z.NEVER;
  }
});
