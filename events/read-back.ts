import { z } from 'zod';
import { causeOf, RejectedError } from '../base/errors.js';
import { isObject } from '../base/json.js';
import { AmbiguousDateError, DATE_ORDERS, formatTime, readEventTime, type DateOrder } from '../base/time.js';
import { pathOf, valueAt } from '../engine/fields.js';
import { definitionOf, fromJson, type EventType, type Row, type WeirEvent } from './index.js';
import { withField } from './set-field.js';

type Json = Record<string, unknown>;

/** For each source of rows. */
export const timeOptions = {
  time: z
    .string()
    .min(1)
    .default('time')
    .describe("The field with a row's time, or none. A row whose time can't be read goes to the dead letters"),
  dates: z.enum(DATE_ORDERS).optional().describe('Whether 01/02/2024 starts with the day or the month'),
};

export interface TimeOptions {
  time: string;
  dates?: DateOrder | undefined;
}

/** For rows whose `time` is something else, such as how long a request took. */
const NO_TIME_FIELD = 'none';

/** The fields that a source with these options names, for the warning about one that no row has. */
export const timeFields = ({ time }: TimeOptions): string[] => (time === NO_TIME_FIELD ? [] : [time]);

/** Makes a row of its JSON form, which is its fields alone. `otherwise` dates one without the field of its time. */
export type RowMaker = (fields: Json, otherwise: () => number, key?: string) => Row;

export function rowMaker({ time: field, dates }: TimeOptions): RowMaker {
  const path = pathOf(field);
  return (fields, otherwise, key = '') => {
    const value = field === NO_TIME_FIELD ? undefined : (valueAt(fields, path) ?? undefined);
    try {
      const time = value === undefined ? otherwise() : readEventTime(value, dates);
      // Later stages don't know the order, and so could not read the field.
      const isRewritten = dates !== undefined && typeof value === 'string';
      return { type: 'row', time, key, fields: isRewritten ? withField(fields, field, formatTime(time)) : fields };
    } catch (error) {
      const advice =
        error instanceof AmbiguousDateError
          ? 'give the source "dates: dmy" or "dates: mdy"'
          : 'if this field is no time, give the source another as "time", or "time: none"';
      throw new RejectedError(`${field}: ${causeOf(error)}; ${advice}`);
    }
  };
}

/** Another program's row may have a `type` or a `v` too. */
export function isEventJson(json: Json): boolean {
  return 'time' in json && 'type' in json && ('v' in json || definitionOf(String(json.type)) !== undefined);
}

/** What a sink wrote, for a source that was asked for `types`. */
export function readBack(json: unknown, types: readonly EventType[], rowOf: (fields: Json) => Row): WeirEvent {
  const isRow = types.includes('row') && isObject(json) && !('v' in json && isEventJson(json));
  return isRow ? rowOf(json) : fromJson(json);
}

/** The event in a line of the dead letters. A row's time and key stand beside it. */
export function eventOfLetter(letter: Json, types: readonly EventType[], now: () => number): WeirEvent {
  if (!isObject(letter.about) || !isObject(letter.event)) {
    return readBack(letter.event, types, (fields) => rowMaker({ time: 'time' })(fields, now));
  }
  if (!types.includes('row')) throw new RejectedError('this dead letter holds a row; add row to the source\'s "types"');
  const { time, key } = letter.about;
  return { type: 'row', time: readEventTime(time), key: String(key), fields: letter.event };
}
