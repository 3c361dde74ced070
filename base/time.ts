import { z } from 'zod';

const MOMENT = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d(?:\.\d+)?)?)? ?(Z|UTC|[+-]\d\d(?::?\d\d)?)?$/;
const iso = z.iso.datetime({ offset: true });

/** ClickHouse's `Date` ends in 2149. */
export const LATEST_TIME = Date.UTC(2149, 0) * 1000;

/** ISO 8601 in UTC, to the microsecond. */
export function formatTime(microseconds: number): string {
  const milliseconds = new Date(Math.floor(microseconds / 1000)).toISOString();
  return `${milliseconds.slice(0, -1)}${String(microseconds % 1000).padStart(3, '0')}Z`;
}

/** Microseconds from ISO 8601. `Date` alone would stop at milliseconds. */
export function parseTime(iso: string): number {
  return Date.parse(iso) * 1000 + Number((/\.\d{3}(\d{1,3})/.exec(iso)?.[1] ?? '').padEnd(3, '0'));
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
