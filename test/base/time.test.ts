import fc from 'fast-check';
import { expect, it } from 'vitest';
import { formatTime, readEventTime, readTime } from '../../base/time.js';

const AFTERNOON = Date.UTC(2018, 4, 20, 15, 4) * 1000;

it.each([
  '2018-05-20T15:04:00.000Z',
  ' 2018-05-20t15:04z ',
  '2018-05-20 17:04:00+02',
  '2018-05-20 09:34 -0530',
  '2018-05-20T17:04:00+02:00[Europe/Berlin]',
  '2018-05-20 15:04:00,000',
  '2018-05-20 17:04 CEST',
  '2018-05-20 17:04:00 +0200 CEST',
  '20180520T150400Z',
  20180520150400,
  '2018/5/20 15:04',
  '20.05.2018 15:04:00',
  '20/05/18 15:04',
  '5/20/2018 3:04:00\u202fPM',
  'May 20th, 2018 at 3:04 p.m.',
  '20-May-18 15:04',
  '2018-May-20 15:04:00',
  'Sun, 20 May 2018 15:04:00 GMT',
  'Sun, 20 May 2018 11:04:00 -0400 (EDT)',
  'Sunday, 20-May-18 08:04:00 PDT',
  'Sun May 20 15:04:00 2018',
  'Sun May 20 17:04:00 CEST 2018',
  'Sun May 20 15:04:00 +0000 2018',
  'Sun May 20 2018 17:04:00 GMT+0200 (Central European Summer Time)',
  '[20/May/2018:17:04:00 +0200]',
  AFTERNOON / 1e6,
  AFTERNOON / 1e3,
  AFTERNOON,
  `${AFTERNOON}000`,
  BigInt(AFTERNOON) * 1000n,
])('reads %s', (value) => expect(readTime(value)).toBe(AFTERNOON));

it.each([
  ['2018-05-20 17:04:00.123456789+02', 123_456],
  [`${AFTERNOON / 1e6}.000001999`, 1],
  [AFTERNOON / 1e3 + 0.5, 500],
  ['20 May 2018', -(15 * 60 + 4) * 60e6],
])('reads %s to the microsecond', (value, later) => expect(readTime(value)).toBe(AFTERNOON + later));

it.each([
  ...[
    '',
    'yesterday',
    '12:00',
    'May 20 15:04:00',
    '31/31/2018',
    '2018-02-30',
    '2018-05-20 25:00',
    12.5,
    0,
    true,
    {},
  ].map((value) => [value, 'expected a time such as']),
  ['01/03/2026', 'the day or the month could come first'],
  ['2018-05-20 15:04 IST', 'unknown or has several meanings'],
  ['43240.5', "a spreadsheet's day number"],
  [201805201504, 'a date and a minute, or Unix milliseconds'],
  ['1969-01-01', 'from 1970 to 2148'],
])('refuses %j', (value, cause) => expect(() => readEventTime(value)).toThrow(cause));

it('reads any second back as programs and countries write it', () => {
  const property = fc.property(fc.integer({ min: 1e9, max: Date.UTC(2068, 0) / 1000 }), (second) => {
    const date = new Date(second * 1000);
    const local = (locale) => date.toLocaleString(locale, { timeZone: 'UTC' });
    const forms = [[formatTime(second * 1e6)], [date.toUTCString()], [String(date)], [second], [second * 1000]];
    for (const [written, order] of [
      ...forms,
      [local('en-US'), 'mdy'],
      [local('en-GB'), 'dmy'],
      [local('de-DE')],
      [local('ja-JP')],
    ]) {
      expect(readTime(written, order)).toBe(second * 1e6);
    }
  });
  fc.assert(property, { seed: 1 });
});
