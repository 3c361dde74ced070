// Reads a query as best match understands it.

import { CODECS, RESOLUTIONS, usualName } from '../../protocols/release-names/formats.js';
import { EPISODE, SEASON, wordedNumbering } from '../../protocols/release-names/numbering.js';
import { foldedWords, foldLetters } from './fold.js';
import { umlautSpellings, withUmlautsSpeltOut } from './umlauts.js';

/** What a term such as 4k or s1e1 says of a release. */
export interface Mark {
  resolution?: string | undefined;
  codec?: string | undefined;
  season?: number | undefined;
  episode?: number | undefined;
}

export interface Term {
  /** Folded. Several stand next to each other, with or without a separator. */
  words: string[];
  /** The same words with ue for ü, or ü for ue. Only these umlauts are not folded. */
  otherSpellings: string[][];
  /** Whether it must be whole words, where a plain term may be a fragment. */
  isWhole: boolean;
  mark?: Mark | undefined;
  /** A number beside other terms. It is no fragment of a longer one, and may be an episode. */
  number?: number | undefined;
}

export interface BestQuery {
  wanted: Term[];
  unwanted: Term[];
}

/** A phrase in any usual quotes, of which the closing one may be missing, or a run without white space. */
const PART = /(?<minus>[-−]?)(?:["“”„«「](?<phrase>[^"“”»」]*)["“”»」]?|(?<plain>\S+))/gu;
/** Between the items of a list, unless it is in a number such as 10,000 or in quotes. */
const LIST_SEPARATOR = /(["“”„«「][^"“”»」]*["“”»」]?|\d,\d{3}(?!\w))|[,;，；、]/gu;
const VERSION = /^v?\d{1,3}(?:\.\d{1,3})+$/i;
const NUMBERED = [
  /^s(?<season>\d{1,2}|(?:19|20)\d\d)(?:ep?(?<episode>\d{1,4}))?$/,
  /^(?<season>\d{1,2})x(?<episode>\d\d)$/,
  /^(?:e(?=\d\d)|ep)(?<episode>\d{1,4})$/,
];
const CJK_NUMBERING = /第[\d一二三四五六七八九十百零两]{1,5}[季集话話]/g;
const SEASON_WORD = new RegExp(`^${foldLetters(SEASON)}$`, 'u');
const EPISODE_WORD = new RegExp(`^${foldLetters(EPISODE)}$`, 'u');
const NUMBER = /^\d{1,4}$/;
export const YEAR = /^(?:19|20)\d\d$/;

/** Terms that must not occur are often typed as a list. */
export const withoutCommas = (list: string): string => list.replace(LIST_SEPARATOR, (_, kept?: string) => kept ?? ' ');

export function readQuery(text: string, exclude = ''): BestQuery {
  const wanted: Term[] = [];
  const unwanted = excludedTerms(exclude);
  for (const { 0: part, groups: { minus, phrase, plain = '' } = {} } of text.matchAll(PART)) {
    if (minus) unwanted.push(...excludedTerms(part));
    else if (phrase !== undefined) wanted.push(termOf(phrase, true));
    else if (VERSION.test(plain)) wanted.push(termOf(plain, false));
    else wanted.push(...plainTerms(plain.replace(CJK_NUMBERING, ' $& ')));
  }
  return { wanted: withNumbers(wanted.filter(({ words }) => words.length > 0)), unwanted };
}

/** The spellings under which a term may stand in a name, to be marked there. */
export function spellingsOf({ words, otherSpellings, mark }: Term): string[] {
  const { resolution, codec, season, episode } = mark ?? {};
  const padded = (letter: string, number?: number): string =>
    number === undefined ? '' : letter + String(number).padStart(2, '0');
  const usual = resolution ?? codec ?? padded('s', season) + padded('e', episode);
  const others = RESOLUTIONS[usual] ?? CODECS[usual] ?? [];
  const typed = [words, ...otherSpellings].map((spelling) => spelling.join(''));
  return [...new Set([...typed, usual, ...others])].filter(Boolean);
}

const wordsIn = (text: string): string[] => foldedWords(text.replace(/\b([hx])\.(26[45])\b/gi, '$1$2'));

function termOf(text: string, isWhole: boolean): Term {
  const words = wordsIn(text);
  return { words, otherSpellings: umlautSpellings(words, wordsIn(withUmlautsSpeltOut(text))), isWhole };
}

function excludedTerms(list: string): Term[] {
  return [...withoutCommas(list).matchAll(PART)].flatMap(({ groups: { phrase, plain = '' } = {} }) => {
    const term = termOf(phrase ?? plain, true);
    const [only = ''] = term.words.length === 1 && phrase === undefined ? term.words : [];
    return term.words.length > 0 ? { ...term, mark: markOf(only) } : [];
  });
}

/** "Heron.Man.2002" is three terms, but the letters of "R.E.E.F" stay together. */
function plainTerms(text: string): Term[] {
  const terms: Term[] = [];
  const speltOut = wordsIn(withUmlautsSpeltOut(text));
  const isLetter = (word = ''): boolean => /^\p{L}$/u.test(word);
  for (const [index, word] of wordsIn(text).entries()) {
    const last = terms.at(-1);
    if (last && isLetter(word) && isLetter(last.words[0])) {
      for (const words of [last.words, ...last.otherSpellings]) words.push(word);
      continue;
    }
    const otherSpellings = umlautSpellings([word], [speltOut[index] ?? word]);
    terms.push({ words: [word], otherSpellings, isWhole: false, mark: markOf(word) });
  }
  return terms;
}

/** Joins "season 1" and "2 серия" into marks, and notes the numbers that are left. */
function withNumbers(terms: readonly Term[]): Term[] {
  const textOf = (term?: Term): string => (term && !term.isWhole && term.words.length === 1 && term.words[0]) || '';
  const read: Term[] = [];
  for (let index = 0; index < terms.length; index++) {
    const term = terms[index] as Term;
    const [word = '', next = '', third = ''] = terms.slice(index, index + 3).map(textOf);
    // In "apollo 13 season 2" the word belongs to the number after it. In "1 сезон 2 серия" that has its own.
    const isNumberFirst = !NUMBER.test(third) || YEAR.test(third) || EPISODE_WORD.test(textOf(terms[index + 3]));
    const mark = wordedMark(word, next) ?? (isNumberFirst && !isEnglish(next) ? wordedMark(next, word) : undefined);
    if (mark) {
      read.push({ words: [word, next], otherSpellings: [], isWhole: false, mark });
      index++;
    } else if (/^e\d$/.test(word) && read.at(-1)?.mark?.season !== undefined) {
      read.push({ ...term, mark: { episode: Number(word.slice(1)) } });
    } else read.push(term);
  }
  const isNumber = (term: Term): boolean => NUMBER.test(textOf(term)) && !YEAR.test(textOf(term));
  if (read.every(isNumber)) return read;
  return read.map((term) => (isNumber(term) ? { ...term, number: Number(textOf(term)) } : term));
}

/** English puts no number before these, so one that stands there is the title's. */
const isEnglish = (word: string): boolean => /^(?:season|episode|ep)s?$/.test(word);

function wordedMark(word: string, number: string): Mark | undefined {
  // "Open Season 2006" is a film and its year.
  if (!NUMBER.test(number) || YEAR.test(number)) return undefined;
  if (SEASON_WORD.test(word)) return { season: Number(number) };
  return EPISODE_WORD.test(word) ? { episode: Number(number) } : undefined;
}

function markOf(word: string): Mark | undefined {
  const [resolution, codec] = [usualName(RESOLUTIONS, word), usualName(CODECS, word)];
  if (resolution ?? codec) return { resolution, codec };
  if (word.match(CJK_NUMBERING)?.[0] === word) {
    const { seasons, episodes } = wordedNumbering(word);
    return { season: seasons[0], episode: episodes[0] };
  }
  const numbers = NUMBERED.map((form) => form.exec(word)?.groups).find(Boolean);
  const numberOf = (digits?: string): number | undefined => (digits ? Number(digits) : undefined);
  return numbers && { season: numberOf(numbers.season), episode: numberOf(numbers.episode) };
}
