import type { Work } from '../../base/slices.js';
import { foldedWords, foldLetters, spaced } from './fold.js';
import { addTokens, edgeTokens, NOT_ASCII, UNINDEXED } from './text.js';
import { MAX_PATH_CHARACTERS, withTokensOf, type SearchText } from './tokenize.js';

/** The columns of `_search` that hold text. */
export interface TextColumns {
  name_text: string;
  name_words: string;
  title_words: string;
  name_tokens: string[];
  all_text: string;
  folded_paths: string;
  all_tokens: string[];
}

/**
 * Adds to what `tokenize` gave what best match needs. One index serves both ways of matching: it has the tokens of
 * the text as it is and those of the folded words run together, so that "heronman" leads to "Heron-Man".
 */
export function* textColumnsOf(name: string, title: string, search: SearchText): Work<TextColumns> {
  const words = foldedWords(name.slice(0, MAX_PATH_CHARACTERS));
  const nameTokens = addTokens(new Set(search.name_tokens), words.join(''));
  const foldedPaths: string[] = [];
  for (const path of search.all.slice(search.name.length + 1).split('\n')) {
    const folded = foldLetters(path);
    if (folded !== path) foldedPaths.push(folded);
    yield;
  }
  const hasPaths = search.all.length > search.name.length;
  const isUnindexed = search.all_tokens.includes(UNINDEXED);
  const known = hasPaths ? [...search.all_tokens, ...nameTokens] : [];
  return {
    name_text: search.name,
    name_words: spaced(words),
    title_words: spaced(titleWords(words, foldedWords(title))),
    name_tokens: [...nameTokens, ...edgeTokens(words)].sort(),
    all_text: search.all,
    folded_paths: foldedPaths.join('\n'),
    all_tokens: isUnindexed ? [UNINDEXED] : yield* withTokensOf(foldedPaths, known),
  };
}

/** A name may give the title in two languages, of which the parser keeps the second. Both count as the title. */
function titleWords(name: string[], title: string[]): string[] {
  const start = name.findIndex((_, index) => title.every((word, offset) => name[index + offset] === word));
  const before = name.slice(0, Math.max(0, start));
  return [...before.filter((word) => NOT_ASCII.test(word)), ...title];
}
