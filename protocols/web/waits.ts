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
  // A thousand times as much again is a time in milliseconds.
  const time = seconds === undefined ? parseDate(value) : seconds * (seconds < LONGEST_SPAN_SECONDS * 1000 ? 1000 : 1);
  const wait = time - (parseDate(headerOf(reply, 'date') ?? '') || now);
  return Number.isNaN(wait) ? undefined : Math.max(wait, 0);
}

/** A date without a zone is GMT, where `Date.parse` would take local time. */
export function parseDate(text: string): number {
  if (!/\d:\d\d/.test(text)) return NaN;
  if (/\b(UTC?|GMT|[ECMP][SD]T)\b|:[\d.]+ ?(Z|[+-]\d\d:?\d\d)$/i.test(text)) return Date.parse(text);
  return Date.parse(/^\d{4}-/.test(text) ? `${text}Z` : `${text} GMT`);
}
