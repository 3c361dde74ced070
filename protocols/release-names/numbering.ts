// The ways of numbering episodes that the parsing library misses or misreads.

import { categoryOf, extensionOf, type File } from './file-kinds.js';

export interface Numbering {
  seasons: number[];
  episodes: number[];
}

/** `start` is where the numbering begins in the name, and so where the title ends. */
export type Found = Numbering & { start: number };

/** The longest shows have fewer episodes, so a longer range is two numbers that mean something else. */
export const LONGEST_RANGE = 2000;
export const HIGHEST_NUMBER = 9999;
/** Enough files to see every season of a long show. */
const MOST_FILES_READ = 2000;

/** The one mark that is sure in any kind of file. Letters of other scripts may touch it, as they do in CJK names. */
const LETTERED = /(?<![a-z\d])s(\d{1,2}|(?:19|20)\d\d)[ ._x:-]{0,3}ep?[ .]?(\d{1,4})(?!\d)/i;
const CROSSED =
  /(?<![a-z\d]|\d\.(?=\d[x ]))(\d{1,2}|(?:19|20)\d\d(?=x\d\d(?!\d)))(?:[x×х]| x )(?!26[456])(\d{2,3}|(?<=×)\d|\d(?=-\d\d?x\d))(?![a-wyz\d])/i;
/** What may follow either: E03, -E05, -05, x03, or the whole mark again. */
const FURTHER =
  /(?<separator>[ ._&+,~-]{0,3}|[ ._]and[ ._])(?<mark>s(?<season>\d{1,2})[ ._]?e|(?:\d{1,2}|\d{4}(?=x\d\d(?!\d)))x(?!26[456])|ep?|(?<=\d-?)x(?!26[456]))?(?<episode>\d{1,4})(?![a-df-wyz\d]|[.,]\d\b)/iy;

export const SEASON =
  '(?:seasons?|saisons?|staffeln?|temporadas?|stagion[ei]|seizoen|sezony?|säsong|évad|сезоны?|シーズン|시즌)';
export const EPISODE =
  '(?:[eé]pis[oó]d(?:es?|ios?|ul)|eps?|folgen?|cap[ií]tulos?|aflevering|odcinek|avsnitt|rész|b[öo]l[üu]m|сери[яий]|серії|выпуски?)';
/** 2, 1-3, 1 to 3, or 1, 2 & 3. */
const listOf = (number: string): string =>
  `(${number}(?:(?:[-~+]| ?[,&] ?| to | and | à )${number}(?![\\dpx]))*)(?!\\d)`;
const ORDINAL = '(?:st|nd|rd|th|ª|º|a|\\.|-?го|-?й|-?я)';
const before = (word: string, number: string, suffix: string): RegExp =>
  new RegExp(`(?<![\\p{L}\\d])${listOf(number)}${suffix} ?${word}(?!\\p{L})`, 'iu');
const after = (word: string, number: string): RegExp =>
  new RegExp(
    `(?<!\\p{L})${word}[ :#-]{0,3}${listOf(number)}(?!(?:[-~]\\d+)?\\.? ${EPISODE}(?!\\p{L}| ?:? ?(?!(?:19|20)\\d\\d)\\d{1,4}(?![\\dp])))`,
    'iu',
  );

const NUMERAL = '[\\d一二三四五六七八九十百零两]{1,5}';
const CJK_SPAN = `(${NUMERAL}(?:[-~]${NUMERAL})?)`;
const WORDED_SEASONS = [
  new RegExp(`第${CJK_SPAN}[季期]`),
  /(?<!\d)(\d)期/,
  before(SEASON, '\\d{1,2}', '(?:st|nd|rd|th|-?го|-?й)'),
  after(SEASON, '\\d{1,2}'),
  // A show that runs all year numbers its seasons by the year. "Open Season 2006" is a film, so the word won't do.
  /(?<![\p{L}\d])s((?:19|20)\d\d)(?![\p{L}\d])/iu,
  before('(?:сезоны?|staffel|évad|sezon|temporada)', '\\d{1,2}', `${ORDINAL}?`),
];
const WORDED_EPISODES = [
  new RegExp(`第${CJK_SPAN}[集话話]`),
  /(?<!\d)(\d{1,4}(?:[-~]\d{1,4})?)[화회](?!\p{L})/u,
  after(EPISODE, '(?!(?:19|20)\\d\\d)\\d{1,4}(?![\\dp])'),
  before('(?:сери[яий]|серії|rész|b[öo]l[üu]m)', '\\d{1,4}', `${ORDINAL}?`),
  /(?<![\p{L}\d-]|season )(\d{1,3}) ?of ?\d{1,3}(?!\d)/iu,
];

/** 07, 07v2, 01-12 or 01 ~ 12. In "07 - 300 Herons", the second number is the episode's title. */
const FANSUB_SPAN =
  '(?!(?:19|20)\\d\\d)(\\d{1,4})(?:v\\d)?(?:(?:-| ?~ ?| - (?=\\d+ *$))(?!(?:19|20)\\d\\d)(\\d{2,4})(?:v\\d)?)?';
const NO_EPISODE_AFTER = '(?<!movie|part|vol|season|cd|dis[ck])';
/** A batch from the first episode, the number after the title's dash or #, the last word, or one with a leading 0. */
const FANSUB_EPISODES = [
  / (0+1) - (\d{2,4}) *$/,
  new RegExp(`(?: [-‒–] +|#)${FANSUB_SPAN}(?= |$)`, 'i'),
  new RegExp(`${NO_EPISODE_AFTER} (?=\\d\\d)${FANSUB_SPAN}(?: +(?:vostfr|end|hd|v\\d))* *$`, 'i'),
  new RegExp(`(?<=\\p{L})${NO_EPISODE_AFTER}[ -](?=0[1-9])${FANSUB_SPAN}(?= |$)`, 'iu'),
];
/** Older scene releases write S01E02 as 102 and S24E01 as 2401, just before their source. */
const COMPACT = /\.(?!(?:19|20)\d\d)(\d{1,2})([0-3]\d)(?:\.\1([0-3]\d))?\.(?:(?:480|720|1080)[pi]\.)?[hp]dtv/i;

export function compactNumbering(name: string): Found | undefined {
  const found = COMPACT.exec(name);
  if (!found) return undefined;
  const [, season, first, last = first] = found;
  return { seasons: [Number(season)], episodes: range(Number(first), Number(last)), start: found.index };
}

/** S01E02 and its runs, such as S01E02E03 and S01E02-05. With `isVideo`, also 1x02. */
export function markedNumbering(name: string, isVideo = true): Found | undefined {
  const first = LETTERED.exec(name) ?? (isVideo ? CROSSED.exec(name) : null);
  if (!first) return undefined;
  const [season, episodes] = [Number(first[1]), [Number(first[2])]];
  FURTHER.lastIndex = first.index + first[0].length;
  for (let next = FURTHER.exec(name)?.groups; next; next = FURTHER.exec(name)?.groups) {
    const [{ separator = '', mark }, last, episode] = [next, episodes.at(-1) ?? 0, Number(next.episode)];
    // Into another season, which episodes it holds can't be told.
    if (Number(next.season) > season)
      return { seasons: range(season, Number(next.season)), episodes: [], start: first.index };
    // A bare number is an episode only if it touches the last and is near it. Otherwise it is a year or a title's.
    if (episode <= last || (!mark && !(/^[-~&+]$/.test(separator) && episode - last < 100))) break;
    episodes.push(...(/[-~]/.test(separator) ? range(last + 1, episode) : [episode]));
  }
  return { seasons: [season], episodes, start: first.index };
}

/** "Season 2 Episode 5", "2 сезон 1-8 серии", 第2季第十三集 and the like. Either part may be missing. */
export function wordedNumbering(name: string): Found {
  const text = name.replace(/_|\.(?! )/g, ' ');
  const [seasons, episodes] = [firstMatch(WORDED_SEASONS, text), firstMatch(WORDED_EPISODES, text)];
  const start = Math.min(seasons?.index ?? name.length, episodes?.index ?? name.length);
  return { seasons: numbersOf(seasons?.[1]), episodes: numbersOf(episodes?.[1]), start };
}

/** A fansub's episode, or its batch of them. What is in brackets is left to the library. */
export function fansubEpisodes(name: string): number[] {
  const text = name.replace(/\.[a-z]\w{1,3}$|\[[^\]]*]|\([^)]*\)/gi, ' ').replace(/[_.]/g, ' ');
  const [, first, last] = firstMatch(FANSUB_EPISODES, text) ?? [];
  return first ? range(Number(first), Number(last ?? first)) : [];
}

/** What the videos of a whole season or series are numbered as. Episodes are given only within one season, since they repeat in each. */
export function numberingOfFiles(files: readonly File[]): Numbering {
  const [seasons, episodes] = [new Set<number>(), new Set<number>()];
  let [numberedBytes, otherBytes] = [0, 0];
  for (const { path, size } of files.slice(0, MOST_FILES_READ)) {
    if (categoryOf(extensionOf(path)) !== 'video') continue;
    const found = markedNumbering(path.slice(path.lastIndexOf('/') + 1).slice(-255));
    for (const season of found?.seasons ?? []) seasons.add(season);
    for (const episode of found?.episodes ?? []) episodes.add(episode);
    if (found) numberedBytes += size;
    else otherBytes += size;
  }
  // An episode among a film's extras makes no series of it.
  if (numberedBytes < otherBytes) return { seasons: [], episodes: [] };
  return { seasons: inOrder(seasons), episodes: seasons.size === 1 ? inOrder(episodes) : [] };
}

export function inOrder(numbers: Iterable<number>): number[] {
  const sorted = [...numbers].filter((number) => number >= 0 && number <= HIGHEST_NUMBER).sort((a, b) => a - b);
  return sorted.filter((number, index) => number !== sorted[index - 1]).slice(0, LONGEST_RANGE);
}

function firstMatch(forms: readonly RegExp[], text: string): RegExpExecArray | null {
  return forms.reduce<RegExpExecArray | null>((found, form) => found ?? form.exec(text), null);
}

function range(first: number, last: number): number[] {
  const length = last - first + 1;
  return length < 1 || length > LONGEST_RANGE ? [first] : Array.from({ length }, (_, index) => first + index);
}

function numbersOf(list: string | undefined): number[] {
  return (list?.split(/ ?[,&+] ?| and /i) ?? []).flatMap((span) => {
    const bounds = span.split(/[-~]| to | à /i).map(numberOf);
    return range(bounds[0] ?? 0, bounds.at(-1) ?? 0);
  });
}

/** Digits, or Chinese numerals below a thousand. */
function numberOf(numeral: string): number {
  if (/^\d+$/.test(numeral)) return Number(numeral);
  let [total, digit] = [0, 0];
  for (const character of numeral.replace('两', '二')) {
    const unit = { 十: 10, 百: 100 }[character];
    if (unit) [total, digit] = [total + (digit || 1) * unit, 0];
    else digit = digit * 10 + Math.max(0, '零一二三四五六七八九'.indexOf(character));
  }
  return total + digit;
}
