/** A whole number is a `bigint` exactly when a double would round it, so equal values always have one type. */
export type Numeric = number | bigint;

/** Enough for ClickHouse's widest integer. Reading digits takes more than linear time, so there is a bound. */
export const MAX_DIGITS = 78;
const LIMIT = 10n ** BigInt(MAX_DIGITS);
/** From here on a double has no fraction. */
const NO_FRACTION = 2 ** 52;
const NUMBER = /^\s*([-+]?\d+)(?:\.0+|(\.\d+))?(e[-+]?\d+)?\s*$/i;

export const isNumeric = (value: unknown): value is Numeric => typeof value === 'number' || typeof value === 'bigint';

/** The usual type for a whole number. */
export function narrowed(whole: bigint): Numeric {
  if (whole >= LIMIT || whole <= -LIMIT) throw tooLong();
  const number = Number(whole);
  return Number.isSafeInteger(number) ? number : whole;
}

/** The number that a text spells in decimal, or undefined. */
export function readNumber(text: string): Numeric | undefined {
  const [, whole, fraction, exponent] = NUMBER.exec(text) ?? [];
  if (whole === undefined) return undefined;
  const number = Number(text);
  if (fraction || exponent || Number.isSafeInteger(number)) return Number.isFinite(number) ? number : undefined;
  if (Math.abs(number) > Number(LIMIT)) throw tooLong();
  return narrowed(BigInt(whole));
}

function tooLong(): RangeError {
  return new RangeError(`a whole number may have up to ${MAX_DIGITS} digits`);
}

type Operation = (a: Numeric, b: Numeric) => Numeric;

/** Whole numbers give an exact result. One that would lose digits beside a fraction is a `RangeError`. */
function exact(
  sign: string,
  onDoubles: (a: number, b: number) => number,
  onWholes: (a: bigint, b: bigint) => Numeric,
): Operation {
  return (a, b) => {
    const result = onDoubles(Number(a), Number(b));
    if (typeof a === 'number' && typeof b === 'number') {
      const isRounded =
        Math.abs(result) > Number.MAX_SAFE_INTEGER && Number.isSafeInteger(a) && Number.isSafeInteger(b);
      if (!isRounded) return result;
    }
    if (!Number.isFinite(result)) return result;
    if (isWhole(a) && isWhole(b)) return onWholes(BigInt(a), BigInt(b));
    if (sign === '%' || Math.abs(result) >= NO_FRACTION) throw inexact(a, sign, b);
    return result;
  };
}

const isWhole = (value: Numeric): boolean => typeof value === 'bigint' || Number.isInteger(value);

function inexact(a: Numeric, sign: string, b: Numeric): RangeError {
  return new RangeError(`${a} ${sign} ${b} can't be worked out exactly`);
}

export const add = exact(
  '+',
  (a, b) => a + b,
  (a, b) => narrowed(a + b),
);
export const subtract = exact(
  '-',
  (a, b) => a - b,
  (a, b) => narrowed(a - b),
);
export const multiply = exact(
  '*',
  (a, b) => a * b,
  (a, b) => narrowed(a * b),
);
export const remainder = exact(
  '%',
  (a, b) => a % b,
  (a, b) => narrowed(a % b),
);
export const divide = exact(
  '/',
  (a, b) => a / b,
  (a, b) => {
    if (a % b === 0n) return narrowed(a / b);
    const whole = Number(a / b);
    if (Math.abs(whole) >= NO_FRACTION) throw inexact(a, '/', b);
    const quotient = whole + Number(a % b) / Number(b);
    // Rounding must not carry it to the next whole number, or `floor` would be wrong.
    return Math.trunc(quotient) === whole ? quotient : quotient * (1 - Number.EPSILON / 2);
  },
);

/** Never fails: a mean that is too long to have a fraction is cut to a whole number. */
export function mean(sum: Numeric, count: number): Numeric {
  const isLong = typeof sum === 'bigint' && Math.abs(Number(sum / BigInt(count))) >= NO_FRACTION;
  return isLong ? narrowed(sum / BigInt(count)) : divide(sum, count);
}
