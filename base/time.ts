import { z } from 'zod';

const MOMENT = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d(?:\.\d+)?)?)? ?(Z|UTC|[+-]\d\d(?::?\d\d)?)?$/;
const iso = z.iso.datetime({ offset: true });

/** ClickHouse's `Date` ends in 2149. */
export const LATEST_TIME = Date.UTC(2149, 0) * 1000;

/** Events come many to a second, and `Date` takes longer over a time than JSON does over the whole event. */
let latestWritten = { second: NaN, text: '' };
let latestRead = latestWritten;
const ZERO = '0'.charCodeAt(0);

/** ISO 8601 in UTC, to the microsecond. */
export function formatTime(microseconds: number): string {
  const second = Math.floor(microseconds / 1e6);
  if (second !== latestWritten.second) {
    latestWritten = { second, text: new Date(second * 1000).toISOString().slice(0, -'000Z'.length) };
  }
  return `${latestWritten.text}${String(microseconds - second * 1e6).padStart(6, '0')}Z`;
}

/** Microseconds from valid ISO 8601. `Date` alone would stop at milliseconds. */
export function parseTime(iso: string): number {
  const isAsWritten = iso.length === '1970-01-01T00:00:00.000000Z'.length && iso[19] === '.' && iso[26] === 'Z';
  if (!isAsWritten) return Date.parse(iso) * 1000 + Number((/\.\d{3}(\d{1,3})/.exec(iso)?.[1] ?? '').padEnd(3, '0'));
  const text = iso.slice(0, 20);
  if (text !== latestRead.text) latestRead = { second: Date.parse(`${text}0Z`) / 1000, text };
  let fraction = 0;
  for (let at = 20; at < 26; at++) fraction = fraction * 10 + iso.charCodeAt(at) - ZERO;
  return latestRead.second * 1e6 + fraction;
}

/** Microseconds from a date and time as Weir, a database, tcpdump or Wireshark print it. UTC, unless it names an offset. */
export function readMoment(text: string): number | undefined {
  const [, seconds, fraction = ''] = /^(\d{9,10})(?:\.(\d+))?$/.exec(text.trim()) ?? [];
  if (seconds) return Number(seconds + fraction.padEnd(6, '0').slice(0, 6));
  const [, day, minute = '00:00', second = ':00', zone = 'Z'] = MOMENT.exec(text.trim().toUpperCase()) ?? [];
  const offset = /^[ZU]/.test(zone) ? 'Z' : `${zone.slice(0, 3)}:${zone.length > 3 ? zone.slice(-2) : '00'}`;
  const whole = `${day}T${minute}${second}${offset}`;
  return iso.safeParse(whole).success ? parseTime(whole) : undefined;
}

export const MOMENT_FORMS = 'a time such as 2026-03-01, "2026-03-01 14:30", 2026-03-01T14:30:05+01:00 or 1772375405';

export const moment = z.union([z.string(), z.number()], `expected ${MOMENT_FORMS}`).transform((value, context) => {
  const time = readMoment(String(value));
  if (time === undefined) context.addIssue(`expected ${MOMENT_FORMS}, not "${value}"`);
  return time ?? z.NEVER;
});
