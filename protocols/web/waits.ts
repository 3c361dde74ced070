import { readMoment } from '../../base/time.js';
import { headerOf, type Reply } from './reply.js';

/** No limit lasts 30 years, so a larger count of seconds is a time since 1970. */
const LONGEST_SPAN_SECONDS = 1e9;
const NUMBER = /^\d+(\.\d+)?$/;

/** How many milliseconds a reply's `Retry-After` asks for. */
export function retryAfter(reply: Reply, now: number): number | undefined {
  return waitUntil(headerOf(reply, 'retry-after'), reply, now);
}

/** The milliseconds until a site's rate limit is renewed, if fewer than `needed` requests are left of it. */
export function quotaWait(reply: Reply, needed: number, now: number): number | undefined {
  const quota = (name: string): string | undefined =>
    headerOf(reply, `ratelimit-${name}`) ?? headerOf(reply, `x-ratelimit-${name}`);
  return parseFloat(quota('remaining') ?? '') < needed ? waitUntil(quota('reset'), reply, now) : undefined;
}

/** A time is read against the server's own clock, which may differ from ours. */
function waitUntil(header: string | undefined, reply: Reply, now: number): number | undefined {
  const value = header?.trim() ?? '';
  const seconds = NUMBER.test(value) ? Number(value) : undefined;
  if (seconds !== undefined && seconds < LONGEST_SPAN_SECONDS) return seconds * 1000;
  const wait = millisecondsOf(value) - (millisecondsOf(headerOf(reply, 'date')) || now);
  return Number.isNaN(wait) ? undefined : Math.max(wait, 0);
}

const millisecondsOf = (date: string | undefined): number => (readMoment(date) ?? NaN) / 1000;
