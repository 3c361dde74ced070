// Conditions that the indexes of `_search` answer. They only narrow the rows whose text is compared.

import { bind } from '../connection/connection.js';
import { FIRST_WIDE, TITLE_WORD, titleToken, UNINDEXED } from '../schema/search-index.js';
import { GRAM } from './text.js';

/** The ways in which something may stand in a text, each as the trigrams that the text then has. */
export type Ways = string[][];

/** This many trigrams narrow the rows enough. */
const MOST_GRAMS = 32;

export const quoted = (text: string): string => bind({ sql: '{text:String}', params: { text } });
const listed = (tokens: readonly string[]): string => `[${[...new Set(tokens)].map(quoted).join()}]`;
export const allOf = (conditions: readonly string[]): string => [...new Set(conditions)].join(' AND ') || '1';
export const anyOf = (conditions: readonly string[]): string => `(${[...new Set(conditions)].join(' OR ') || 0})`;
export const isWide = (character: string): boolean => (character.codePointAt(0) ?? 0) >= FIRST_WIDE;

/** The trigrams of every text with this term in it. A short term without wide characters has none, and needs a scan. */
export function gramsOf(term: string): string[] {
  const characters = [...term];
  if (characters.length >= GRAM)
    return characters.slice(GRAM - 1).map((_, start) => characters.slice(start, start + GRAM).join(''));
  const wide = characters.filter(isWide);
  return wide.length === 0 ? [] : [wide.length === 1 ? ` ${wide.join('')} ` : wide.join(' ')];
}

/** That a row has each of `needed` in one of its ways, or nothing if the index can't tell. */
export function gramCondition(needed: readonly Ways[], files: boolean): string[] {
  const telling = needed.filter((ways) => ways.every((grams) => grams.length > 0));
  if (telling.length === 0) return [];
  const certain = telling.filter((ways) => ways.length === 1).flat(2);
  const groups = [...(certain.length > 0 ? [[certain]] : []), ...telling.filter((ways) => ways.length > 1)];
  const has = (column: string, grams: string[]): string =>
    `hasAllTokens(${column}, ${listed(grams.slice(0, MOST_GRAMS))})`;
  const allIn = (column: string): string =>
    groups.map((ways) => anyOf(ways.map((grams) => has(column, grams)))).join(' AND ');
  return [anyOf([allIn('name_grams'), ...(files ? [allIn('path_grams'), has('path_grams', [UNINDEXED])] : [])])];
}

/** That the name or the title has one of these words, none of which has a wide character. */
export function hasAnyWord(column: 'name_words' | 'title_words', words: readonly string[]): string {
  const tokens = words.map((word) => (column === 'title_words' ? TITLE_WORD : '') + word);
  return `hasAnyTokens(word_tokens, ${listed(tokens)})`;
}

/** That the title may be one of these, each with its words run together and without "and". */
export const mayHaveTitle = (titles: readonly string[]): string =>
  `hasAnyTokens(word_tokens, [${titles.map((title) => titleToken(quoted(title))).join()}])`;
