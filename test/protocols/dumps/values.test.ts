import { expect, it } from 'vitest';
import { readContent, readDate, readFiles, readSize } from '../../../protocols/dumps/values.js';

it.each([0, '0001-01-01T00:00:00Z', '0000-00-00 00:00:00'])('takes %j for no date', (value) => {
  expect(readDate(value, undefined)).toBeUndefined();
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
