import { hash } from 'node:crypto';
import { RejectedError } from '../../base/errors.js';
import { excerptOf, stringifyJson } from '../../base/json.js';
import { add, mean, readNumber, type Numeric } from '../../base/numbers.js';
import { formatTime } from '../../base/time.js';
import { eventDefinitions } from '../../engine/event.js';
import { fieldReader, isTimeField } from '../../engine/fields.js';
import type { WeirEvent } from '../../events/index.js';
import type { Figure } from './options.js';

/** A longer distinct value is kept as its hash. */
const LONGEST_VALUE = 64;

type Mean = [sum: Numeric, count: number];

/** Lists and maps are equal by their content. */
export const comparable = (value: unknown): unknown =>
  value && typeof value === 'object' ? `\0${stringifyJson(value)}` : value;

/** Gives the figure's state for one event alone, or undefined if that lacks the field. */
export function stateReader({ kind, field }: Figure, salt: string): (event: WeirEvent) => unknown {
  if (isTimeField(field)) return ({ time }) => time;
  const read = fieldReader(field);
  if (kind === 'uniq') {
    // Open windows are saved, and no address may be.
    const isAddress = eventDefinitions().some(({ addresses }) => addresses?.includes(field.toLowerCase()));
    return (event) => {
      const value = comparable(read(event) ?? undefined);
      const isHashed = isAddress ? value !== undefined : typeof value === 'string' && value.length > LONGEST_VALUE;
      return isHashed ? hash('sha256', salt + stringifyJson(value), 'base64') : value;
    };
  }
  return (event) => {
    const value = read(event) ?? undefined;
    if (value === undefined) return undefined;
    const number = typeof value === 'string' ? readNumber(value) : value;
    if (Number.isFinite(number) || typeof number === 'bigint') return kind === 'avg' ? [number, 1] : number;
    throw new RejectedError(`${kind} of ${field}: expected a number, not ${excerptOf(value)}`);
  };
}

/** Joins two states of any figure but `uniq`. It throws where a sum would lose digits. */
export function combine({ kind, field }: Figure, a: unknown, b: unknown): unknown {
  if (a === undefined || b === undefined) return a ?? b;
  if (kind === 'min') return (b as Numeric) < (a as Numeric) ? b : a;
  if (kind === 'max') return (b as Numeric) > (a as Numeric) ? b : a;
  try {
    if (kind === 'sum') return add(a as Numeric, b as Numeric);
    return [add((a as Mean)[0], (b as Mean)[0]), (a as Mean)[1] + (b as Mean)[1]];
  } catch (error) {
    throw new RejectedError(`${kind} of ${field}: ${(error as Error).message}`);
  }
}

/** The state of `uniq` is its first value bare, since most keys never get a second, and then a set. */
export const distinctIn = (state: unknown): Iterable<unknown> =>
  state instanceof Set ? state : state === undefined ? [] : [state];

export const hasDistinct = (state: unknown, value: unknown): boolean =>
  state instanceof Set ? state.has(value) : state === value;

export const withDistinct = (state: unknown, value: unknown): unknown =>
  state instanceof Set ? state.add(value) : state === undefined ? value : new Set([state, value]);

export function resultOf({ kind, field }: Figure, state: unknown): unknown {
  if (kind === 'uniq') return state instanceof Set ? state.size : Number(state !== undefined);
  if (state === undefined) return kind === 'sum' ? 0 : null;
  if (kind === 'avg') return mean(...(state as Mean));
  return isTimeField(field) ? formatTime(state as number) : state;
}
