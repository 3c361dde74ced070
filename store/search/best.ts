// Best match's terms as SQL conditions on `_search`.

import { bind } from '../connection/connection.js';
import { spellingsOf, type Mark, type Term } from './query.js';
import { CJK, edgeTokens, tokensOfTerm } from './text.js';

/** One step of best match's order. `tokens` are in the index of every name that meets its condition. */
export interface Tier {
  condition: string;
  tokens: string[];
}

const SEPARATOR = '[\\s[:punct:]]';
const YEAR = /^(?:19|20)\d\d$/;

export const quoted = (text: string): string => bind({ sql: '{text:String}', params: { text } });
const escaped = (word: string): string => word.replaceAll('+', '\\+');
const joined = ({ words }: Term): string => words.join('');

/** Names leave out "and" as often as they write it, so it need not match, unless it is all there is. */
export function requiredTerms(terms: readonly Term[]): readonly Term[] {
  const required = terms.filter((term) => term.isWhole || joined(term) !== 'and');
  return required.length > 0 ? required : terms;
}

/** The tokens that every match has. A mark has none, since it may be spelt in another way. */
export function tokensOfBest(term: Term, files: boolean): string[] {
  if (term.mark) return [];
  const tokens = term.words.flatMap(tokensOfTerm);
  return tokens.length > 0 || files ? tokens : tokensOfTerm(joined(term));
}

export function termCondition(term: Term, files: boolean): string {
  const ways = term.mark ? [markCondition(term.mark)] : [];
  const text = joined(term);
  if (term.mark ?? term.isWhole) ways.push(wholeWords('name_words', text));
  else {
    ways.push(`position(name_words, ${quoted(text)}) > 0`);
    // It may run over separators only from the start of a word, or "art" would find "Star Trek".
    if ([...text].length > 1) ways.push(`match(name_words, ${quoted(edge(text, 0) + spread(text))})`);
  }
  if (files) ways.push(...['all_text', 'folded_paths'].map((column) => pathCondition(column, term)));
  return `(${ways.join(' OR ')})`;
}

/** First the names with the terms as whole words in their title, then those with them as whole words anywhere. */
export function tiersOf(terms: readonly Term[]): Tier[] {
  const worded = requiredTerms(terms)
    .filter(({ mark }) => !mark)
    .map(joined);
  const withoutYears = worded.filter((word) => !YEAR.test(word));
  const titled = withoutYears.length > 0 ? withoutYears : worded;
  const [first, last] = [titled[0], titled.at(-1)];
  if (first === undefined || last === undefined) return [];
  const tokens = [
    ...[...edgeTokens([first])].filter((token) => token.startsWith(' ')),
    ...[...edgeTokens([last])].filter((token) => token.endsWith(' ')),
  ];
  const allIn = (column: string): string => {
    const each = titled.map((word) => wholeWords(column, word)).join(' AND ');
    // "heron man" is whole words of "Heronman" too.
    return titled.length > 1 ? `(${each} OR ${wholeWords(column, titled.join(''))})` : each;
  };
  return ['title_words', 'name_words'].map((column) => ({ condition: allIn(column), tokens }));
}

/** Whether `text` is one or several whole words of the column. Chinese and Japanese have no spaces to go by. */
export function wholeWords(column: string, text: string): string {
  return `match(${column}, ${quoted(edge(text, 0) + spread(text) + edge(text, -1))})`;
}

const spread = (text: string): string => [...text].map(escaped).join(' ?');
const edge = (text: string, at: number, boundary = ' '): string => (CJK.test([...text].at(at) ?? '') ? '' : boundary);

function markCondition({ resolution, codec, season, episode }: Mark): string {
  const parts = [
    resolution && `resolution = ${quoted(resolution)}`,
    codec && `codec = ${quoted(codec)}`,
    season !== undefined && `has(seasons, ${season})`,
    episode !== undefined && `has(episodes, ${episode})`,
  ];
  return parts.filter(Boolean).join(' AND ');
}

function pathCondition(column: string, term: Term): string {
  const { words, isWhole, mark } = term;
  const text = joined(term);
  if (!isWhole && !mark && words.length === 1) return `position(${column}, ${quoted(text)}) > 0`;
  const [start, end] = [edge(text, 0, `(?:^|${SEPARATOR})`), edge(text, -1, `(?:$|${SEPARATOR})`)];
  const phrase = words.map(escaped).join(`[ ._,:-]{0,3}`);
  const pattern = mark ? `${start}(?:${spellingsOf(term).join('|')})(?:$|\\D)` : start + phrase + (isWhole ? end : '');
  return `match(${column}, ${quoted(pattern)})`;
}
