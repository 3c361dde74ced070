import type { Work } from '../../base/slices.js';
import { foldedWords, foldLetters, spaced } from './fold.js';
import { NOT_ASCII } from './text.js';
import { MAX_PATH_CHARACTERS, type NormalisedText } from './tokenize.js';

/** The columns of `_search` that hold text. */
export interface TextColumns {
  name_text: string;
  name_words: string;
  title_words: string;
  all_text: string;
  folded_paths: string;
}

/** Adds to what `tokenize` gave what best match needs. Only the paths that folding changes are kept a second time. */
export function* textColumnsOf(name: string, title: string, search: NormalisedText): Work<TextColumns> {
  const words = foldedWords(name.slice(0, MAX_PATH_CHARACTERS));
  const foldedPaths: string[] = [];
  for (const path of search.all.slice(search.name.length + 1).split('\n')) {
    const folded = foldLetters(path);
    if (folded !== path) foldedPaths.push(folded);
    yield;
  }
  return {
    name_text: search.name,
    name_words: spaced(words),
    title_words: spaced(titleWords(words, foldedWords(title))),
    all_text: search.all,
    folded_paths: foldedPaths.join('\n'),
  };
}

/** A name may give the title in two languages, of which the parser keeps the second. Both count as the title. */
function titleWords(name: string[], title: string[]): string[] {
  const start = name.findIndex((_, index) => title.every((word, offset) => name[index + offset] === word));
  const before = name.slice(0, Math.max(0, start));
  return [...before.filter((word) => NOT_ASCII.test(word)), ...title];
}
