import { expect, it } from 'vitest';
import { classify } from '../../store/classify.js';

const single = (name) => classify({ name, files: [{ path: name, size: 1 }] });

it.each([
  ['Show.S01E02.1080p.x264.MKV', 'video', 1, 2],
  ['Show 3x07.avi', 'video', 3, 7],
  ['Show S00E01.mp4', 'video', 0, 1],
  ['Show.Season 4.Complete.mkv', 'video', 4, null],
  ['Show.S12.rar', 'archive', 12, null],
  ['Сериал (Сезон 2, серия 5).avi', 'video', 2, 5],
  ['山水第2季第13集.mp4', 'video', 2, 13],
  ['図書館 Ｓ０１Ｅ０３.mkv', 'video', 1, 3],
  ['Show EP104.mkv', 'video', null, 104],
  ['Film.1920x1080.mkv', 'video', null, null],
  ['Film.DD5.1x264.mkv', 'video', null, null],
  ['Phone S21 firmware.img', 'software', null, null],
  ['Songs.flac', 'audio', null, null],
  ['Atlas.epub', 'book', null, null],
  ['part.r07', 'archive', null, null],
  ['mkv', 'other', null, null],
  ['name.', 'other', null, null],
])('reads %s', (name, category, season, episode) => {
  expect(single(name)).toMatchObject({ category, season, episode });
});

it('goes by bytes, not by the number of files', () => {
  const covers = ['a.jpg', 'b.jpg', 'c.jpg'].map((path) => ({ path, size: 10 }));
  expect(classify({ name: 'Album', files: [...covers, { path: 'cd/1.flac', size: 31 }] }).category).toBe('audio');
  expect(classify({ name: 'Nothing', files: [] }).category).toBe('other');
});
