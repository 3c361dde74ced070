import fc from 'fast-check';
import { expect, it } from 'vitest';
import { readDate } from '../../../protocols/dumps/dates.js';
import { readContent, readFiles, readSize } from '../../../protocols/dumps/values.js';

const AFTERNOON = Date.UTC(2018, 4, 20, 15, 4) * 1000;

it.each([
  '2018-05-20T15:04:00.000Z',
  '2018-05-20 17:04:00+02',
  '2018-05-20 17:04:00 +0200',
  '2018/5/20 15:04',
  '20.05.2018 15:04:00',
  '20/05/18 15:04',
  '5/20/2018 3:04:00\u202fPM',
  'May 20, 2018 3:04 pm',
  '20-May-18 15:04',
  'Sun, 20 May 2018 15:04:00 GMT',
  '2018-05-20 15:04:00 +0000 UTC',
  AFTERNOON / 1e6,
  AFTERNOON / 1e3,
  `${AFTERNOON}000`,
])('reads the date %j', (value) => expect(readDate(value, undefined)).toBe(AFTERNOON));

it.each([0, '0001-01-01T00:00:00Z', '0000-00-00 00:00:00'])('takes %j for no date', (value) => {
  expect(readDate(value, undefined)).toBeUndefined();
});

it.each([
  'yesterday',
  '31/31/2018',
  '2018-02-30',
  '43240.5',
  '20180520',
  '2018-05-20 15:04 CEST',
  '1969-01-01',
  true,
  {},
])('refuses the date %j', (value) => expect(() => readDate(value, 'dmy')).toThrow(/^expected a/));

it('reads any minute back as three countries write it', () => {
  const minutes = fc.integer({ min: 1440, max: Date.UTC(2068, 0) / 60_000 });
  const property = fc.property(minutes, (minute) => {
    for (const [locale, order] of [['en-US', 'mdy'], ['en-GB', 'dmy'], ['de-DE'], ['ja-JP']]) {
      const written = new Date(minute * 60_000).toLocaleString(locale, { timeZone: 'UTC' });
      expect(readDate(written, order)).toBe(minute * 60e6);
    }
  });
  fc.assert(property, { seed: 1 });
});

it.each([
  ['1 234 567', 1_234_567, false],
  ['７０７', 707, false],
  ['707.0', 707, false],
  ['1,5 GB', 1.5e9, true],
  ['1,23457E+11', 123_457e6, true],
])('reads the size %j', (text, bytes, isRounded) => {
  let rounded = false;
  expect([readSize(text, () => (rounded = true)), rounded]).toEqual([bytes, isRounded]);
});

it.each([
  ['movies_x264', 'movie'],
  ['tv_show', 'tv'],
  ['Anime - Movies', 'anime'],
  ['Audio Books', 'audiobook'],
  ['games_pc_iso', 'software'],
  ['XXX', 'adult'],
  ['video', undefined],
])('reads the category %j', (label, content) => expect(readContent(label)).toBe(content));

it('leaves empty parts out of a path', () => {
  expect(readFiles('[{"path": ["", "a", ".", "b"], "length": 0}]')).toEqual([{ path: 'a/b', size: 0 }]);
});
