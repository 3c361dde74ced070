// Best match's terms as SQL conditions on `_search`.

import { foldLetters } from './fold.js';
import { anyOf, gramCondition, gramsOf, quoted, type Ways } from './index-conditions.js';
import { spellingsOf, type Mark, type Term } from './query.js';
import { CJK } from './text.js';

/** White space and ASCII's punctuation. */
const SEPARATOR = '[\\s!-/:-@\\[-`{-~]';
const CHECKSUM = '\\b[\\da-f]{8}\\b';
/** A show that counts its episodes without seasons has, for people and for Sonarr, a first season. */
export const IS_SEASONLESS = 'empty(seasons) AND notEmpty(episodes)';

const escaped = (word: string): string => word.replaceAll('+', '\\+');
const allSpellings = (term: Term): string[][] => [term.words, ...term.otherSpellings];
/** The words of a spelling that the name must have as they are, since folding would lose their umlauts. */
const withUmlauts = (words: string[]): string[] => words.filter((word) => foldLetters(word) !== word);

/** Each spelling of a term as it would stand in a name's folded words, run together. */
export const foldedSpellings = (term: Term): string[] => allSpellings(term).map((words) => foldLetters(words.join('')));

export const hasSeason = (season: number): string =>
  season === 1 ? `(has(seasons, 1) OR ${IS_SEASONLESS})` : `has(seasons, ${season})`;
export const isEpisodeNumber = (number: number): string => `empty(seasons) AND has(episodes, ${number})`;

/** Names leave out "and" as often as they write it, so it need not match, unless it is all there is. */
export function requiredTerms(terms: readonly Term[]): readonly Term[] {
  const required = terms.filter(({ isWhole, words }) => isWhole || words.join('') !== 'and');
  return required.length > 0 ? required : terms;
}

/** The trigrams that every match has. A mark or a number has none, since it may be written in another way. */
export function waysOf(term: Term, files: boolean): Ways {
  if (term.mark ?? term.number !== undefined) return [[]];
  return allSpellings(term).map((words) => {
    const folded = words.map(foldLetters);
    const grams = folded.flatMap(gramsOf);
    // The name may have ß for ss.
    const literal = withUmlauts(words).flatMap((word) => gramsOf(word).filter((gram) => !gram.includes('s')));
    return grams.length > 0 || files ? [...literal, ...grams] : gramsOf(folded.join(''));
  });
}

/** What can be told of a mark without reading the name: the release has it, or the name has its trigrams. */
export function markNarrowing({ mark, ...term }: Term): string[] {
  return mark ? gramCondition([waysOf(term, false)], false).map((typed) => anyOf([markCondition(mark), typed])) : [];
}

export function termCondition(term: Term, files: boolean): string {
  const { mark, number } = term;
  if (number !== undefined) {
    const pattern = quoted(pathPattern(term));
    const has = (column: string): string =>
      `match(${column}, ${pattern}) AND match(replaceRegexpAll(${column}, ${quoted(CHECKSUM)}, ' '), ${pattern})`;
    return anyOf([isEpisodeNumber(number), has(files ? 'all_text' : 'name_words')]);
  }
  const ways = allSpellings(term).map((words) => {
    const literal = withUmlauts(words).map((word) => `position(replaceAll(name_text, 'ß', 'ss'), ${quoted(word)}) > 0`);
    const text = foldLetters(words.join(''));
    return [(mark ?? term.isWhole) ? wholeWords('name_words', text) : fragment(text), ...literal].join(' AND ');
  });
  if (mark) ways.unshift(markCondition(mark));
  if (files)
    ways.push(...['all_text', 'folded_paths'].map((column) => `match(${column}, ${quoted(pathPattern(term))})`));
  return anyOf(ways);
}

/** Whether `text` is one or several whole words of the column. Chinese and Japanese have no spaces to go by. */
export function wholeWords(column: string, text: string): string {
  return `match(${column}, ${quoted(edge(text, 0) + spread(text) + edge(text, -1))})`;
}

/** What a path matches, normalised or folded too, if it has the term. It is valid in RE2 and in JavaScript. */
export function pathPattern(term: Term): string {
  const { isWhole, mark, number } = term;
  const text = term.words.join('');
  if (number !== undefined) return `(?:^|\\D)0*${text}(?:$|\\D)`;
  const [start, end] = [edge(text, 0, `(?:^|${SEPARATOR})`), edge(text, -1, `(?:$|${SEPARATOR})`)];
  const phrases = allSpellings(term).map((words) => words.map(escaped).join('[ ._,:-]{0,3}'));
  if (mark) return `${start}(?:${[...new Set([...phrases, ...spellingsOf(term)])].join('|')})(?:$|\\D)`;
  if (!isWhole && term.words.length === 1) return phrases.join('|');
  return `${start}(?:${phrases.join('|')})${isWhole ? end : ''}`;
}

/** It may run over separators only from the start of a word, or "art" would find "Star Trek". */
function fragment(text: string): string {
  const spreadOut = [...text].length > 1 ? [`match(name_words, ${quoted(edge(text, 0) + spread(text))})`] : [];
  return anyOf([`position(name_words, ${quoted(text)}) > 0`, ...spreadOut]);
}

export const spread = (text: string): string => [...text].map(escaped).join(' ?');
const edge = (text: string, at: number, boundary = ' '): string => (CJK.test([...text].at(at) ?? '') ? '' : boundary);

function markCondition({ resolution, codec, season, episode }: Mark): string {
  const parts = [
    resolution && `resolution = ${quoted(resolution)}`,
    codec && `codec = ${quoted(codec)}`,
    season !== undefined && hasSeason(season),
    episode !== undefined && `has(episodes, ${episode})`,
  ];
  return parts.filter(Boolean).join(' AND ') || '0';
}
