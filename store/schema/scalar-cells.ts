import { isIPv4, isIP } from 'node:net';
import { excerptOf, isObject, stringifyJson } from '../../base/json.js';
import { isNumeric, readNumber, type Numeric } from '../../base/numbers.js';
import { formatTime, readTime } from '../../base/time.js';

/** Gives a value as a column reads it from JSON, or throws if the column can't hold it. */
export type CellWriter = (value: unknown) => unknown;

/** The first and last day of each type. */
const DAYS: Record<string, [string, string]> = {
  Date: ['1970-01-01', '2149-06-06'],
  Date32: ['1900-01-01', '2299-12-31'],
  DateTime: ['1970-01-01', '2106-02-06'],
  DateTime64: ['1900-01-01', '2261-12-31'],
};
/** The digits after the microseconds, in a clock's fraction or in Unix nanoseconds. */
const NANOSECONDS = /(?:\d[.,]\d{6}|^\d{15,16}(?=\d{3}$))(\d{1,3})/;
const TRUTHS = new Map([
  ...['true', 't', 'yes', 'y', 'on', '1'].map((word) => [word, true] as const),
  ...['false', 'f', 'no', 'n', 'off', '0'].map((word) => [word, false] as const),
]);
/** The bits that each type has for a number's digits, and its largest value. */
const FLOATS: Record<string, [number, number]> = {
  Float64: [53, Number.MAX_VALUE],
  Float32: [24, 3.4e38],
  BFloat16: [8, 3.3e38],
};
const UUID = /^[\da-f]{8}(-?)[\da-f]{4}\1[\da-f]{4}\1[\da-f]{4}\1[\da-f]{12}$/i;
const ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t', b: '\b', f: '\f', 0: '\0' };

export function refuse(value: unknown, expected: string): never {
  throw new RangeError(`expected ${expected}, not ${excerptOf(value)}`);
}

export function scalarWriter(name: string, parameters: readonly string[]): CellWriter {
  const [, unsigned, bits] = /^(U?)Int(\d+)$/.exec(name) ?? [];
  if (bits) return integerWriter(unsigned === 'U', Number(bits));
  const [days, float, first] = [DAYS[name], FLOATS[name], Number(parameters[0])];
  if (days)
    return rememberingLast(timeWriter(name === 'DateTime64' ? first : name === 'DateTime' ? 0 : undefined, ...days));
  if (float) return floatWriter(...float);
  if (name.startsWith('Enum')) return enumWriter(parameters);
  const textThat =
    (fits: (text: string) => unknown, expected: string): CellWriter =>
    (value) =>
      fits(textOf(value)) ? textOf(value) : refuse(value, expected);
  switch (name) {
    case 'String':
      return textOf;
    case 'FixedString':
      return textThat((text) => Buffer.byteLength(text) <= first, `up to ${first} bytes`);
    case 'UUID':
      return textThat((text) => UUID.test(text), 'a UUID');
    case 'IPv4':
      return textThat(isIPv4, 'an IPv4 address');
    case 'IPv6':
      return textThat((text) => isIP(text) && !text.includes('%'), 'an IP address');
    case 'Bool':
      return (value) => TRUTHS.get(textOf(value).toLowerCase()) ?? refuse(value, 'true or false');
    case 'Decimal':
      return decimalWriter(first, Number(parameters[1]));
    case 'JSON':
      return (value) => (isObject(value) ? value : refuse(value, 'an object'));
    default:
      return (value) => value ?? null;
  }
}

function textOf(value: unknown): string {
  if (value === undefined || value === null) return refuse(value, 'a value, or a Nullable type');
  // Half a surrogate pair has no UTF-8.
  return typeof value === 'string' ? value.toWellFormed() : stringifyJson(value);
}

function numberOf(value: unknown): Numeric | undefined {
  if (typeof value === 'boolean') return Number(value);
  return typeof value === 'string' ? readNumber(value) : isNumeric(value) ? value : undefined;
}

function integerWriter(isUnsigned: boolean, bits: number): CellWriter {
  const end = 2n ** BigInt(isUnsigned ? bits : bits - 1);
  const least = isUnsigned ? 0n : -end;
  return (value) => {
    const number = numberOf(value) ?? NaN;
    const fits = (typeof number === 'bigint' || Number.isSafeInteger(number)) && number >= least && number < end;
    return fits ? number : refuse(value, `a whole number from ${least} to ${end - 1n}`);
  };
}

/** A fraction is rounded, as the type says. A whole number must keep its digits. */
function floatWriter(bits: number, largest: number): CellWriter {
  return (value) => {
    const number = numberOf(value) ?? NaN;
    if (!(Math.abs(Number(number)) <= largest)) return refuse(value, `a number of up to ${largest}`);
    const isLong = (typeof number === 'bigint' || Number.isSafeInteger(number)) && Math.abs(Number(number)) > 2 ** bits;
    const isRounded =
      isLong &&
      BigInt(number)
        .toString(2)
        .replace(/^-|0+$/g, '').length > bits;
    return isRounded ? refuse(value, 'a number that this type would not round') : Number(number);
  };
}

function decimalWriter(precision: number, scale: number): CellWriter {
  const expected = `a number with up to ${precision - scale} digits before its point and ${scale} after it`;
  return (value) => {
    // 0.1 + 0.2 is 0.3 to the 15 digits that a double is sure of.
    const number = typeof value === 'number' && !Number.isInteger(value) ? Number(value.toPrecision(15)) : value;
    const [, sign = '', whole, fraction = '', exponent = 0] =
      /^\s*(?:(-)|\+)?(\d+)(?:\.(\d+))?(?:e([-+]?\d{1,3}))?\s*$/i.exec(textOf(number)) ?? [];
    if (whole === undefined) return refuse(value, expected);
    const point = whole.length + Number(exponent);
    const digits = ('0'.repeat(Math.max(0, -point)) + whole + fraction).padEnd(point, '0');
    const [before, after] = [digits.slice(0, Math.max(0, point)).replace(/^0+/, ''), digits.slice(Math.max(0, point))];
    if (before.length > precision - scale || /[^0]/.test(after.slice(scale))) return refuse(value, expected);
    return /[^0]/.test(digits)
      ? `${sign}${before || 0}.${after.slice(0, scale).padEnd(scale, '0')}`.replace(/\.$/, '')
      : 0;
  };
}

function enumWriter(parameters: readonly string[]): CellWriter {
  const choices = parameters.map((parameter) => {
    const [, quoted = '', number = ''] = /^'(.*)' = (-?\d+)$/s.exec(parameter) ?? [];
    return [number, quoted.replace(/\\(.)/gs, (_, letter: string) => ESCAPES[letter] ?? letter)] as const;
  });
  const names = new Map([...choices, ...choices.map(([, name]) => [name, name] as const)]);
  const expected = `one of ${choices
    .slice(0, 20)
    .map(([, name]) => name)
    .join(', ')}`;
  return (value) => names.get(textOf(value)) ?? refuse(value, expected);
}

/** A time is cut to the type's `digits` after the second, or without those to its day. */
function timeWriter(digits: number | undefined, firstDay: string, lastDay: string): CellWriter {
  return (value) => {
    const iso = formatTime(readTime(value));
    const day = iso.slice(0, 10);
    if (day < firstDay || day > lastDay) refuse(value, `a time from ${firstDay} to ${lastDay}`);
    if (digits === undefined) return day;
    const fraction = iso.slice(20, 26) + (digits > 6 ? (NANOSECONDS.exec(textOf(value))?.[1] ?? '') : '');
    return `${iso.slice(0, 19)}${digits > 0 ? '.' : ''}${fraction.padEnd(digits, '0').slice(0, digits)}Z`;
  };
}

/** The rows of one window all have the same time. */
function rememberingLast(write: CellWriter): CellWriter {
  let last: { value: unknown; cell: unknown } | undefined;
  return (value) => (last && last.value === value ? last : (last = { value, cell: write(value) })).cell;
}
