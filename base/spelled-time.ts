// `Date.parse` and the date libraries guess: they take local time, put the month first, or supply a missing year.

export const DATE_ORDERS = ['dmy', 'mdy'] as const;
export type DateOrder = (typeof DATE_ORDERS)[number];

/** A value is no time, or could be more than one. */
export class TimeError extends Error {
  override readonly name: string = 'TimeError';
}

/** Only the user knows whether 01/02/2024 starts with the day. */
export class AmbiguousDateError extends TimeError {
  override readonly name = 'AmbiguousDateError';
}

/** CST and the other North American names are as in mail (RFC 5322). IST is left out: it has three usual meanings. */
const ZONES_BY_OFFSET = {
  '-10:00': 'hst',
  '-09:00': 'akst',
  '-08:00': 'pst akdt',
  '-07:00': 'mst pdt',
  '-06:00': 'cst mdt',
  '-05:00': 'est cdt',
  '-04:00': 'edt',
  '-03:30': 'nst',
  '-03:00': 'brt art',
  '-02:30': 'ndt',
  '+00:00': 'z ut utc gmt wet',
  '+01:00': 'cet mez met bst west wat',
  '+02:00': 'cest mesz mest eet sast cat',
  '+03:00': 'eest msk eat trt',
  '+05:00': 'pkt',
  '+07:00': 'ict wib',
  '+08:00': 'hkt sgt awst',
  '+09:00': 'jst kst',
  '+09:30': 'acst',
  '+10:00': 'aest',
  '+10:30': 'acdt',
  '+11:00': 'aedt',
  '+12:00': 'nzst',
  '+13:00': 'nzdt',
};
const ZONES = new Map(
  Object.entries(ZONES_BY_OFFSET).flatMap(([offset, names]) => names.split(' ').map((name) => [name, offset])),
);
const MONTHS = 'january february march april may june july august september october november december'.split(' ');

/** Before a comma, it may be in any language. */
const WEEKDAY = /^((mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ?|\p{L}+\.?, )/u;
/** ISO 8601 without its hyphens and colons. */
const COMPACT = /^((?:19|20)\d\d)(\d\d)(\d\d)(?:t?(\d\d)(\d\d)(\d\d)|t(\d\d)(\d\d))?(?!\d)/;
/** What stands before the clock, its parts, and what follows. A web server's log has a colon before it. */
const CLOCK = /^(.*?\d)(?:t|:|,? (?:at |- )?)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?(?: ?([ap])\.?m\b\.?)?(.*)$/;
/** An offset decides, and a name beside it only repeats it. `date` and Twitter write the year last. */
const ZONE =
  /^ ?(?:(?:gmt|utc)? ?([+-])(\d\d?)(?::?(\d\d))?(?: [a-z]+| ?\(.*\)|\[.*\])?|([a-z]+)(?: \(.*\))?)?( \d{4})?$/;
const DATE = /^([a-z]+|\d+)(?:st|nd|rd|th)?([-./ ]) ?([a-z]+|\d+)(?:st|nd|rd|th)?[-./ ,] ?(\d+)\.?$/;
/** Spreadsheets count from 1900 or from 1904, and the file doesn't say which. */
const DAY_NUMBER = /^[3-5]\d{4}([.,]\d+)?$/;

/** A date and time in full ISO 8601, which may still name a day that no month has. Empty if the text is none. */
export function spelledAsIso(given: string, order: DateOrder | undefined): string {
  if (DAY_NUMBER.test(given)) {
    throw new TimeError(`expected a date, not a spreadsheet's day number (${given}): format the column as dates`);
  }
  const text = given
    .normalize('NFKC')
    .toLowerCase()
    .replace(/\s+/g, ' ')
    .replace(/^\[(.*)\]$/, '$1')
    .replace(WEEKDAY, '')
    .replace(COMPACT, (_, ...parts: (string | undefined)[]) => {
      const clock = parts.slice(3, 8).filter(Boolean).join(':');
      return `${parts.slice(0, 3).join('-')} ${clock}`.trim();
    });
  const [, day = text, hours = '0', minutes = '00', seconds = '00', fraction = '0', half, rest = ''] =
    CLOCK.exec(text) ?? [];
  const [zone, sign, zoneHours, zoneMinutes = '00', name = 'utc', year = ''] = ZONE.exec(rest) ?? [];
  const date = dateOf(day + year, order);
  if (!date || zone === undefined || (half && Number(hours) > 12)) return '';
  const offset = sign ? `${sign}${twoDigits(zoneHours)}:${zoneMinutes}` : ZONES.get(name);
  if (!offset)
    throw new TimeError(`the zone of "${given}" is unknown or has several meanings; it needs an offset such as +05:30`);
  const hour = half ? (Number(hours) % 12) + (half === 'p' ? 12 : 0) : hours;
  return `${date}T${twoDigits(hour)}:${minutes}:${seconds}.${fraction}${offset}`;
}

function dateOf(text: string, order: DateOrder | undefined): string | undefined {
  const [, first = '', separator = '', second = '', third = ''] = DATE.exec(text) ?? [];
  const [a = NaN, b = NaN, c = NaN] = [first, second, third].map(numberOf);
  if (Number.isNaN(a + b + c) || /[a-z].*[a-z]/.test(`${first[0]}${second[0]}`)) return undefined;
  if (/^\d{4}$/.test(first)) return `${first}-${twoDigits(b)}-${twoDigits(c)}`;
  if (!/^(\d\d){1,2}$/.test(third)) return undefined;
  const year = third.length === 2 ? c + (c < 70 ? 2000 : 1900) : third;
  const isDayFirst = dayComesFirst(first, separator, second, order);
  if (isDayFirst === undefined) throw new AmbiguousDateError(`in "${text}", the day or the month could come first`);
  return [year, ...(isDayFirst ? [b, a] : [a, b]).map(twoDigits)].join('-');
}

function numberOf(part: string): number {
  if (/^\d+$/.test(part)) return Number(part);
  return MONTHS.findIndex((month) => part.length >= 3 && month.startsWith(part)) + 1 || NaN;
}

function dayComesFirst(first: string, separator: string, second: string, order?: DateOrder): boolean | undefined {
  const [a, b] = [Number(first), Number(second)];
  if (Number.isNaN(a) || Number.isNaN(b)) return Number.isNaN(b);
  if (order) return order === 'dmy';
  // No country that writes dates with dots puts the month first.
  if (separator === '.' || a > 12 || a === b) return true;
  return b > 12 ? false : undefined;
}

const twoDigits = (value: string | number | undefined): string => String(value).padStart(2, '0');
