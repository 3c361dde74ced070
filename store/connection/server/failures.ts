import { causeOf, UnavailableError, WeirError } from '../../../base/errors.js';
import { QueryError } from '../connection.js';
import type { ServerAddress } from './address.js';

/** UNKNOWN_USER, WRONG_PASSWORD, REQUIRED_PASSWORD and AUTHENTICATION_FAILED. */
const LOGIN_CODES = new Set([192, 193, 194, 516]);
/** Refusals that pass by themselves, or when someone frees the server's disk. */
const PASSING = new Set([
  'ABORTED',
  'KEEPER_EXCEPTION',
  'MEMORY_LIMIT_EXCEEDED',
  'NETWORK_ERROR',
  'NOT_ENOUGH_SPACE',
  'QUERY_WAS_CANCELLED',
  'SOCKET_TIMEOUT',
  'TABLE_IS_READ_ONLY',
  'TOO_MANY_PARTS',
  'TOO_MANY_SIMULTANEOUS_QUERIES',
]);
const MAX_CAUSE_CHARACTERS = 200;

/** What the client threw, as one of Weir's errors. Only a pipeline waits for a refusal to pass: a person is told. */
export function failureOf(error: unknown, { origin, username }: ServerAddress, isPipeline: boolean): Error {
  const { code, type, message } = error as { code?: string; type?: string; message: string };
  if (type === undefined) {
    // A name with several addresses fails once for each. Anything but ClickHouse may answer with a whole page.
    const cause = causeOf(error instanceof AggregateError ? error.errors[0] : error).trim();
    return new UnavailableError(
      `can't reach ClickHouse at ${origin}: ${cause.split(/[\r\n]/)[0]?.slice(0, MAX_CAUSE_CHARACTERS)}`,
    );
  }
  if (LOGIN_CODES.has(Number(code))) {
    return new WeirError(`ClickHouse at ${origin} refused the user "${username}": wrong user name or password`);
  }
  const text = `${message.trim()} (${type})`;
  if (isPipeline && (PASSING.has(type) || message.includes('No space left on device'))) {
    return new UnavailableError(`ClickHouse at ${origin} can't work just now: ${text}`);
  }
  return new QueryError(text, Number(code));
}
