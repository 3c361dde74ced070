import { formatTime, MOMENT_FORMS, readMoment } from '../../base/time.js';

/** Gives a value as a column reads it from JSON, or throws if the column can't hold it. */
export type CellWriter = (value: unknown) => unknown;

/** The first and last day of each type. */
const DAYS: Record<string, [string, string]> = {
  Date: ['1970-01-01', '2149-06-06'],
  Date32: ['1900-01-01', '2299-12-31'],
  DateTime: ['1970-01-01', '2106-02-06'],
  DateTime64: ['1900-01-01', '2261-12-31'],
};
const ISO_IN_UTC = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z$/;

/** ClickHouse would store 300 in a `UInt8` as 44, and a time out of range as another, without a word. */
export function cellWriter(type: string): CellWriter {
  const [, wrapper, inner = ''] = /^(Nullable|LowCardinality|Array)\((.*)\)$/.exec(type) ?? [];
  if (wrapper && wrapper !== 'Array') return cellWriter(inner);
  const write = wrapper ? listWriter(cellWriter(inner)) : plainWriter(type);
  return (value) => (value === undefined || value === null ? null : write(value));
}

function listWriter(writeItem: CellWriter): CellWriter {
  return (value) => (Array.isArray(value) ? value.map(writeItem) : refuse(value, 'a list'));
}

function plainWriter(type: string): CellWriter {
  const [, unsigned, bits] = /^(U?)Int(\d+)$/.exec(type) ?? [];
  if (bits) return integerWriter(unsigned === 'U', Number(bits));
  const name = type.replace(/\(.*/, '');
  const days = DAYS[name];
  if (days) return rememberingLast(timeWriter(name, ...days));
  // Half a surrogate pair has no UTF-8.
  if (name === 'String') return (value) => (typeof value === 'string' ? value.toWellFormed() : JSON.stringify(value));
  return (value) => value;
}

function integerWriter(isUnsigned: boolean, bits: number): CellWriter {
  const end = 2n ** BigInt(isUnsigned ? bits : bits - 1);
  const least = isUnsigned ? 0n : -end;
  const [low, high] = [
    Math.max(Number(least), Number.MIN_SAFE_INTEGER),
    Math.min(Number(end - 1n), Number.MAX_SAFE_INTEGER),
  ];
  return (value) => {
    if (typeof value === 'number' && Number.isInteger(value) && value >= low && value <= high) return value;
    if (typeof value === 'boolean') return Number(value);
    const whole = typeof value === 'string' && /^\s*[-+]?\d{1,80}\s*$/.test(value) ? BigInt(value) : undefined;
    if (whole !== undefined && whole >= least && whole < end) return String(whole);
    return refuse(value, `a whole number from ${low} to ${high}`);
  };
}

/** ClickHouse reads only as much of a time as the column has room for. */
function timeWriter(type: string, firstDay: string, lastDay: string): CellWriter {
  return (value) => {
    const iso = typeof value === 'string' && ISO_IN_UTC.test(value) ? value : isoOf(value);
    const day = iso.slice(0, 10);
    if (day < firstDay || day > lastDay) refuse(value, `a time from ${firstDay} to ${lastDay}`);
    if (type === 'DateTime64') return iso;
    return type === 'DateTime' ? `${iso.slice(0, 19)}Z` : day;
  };
}

/** The rows of one window all have the same time. */
function rememberingLast(write: CellWriter): CellWriter {
  let last: { value: unknown; cell: unknown } | undefined;
  return (value) => (last && last.value === value ? last : (last = { value, cell: write(value) })).cell;
}

function isoOf(value: unknown): string {
  const time = typeof value === 'string' || typeof value === 'number' ? readMoment(String(value)) : undefined;
  return time === undefined ? refuse(value, MOMENT_FORMS) : formatTime(time);
}

function refuse(value: unknown, expected: string): never {
  throw new RangeError(`expected ${expected}, not ${JSON.stringify(value).slice(0, 100)}`);
}
