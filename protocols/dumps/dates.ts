import { LATEST_TIME, readMoment } from '../../base/time.js';
import { FormatError } from '../format-error.js';
import { AmbiguityError } from './record.js';

export const DATE_ORDERS = ['dmy', 'mdy'] as const;
export type DateOrder = (typeof DATE_ORDERS)[number];

const MONTHS = 'january february march april may june july august september october november december'.split(' ');
/** An optional weekday, three parts of a date, and what follows them. */
const SPELLED_DATE = /^(?:(?:mon|tue|wed|thu|fri|sat|sun)\w*,? )?(\w+)([-./ ]) ?(\w+)[-./ ,] ?(\d+)\b,? ?(.*)$/;
const SPELLED_TIME = /^(\d\d?)(:\d\d(?::\d\d(?:\.\d+)?)?) ?([ap]m)? ?(?:gmt(?=.))?(.*?)(?:(?<=\d) utc)?$/;
/** What programs write for a date that they don't know. */
const NO_DATE = /^(0|-1|0000-00-00.*|0001-01-01.*)$/;
/** Spreadsheets count from 1900 or from 1904, and the file doesn't say which. */
const DAY_NUMBER = /^[3-5]\d{4}([.,]\d+)?$/;

/** Microseconds from a date as a program or a spreadsheet writes it, or nothing for one that stands for "unknown". */
export function readDate(value: unknown, order: DateOrder | undefined): number | undefined {
  const text = typeof value === 'string' || typeof value === 'number' ? String(value).trim() : '';
  if (NO_DATE.test(text)) return undefined;
  if (DAY_NUMBER.test(text))
    throw new FormatError("expected a date, not a spreadsheet's day number: format the column as dates");
  // Milliseconds, microseconds or nanoseconds since 1970 become seconds with a fraction.
  const time = readMoment(text.replace(/^(\d{9,10})((?:\d{3}){1,3})$/, '$1.$2')) ?? readMoment(asIso(text, order));
  if (time === undefined) throw new FormatError('expected a date such as 2026-05-01 12:00:00, or seconds since 1970');
  if (time < 0 || time > LATEST_TIME) throw new FormatError('expected a time from 1970 to 2148');
  return time;
}

function asIso(text: string, order: DateOrder | undefined): string {
  const [, first = '', separator = '', second = '', third = '', rest = ''] =
    SPELLED_DATE.exec(text.toLowerCase().replace(/\s+/g, ' ')) ?? [];
  const [a = NaN, b = NaN, c = NaN] = [first, second, third].map(numberOf);
  const [year, month, day] = /^\d{4}$/.test(first)
    ? [a, b, c]
    : [c < 100 ? c + (c < 70 ? 2000 : 1900) : c, ...(isDayFirst(first, separator, second, order) ? [b, a] : [a, b])];
  const two = (value: number | undefined): string => String(value).padStart(2, '0');
  const date = `${year}-${two(month)}-${two(day)}`;
  const [, hours, minutes, half, zone = ''] = SPELLED_TIME.exec(rest) ?? [];
  if (hours === undefined) return rest ? '' : date;
  const hour = half ? (Number(hours) % 12) + (half === 'pm' ? 12 : 0) : Number(hours);
  return `${date} ${two(hour)}${minutes}${zone === 'gmt' ? '' : zone}`;
}

function numberOf(part: string): number {
  if (/^\d+$/.test(part)) return Number(part);
  return MONTHS.findIndex((month) => part.length >= 3 && month.startsWith(part)) + 1 || NaN;
}

function isDayFirst(first: string, separator: string, second: string, order: DateOrder | undefined): boolean {
  const [a, b] = [Number(first), Number(second)];
  if (Number.isNaN(a) || Number.isNaN(b)) return Number.isNaN(b);
  if (order) return order === 'dmy';
  // No country that writes dates with dots puts the month first.
  if (separator === '.' || a > 12 || a === b) return true;
  if (b > 12) return false;
  throw new AmbiguityError('the day or the month could come first; say which with --dates dmy or --dates mdy');
}
