import type { Category } from './file-kinds.js';

export const CONTENTS = [
  'movie',
  'tv',
  'anime',
  'music',
  'audiobook',
  'ebook',
  'comic',
  'software',
  'adult',
  'fake',
  'other',
] as const;
export type Content = (typeof CONTENTS)[number];

const anyWord = (words: string): RegExp => new RegExp(`(?<![\\p{L}\\d])(?:${words})(?![\\p{L}\\d])`, 'iu');

// Only words that hardly mean anything else: "Sex Education" and "Adult Swim" are no adult content.
const ADULT_WORD = anyWord(
  'porno?|pornhub|hentai|brazzers|bangbros|onlyfans|manyvids|naughtyamerica|realitykings|blacked(?:raw)?(?=[ ._]\\d)|' +
    'blowjobs?|gangbang|creampie|cumshots?|fc2[ _-]?ppv|caribbeancom|1pondo|heyzo|jav|порно',
);
const ADULT_CJK = /[无無][码碼]|無修正|18禁|成年コミック/;
/** As a tag after the title. At the start it is a film's name, and after "Bowl" a number. */
const XXX_TAG = /(?<=[\p{L}\d)\]][ ._[(-]+)(?<!(?:bowl|vol|volume|part|chapter)[ ._]+)xxx(?![\p{L}\d])|^\[xxx\]/iu;
const MOST_PATHS_READ = 100;

const AUDIOBOOK = anyWord(
  'audio[ ._-]?books?|unabridged|narrated|read by|m4b|hörbuch|audiolibro|livre audio|аудиокниг[аи]',
);
const COMIC = anyWord('comics?|manga|manhwa|graphic novel|cb[rz7]|комиксы?|манга|漫[画畫]');
const MUSIC = anyWord('flac|mp3|alac|\\d{3} ?kbps|discography|дискография|album|vinyl|ost|lossless');
const EBOOK = anyWord('e-?books?|epub|pdf|mobi|azw3|fb2|djvu');
const SOFTWARE = anyWord(
  'x64|x86|amd64|arm64|win(?:32|64)|macos|linux|setup|installer|portable|keygen|crack|fitgirl|dodi|gog|v\\d+\\.\\d+',
);
const BY_WORD: [Content, RegExp][] = [
  ['audiobook', AUDIOBOOK],
  ['comic', COMIC],
  ['ebook', EBOOK],
  ['music', MUSIC],
  ['software', SOFTWARE],
];

/** Whether the name, or most of the first paths, have a word that marks adult content. */
export function isAdult(name: string, paths: readonly string[] = []): boolean {
  const isMarked = (text: string): boolean => ADULT_WORD.test(text) || ADULT_CJK.test(text) || XXX_TAG.test(text);
  if (isMarked(name.slice(0, 512))) return true;
  const read = paths.slice(0, MOST_PATHS_READ);
  return read.filter((path) => isMarked(path.slice(-255))).length > read.length / 2;
}

export const hasSoftwareWord = (name: string): boolean => SOFTWARE.test(name);

/** What anything but a video is. `extension` is that of its main files, which count for more than its name. */
export function contentOf(name: string, category: Category, extension: string): Content {
  if (category === 'audio') return extension === 'm4b' || AUDIOBOOK.test(name) ? 'audiobook' : 'music';
  if (category === 'book') return /^cb[rz7]$/.test(extension) || COMIC.test(name) ? 'comic' : 'ebook';
  if (category === 'software') return 'software';
  if (category === 'image') return COMIC.test(name) ? 'comic' : 'other';
  return BY_WORD.find(([, word]) => word.test(name))?.[0] ?? 'other';
}
