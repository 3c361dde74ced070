// Seeded torrents whose words follow Zipf's law: 70% Latin, 20% Chinese and 10% Cyrillic names.
import { hash } from 'node:crypto';
import { seeded } from '../support.mjs';

const TAGS = ['1080p', '720p', 'x264', 'x265', 'WEB-DL', 'BluRay', 'FLAC', 'AAC', 'HDTV', 'REPACK'];
const EXTENSIONS = ['mkv', 'mp4', 'flac', 'mp3', 'pdf', 'epub', 'iso', 'jpg'];
export const START = Date.UTC(2026, 0, 1);

const random = seeded(7);
const pickWith = (next) => (list) => list[Math.floor(next() * list.length)];
/** Ranks drawn this way fall off as 1/rank. */
const zipfWith = (next) => (list) => list[Math.floor((list.length + 1) ** next()) - 1];

function vocabulary(size, makeWord) {
  const words = new Set();
  while (words.size < size) words.add(makeWord());
  return [...words];
}

function spoken(onsets, vowels, codas) {
  const pick = pickWith(random);
  const syllable = () => pick(onsets) + pick(vowels) + pick(codas);
  return () => Array.from({ length: 1 + Math.floor(random() * 3) }, syllable).join('');
}

const han = Array.from({ length: 3500 }, (_, n) => String.fromCodePoint(0x4e00 + n * 5));
export const LATIN = vocabulary(
  200_000,
  spoken('b c d f g h j k l m n p r s t v w z st tr ch sh br pl'.split(' '), 'a e i o u y ea ou'.split(' '), [
    '',
    '',
    '',
    'n',
    'r',
    's',
    't',
    'l',
  ]),
);
export const CYRILLIC = vocabulary(50_000, spoken([...'бвгджзклмнпрстфхчш'], [...'аеиоуыя'], ['', '', 'й', 'н', 'р']));
export const CHINESE = vocabulary(50_000, () =>
  Array.from({ length: 2 + Math.floor(random() * 3) }, () => zipfWith(random)(han)).join(''),
);

export const hashOf = (number) => hash('sha1', String(number));

/** Weir's JSON form of `count` torrents, one a second. `filesOf` gives each one's number of files. */
export function* torrents(count, filesOf) {
  const next = seeded(1);
  const [pick, zipf] = [pickWith(next), zipfWith(next)];
  for (let number = 0; number < count; number++) {
    const script = next();
    const words = script < 0.7 ? LATIN : script < 0.9 ? CHINESE : CYRILLIC;
    const gap = words === CHINESE ? '' : pick(['.', ' ', ' ', '_']);
    const word = () => zipf(words).replace(/^./, (first) => first.toUpperCase());
    const phrase = (least, spread) => Array.from({ length: least + Math.floor(next() * spread) }, word).join(gap);
    const [title, extension, fileCount] = [phrase(2, 4), pick(EXTENSIONS), filesOf(next)];
    const name =
      [title, 1970 + Math.floor(next() * 56), pick(TAGS)].join(gap || ' ') + (fileCount === 1 ? `.${extension}` : '');
    // Half are named like a series, after the torrent; the others like an album, each file with a title of its own.
    const pathOf =
      next() < 0.5
        ? (n) =>
            `${title}${gap}S${String(1 + (n >> 4)).padStart(2, '0')}E${String(1 + (n % 16)).padStart(2, '0')}.${extension}`
        : (n) => `CD${1 + (n >> 4)}/${String(n + 1).padStart(2, '0')} - ${phrase(1, 4)}.${extension}`;
    const files = Array.from({ length: fileCount }, (_, n) => ({
      path: fileCount === 1 ? name : pathOf(n),
      size: Math.floor(2 ** (20 + 11 * next())),
    }));
    const size = files.reduce((sum, file) => sum + file.size, 0);
    yield {
      v: 1,
      type: 'torrent',
      time: new Date(START + number * 1000).toISOString(),
      infohash: hashOf(number),
      name,
      size,
      files,
    };
  }
}

/** The same torrents `times` over, each time with new hashes and later, as `multiply` makes them in Weir's store. */
export function* repeated(originals, times) {
  const named = Array.from(originals, ({ name, size }) => ({ name, size, files: [] }));
  for (let number = 0; number < times * named.length; number++) {
    const time = new Date(START + number * 1000).toISOString();
    yield { ...named[number % named.length], infohash: hashOf(number), time };
  }
}

const long = (word) => word.length >= 6;
const RANKS = [3, 30, 300, 3000, 30_000];
const NO_MATCH = [
  ['qqxqq', 'absentword', '22.04.9', 'ъъэ', '龥龥'],
  ['xxqxx', 'missingterm', '18.10.7', 'эъъ', '龤龤'],
];

/** Five queries of each sort, from the most common words to ones that hardly occur. Set 1 has other words than set 0. */
export function queries(set = 0) {
  const ranked = (words, ranks, fits) => ranks.map((rank) => words.slice(rank + 7 * set).find(fits));
  return {
    'rare word': [...ranked(LATIN, [60_000, 90_000, 130_000, 190_000], long), ...ranked(CYRILLIC, [40_000], long)],
    'common word': [...ranked(LATIN, [0, 10, 40], long), ...ranked(CYRILLIC, [1], long), TAGS[set]],
    fragment: ranked(LATIN, RANKS, long).map((word, n) => word.slice(1, 4 + (n % 2))),
    'two terms': ranked(LATIN, RANKS, long).map((word, n) => `${word} ${TAGS[n + 5 * set].toLowerCase()}`),
    '1 Chinese character': [0, 20, 300, 1500, 3400].map((rank) => han[rank + set]),
    '2 Chinese characters': ranked(CHINESE, RANKS, (word) => word.length === 2),
    '4 Chinese characters': ranked(CHINESE, RANKS, (word) => word.length === 4),
    'no match': NO_MATCH[set],
  };
}

/** Words of each script whose second letter is one that no name has. */
export function typingErrors() {
  const scripts = [
    [LATIN, long, 'q'],
    [CYRILLIC, long, 'щ'],
    [CHINESE, (word) => word.length === 4, '龣'],
  ];
  return scripts.flatMap(([words, fits, wrong]) =>
    [...RANKS, 100, 1000].map((rank) => [...words.slice(rank).find(fits)].with(1, wrong).join('')),
  );
}
