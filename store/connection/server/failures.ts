import { causeOf, UnavailableError, WeirError } from '../../../base/errors.js';
import { QueryError, TooLargeError } from '../connection.js';
import type { ServerAddress } from './address.js';
import { HttpError } from './http.js';

/** UNKNOWN_USER, WRONG_PASSWORD, REQUIRED_PASSWORD and AUTHENTICATION_FAILED. */
const LOGIN_CODES = new Set([192, 193, 194, 516]);
/** A server lost another server of its cluster. */
const LOST_SERVER = new Set([
  'ALL_CONNECTION_TRIES_FAILED',
  'ALL_REPLICAS_ARE_STALE',
  'ATTEMPT_TO_READ_AFTER_EOF',
  'NETWORK_ERROR',
  'SOCKET_TIMEOUT',
  'TOO_FEW_LIVE_REPLICAS',
  'UNEXPECTED_PACKET_FROM_SERVER',
  'UNKNOWN_STATUS_OF_INSERT',
]);
/** Refusals that pass by themselves, or when someone frees the server's disk. */
const PASSING = new Set([
  ...LOST_SERVER,
  'ABORTED',
  'CANNOT_ASSIGN_ALTER',
  'KEEPER_EXCEPTION',
  'MEMORY_LIMIT_EXCEEDED',
  'NO_ZOOKEEPER',
  'NOT_ENOUGH_SPACE',
  'QUERY_WAS_CANCELLED',
  'TABLE_IS_READ_ONLY',
  'TOO_MANY_PARTS',
  'TOO_MANY_SIMULTANEOUS_QUERIES',
]);
/** An error that passed through other servers has a heading from each. The last has the cause. */
const EXCEPTION = /^Code: (?<code>\d+).*Exception: (?<message>.*)\((?<type>[A-Z][A-Z\d_]{2,})\)/s;

/** What a request threw, as one of Weir's errors. Only a pipeline waits for a refusal to pass: a person is told. */
export function failureOf(error: unknown, { origin, username }: ServerAddress, isPipeline: boolean): Error {
  const { code, type, message = '' } = (error instanceof HttpError && EXCEPTION.exec(error.body)?.groups) || {};
  if (error instanceof HttpError && error.status === 413 && !type) {
    return new TooLargeError(
      `a proxy in front of ClickHouse at ${origin} refuses a request of this size (${error.message}). ` +
        'Raise its limit, which nginx calls client_max_body_size',
    );
  }
  // An insert names its columns in the URL, so fewer rows would not help, nor would waiting.
  if (error instanceof HttpError && error.status === 414 && !type) {
    return new WeirError(
      `a proxy in front of ClickHouse at ${origin} refuses a URL of this length (${error.message}). ` +
        'Raise its limit, which nginx calls large_client_header_buffers',
    );
  }
  if (type === undefined) {
    // A name with several addresses fails once for each.
    const cause = causeOf(error instanceof AggregateError ? error.errors[0] : error);
    return new UnavailableError(`can't reach ClickHouse at ${origin}: ${cause}`, { cause: error });
  }
  if (LOGIN_CODES.has(Number(code))) {
    return new WeirError(`ClickHouse at ${origin} refused the user "${username}": wrong user name or password`);
  }
  const text = `${message.split(' Stack trace:')[0]?.trim()} (${type})`;
  if (isPipeline && (PASSING.has(type) || message.includes('No space left on device'))) {
    return new UnavailableError(`ClickHouse at ${origin} can't work just now: ${text}`);
  }
  return new QueryError(text, Number(code));
}

/** Whether the server that was asked, or one that it asked in turn, was out of reach. */
export function isOutage(error: unknown): boolean {
  const type = error instanceof QueryError ? /\((\w+)\)$/.exec(error.message)?.[1] : undefined;
  return error instanceof UnavailableError || LOST_SERVER.has(type ?? '');
}
