import fc from 'fast-check';
import { expect, it } from 'vitest';
import { classify, CONTENTS } from '../../protocols/release-names/classify.js';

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

const span = (first, last) => Array.from({ length: last - first + 1 }, (_, n) => first + n);
const withFiles = (name, ...paths) => classify({ name, files: paths.map((path) => ({ path, size: 100 })) });

it.each([
  ['Pond.Life.S04E17E18.720p', [4], [17, 18]],
  ['Pond.Life.S04E17-28.1080p', [4], span(17, 28)],
  ['Pond Life S04E17-1080p', [4], [17]],
  ['Pond Life - S04E17 - S04E18 - 12 Herons', [4], [17, 18]],
  ['Pond Life 4x9-4x10', [4], [9, 10]],
  ['Pond Life [04x01-x03]', [4], [1, 2, 3]],
  ['Pond Life 4x01-x264', [4], [1]],
  ['Pond Life S01E01-S02E10', [1, 2], []],
  ['Pond Life S01-S03 1080p', [1, 2, 3], []],
  ['Pond Life Seasons 1, 2 & 4', [1, 2, 4], []],
  ['Pond Life Staffel 2 Folge 3', [2], [3]],
  ['Пруд (2 сезон 1-8 серии)', [2], span(1, 8)],
  ['池塘 第二季 第十三集', [2], [13]],
  ['pond.life.407.408.hdtv-grp', [4], [7, 8]],
  ['pond.life.2401.hdtv-grp', [24], [1]],
  ['Pond.Life.2011.HDTV', [], []],
  ['Pond.Life.S2014.720p.HDTV', [2014], []],
  ['[PondSubs] Heron Days - 05 - 1969 [720p]', [], [5]],
  ['[PondSubs] Heron Days 2 - 05v2 [720p]', [], [5]],
  ['[PondSubs] Heron Days S2 - 06 [720p]', [2], [6]],
  ['[PondSubs] Heron Days - 01 ~ 10 [720p]', [], span(1, 10)],
  ['[PondSubs] Heron Days 01 - 24 [Batch]', [], span(1, 24)],
  ['[PondSubs] Heron Days - 11 - 300 Frogs [0A1B2C3D]', [], [11]],
  ['[PondSubs] Heron Days 03 The Nest [0A1B2C3D]', [], [3]],
  ['[PondSubs]Heron.Days.100', [], [100]],
])('numbers %s', (name, seasons, episodes) => {
  expect(withFiles(name, 'a.mkv')).toMatchObject({ seasons, episodes });
});

it.each([
  ['Fjord.2021.UHD.BluRay.HEVC-POND', ['a.rar', 'a.r00'], { content: 'movie', resolution: '2160p', codec: 'x265' }],
  ['Fjord (1984) DVD9', ['a.iso'], { content: 'movie', category: 'software', title: 'Fjord', year: 1984 }],
  ['debian-13.1.0-amd64-netinst', ['a.iso'], { content: 'software', year: null }],
  ['Open Season 2 (2008)', ['a.avi'], { content: 'movie', title: 'Open Season 2', year: 2008, seasons: [] }],
  ['Open Season 2 (2008)', [], { content: 'movie', seasons: [] }],
  ['Pond Season 2 (2008)', ['1.avi', '2.avi', '3.avi'], { content: 'tv', seasons: [2] }],
  ['Pond Life', ['S03E01.mkv', 'S03E02.mkv'], { content: 'tv', seasons: [3], episodes: [1, 2] }],
  ['Pond.Life.S01E02.720p.HDTV', [], { content: 'tv', title: 'Pond Life', category: 'other' }],
  ['Pond.News.2026.01.31.720p', ['a.mp4'], { content: 'tv', aired: '2026-01-31' }],
  ['[PondSubs] Heron Days - 07 [1080p]', ['a.mkv'], { content: 'anime', title: 'Heron Days' }],
  ['Marsh Choir - Low Water (2019) [FLAC]', [], { content: 'music', year: 2019 }],
  ['The Long Sluice (Unabridged)', ['1.mp3'], { content: 'audiobook' }],
  ['Captain Coot 012', ['a.cbz'], { content: 'comic', episodes: [] }],
  ['Lockkeepers.XXX.1080p', ['a.mp4'], { content: 'adult' }],
  ['xXx (2002) 1080p', ['a.mp4'], { content: 'movie' }],
  ['Les Deux Frères du Moulin 2004 1080p', ['a.mkv'], { title: 'Les Deux Frères du Moulin' }],
  ['Crème.à.la.Espérance.2001.1080p', ['a.mkv'], { title: 'Crème à la Espérance' }],
  ['Große Engländer Épisode 3 720p', ['a.mkv'], { title: 'Große Engländer', episodes: [3] }],
  ['Pond Patrol - S02E21 - 1969 HDTV-720p', ['a.mkv'], { year: null }],
  ['[PondSubs] Heron Days - 05 - 1969 [720p]', ['a.mkv'], { year: null }],
  ['Pond Patrol 2015 S02E21 1969 720p', ['a.mkv'], { year: 2015 }],
  ['Pond Patrol S02E21 (2015) 720p', ['a.mkv'], { year: 2015 }],
  ['Marsh Choir - Marsh Choir (1975) [2011 Remaster]', ['a.flac'], { year: 1975, title: 'Marsh Choir - Marsh Choir' }],
  ['Fjord.2021.1080p.FREE.mkv.exe', [], { content: 'fake', title: 'Fjord', year: 2021 }],
  ['Fjord 2021 1080p WEBRip', ['Fjord.scr'], { content: 'fake' }],
  ['Pond Life', ['Pond.Life.S01E02.mkv   .lnk'], { content: 'fake' }],
  ['Fjord 2021 1080p BluRay', ['a.mkv', 'b.mkv', 'codec.exe'], { content: 'movie' }],
  ['Sluice BluRay Ripper 2024 v3.1 x264', ['a.exe'], { content: 'software' }],
  ['HEVC Player', ['a.exe'], { content: 'software' }],
])('understands %s with %j', (name, paths, wanted) => {
  expect(withFiles(name, ...paths)).toMatchObject(wanted);
});

it('believes an index that calls a program software, but not one that calls it a film', () => {
  const stated = (content) => classify({ name: 'Fjord 2021 1080p', files: [{ path: 'a.exe', size: 1 }], content });
  expect(['software', 'movie'].map((content) => stated(content).content)).toEqual(['software', 'fake']);
});

it('takes no range of thousands for episodes', () => {
  expect(withFiles('Catalogue 1-5005', 'a.mkv').episodes).toEqual([]);
});

it.each([
  ['中文纪录片🚀S01E02a中文', '中文纪录片🚀'],
  ['𠮷野家 2020 1080p', '𠮷野家'],
])('cuts no character of the title of %s', (name, title) => {
  expect(withFiles(name, 'a.mkv').title).toBe(title);
});

it('gives values that fit their columns, whatever the name', () => {
  const parts = [
    'S',
    'E',
    'x',
    'Season ',
    '第',
    '集',
    '十',
    '[a]',
    ' - ',
    '-',
    '~',
    '.',
    ' ',
    '(',
    '\ud800',
    '🚀',
    '𠮷',
    'S01E02',
    'ﷺ'.repeat(9),
    '1080p',
    'hdtv',
  ];
  const part = fc.oneof(fc.constantFrom(...parts), fc.nat(40).map(String), fc.nat(99_999).map(String));
  const property = fc.property(fc.array(part, { maxLength: 14, size: 'max' }), (pieces) => {
    const { content, title, year, seasons, episodes, aired } = withFiles(pieces.join(''), 'a.mkv');
    expect([CONTENTS.includes(content), title.isWellFormed()]).toEqual([true, true]);
    expect([year ?? 0, ...seasons, ...episodes].every((n) => Number.isInteger(n) && n >= 0 && n <= 9999)).toBe(true);
    expect(aired === null || new Date(aired).toISOString().startsWith(aired)).toBe(true);
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});
