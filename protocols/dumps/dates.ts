import { AmbiguousDateError, readEventTime, type DateOrder } from '../../base/time.js';
import { AmbiguityError } from './record.js';

export { DATE_ORDERS, type DateOrder } from '../../base/time.js';

/** What programs write for a date that they don't know. */
const NO_DATE = /^\s*(0|-1|0000-00-00.*|0001-01-01.*)\s*$/;

/** Microseconds, or nothing for a date that stands for "unknown". */
export function readDate(value: unknown, order: DateOrder | undefined): number | undefined {
  if (NO_DATE.test(String(value))) return undefined;
  try {
    return readEventTime(value, order);
  } catch (error) {
    if (!(error instanceof AmbiguousDateError)) throw error;
    throw new AmbiguityError('the day or the month could come first; say which with --dates dmy or --dates mdy');
  }
}
