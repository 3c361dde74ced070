import { categoryOf, extensionOf } from './file-kinds.js';

const LEADING_TAGS = /^(?:\s*(?:[[【][^\]】]*[\]】]|www\.\S+ -))+/;
const TWO_UNIT_LETTER = /(?=\p{L})[\u{10000}-\u{10ffff}]/u;
const YEAR = /(?<=[ ._([-])(?:19|20)\d\d(?![\p{L}\d])/gu;
/** Where a title ends at the latest, if nothing better is known. */
const AFTER_TITLE = /[[(【]|(?<![a-z\d])(?:s\d\d|s(?:19|20)\d\d|\d{3,4}p)(?![a-z\d])/i;

/** Words of an album that came out again, in a later year. It is valid in RE2 too. */
export const REISSUE = 'remaster|re-?issue|deluxe|anniversary|expanded';
const IS_REISSUE = new RegExp(REISSUE, 'i');
const ACCENTED = /(?![a-z])(?=[\0-\uffff])\p{Script=Latin}/giu;

/**
 * The library takes an accented letter for the end of a word, and so finds "Fr", for French, in "Frères". It is given
 * plain letters, one for one.
 */
export function withoutAccents(name: string): string {
  return name.replace(ACCENTED, (letter) => /^[a-z]/i.exec(letter.normalize('NFD'))?.[0] ?? 'o');
}

/** The words of a title that was read from `withoutAccents(name)`, as the name has them. */
function withAccents(title: string, name: string): string {
  const plain = withoutAccents(name);
  if (plain === name) return title;
  let end = 0;
  return title.replace(/\p{L}+/gu, (word) => {
    const start = plain.slice(end).search(new RegExp(`(?<!\\p{L})${word}`, 'u'));
    if (start < 0) return word;
    end += start + word.length;
    return name.slice(end - word.length, end);
  });
}

export function yearOf(text = ''): number | null {
  return /^\d{4}/.test(text) ? Number(text.slice(0, 4)) : null;
}

/** The title and year of anything but a video: what stands before the last year, or before the first bracket. */
export function readPlainName(name: string): { title: string; year: number | null } {
  const extension = extensionOf(name);
  const stem = categoryOf(extension) === 'other' ? name : name.slice(0, -extension.length - 1);
  const text = stem.replace(LEADING_TAGS, '').trim() || stem;
  const years = [...text.matchAll(YEAR)];
  // A reissue is of the year in which it first came out.
  const year = IS_REISSUE.test(text) ? years.sort((a, b) => Number(a[0]) - Number(b[0]))[0] : years.at(-1);
  const before = text.slice(0, year?.index);
  return { title: tidy(before.split(AFTER_TITLE)[0] ?? '') || tidy(text), year: yearOf(year?.[0]) };
}

/** The library's title, unless it runs on into the numbering at `end` or is empty, as it is for Korean. */
export function titleOf(name: string, plain: string | undefined, end: number): string {
  const parsed = plain && withAccents(plain, name);
  const head = readPlainName(name.slice(0, end)).title;
  // The library cuts through characters that take two UTF-16 units, such as emoji, and drops such letters.
  if (!parsed?.isWellFormed() || TWO_UNIT_LETTER.test(name) || parsed === '') return head;
  return tidy(head && end < name.length && parsed.length > head.length && parsed.startsWith(head) ? head : parsed);
}

/** Dots separate words only in a name without spaces, and never within a version such as 22.04. */
function tidy(title: string): string {
  const words = title.replaceAll('_', ' ');
  const spaced = words.trim().includes(' ') ? words : words.replace(/(?<!\d)\.|\.(?!\d)/g, ' ');
  return spaced.replace(/[\s.,:([/-]+$/, '').trim();
}
