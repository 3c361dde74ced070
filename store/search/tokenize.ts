import { RejectedError } from '../../base/errors.js';
import type { Work } from '../../base/slices.js';
import { addTokens, normalise, tokensOf, UNINDEXED } from './text.js';

/** What `tokenize` adds to a torrent. It is derived, so reading the JSON form leaves it behind. */
export interface SearchText {
  name: string;
  name_tokens: string[];
  /** The name and every path, a line each. */
  all: string;
  all_tokens: string[];
}

interface Named {
  name: string;
  files: readonly { path: string }[];
}

/** The longest path that any common file system takes. */
export const MAX_PATH_CHARACTERS = 32_767;
/** Paths with more are not indexed. A search of paths then reads them, with the same result. */
export const MAX_TOKENS = 2 ** 17;
/** NFKC makes up to 18 characters of one. Real text grows by far less than this allows. */
const MOST_GROWTH = { factor: 2, characters: 2 ** 20 };

export function* searchTextOf(torrent: Named, allUpTo = 0): Work<SearchText> {
  const name = normalise(checked(torrent.name));
  const lines = [name];
  let allowance = MOST_GROWTH.characters;
  for (const { path } of torrent.files) {
    if (path === torrent.name) continue;
    const line = normalise(checked(path));
    allowance += MOST_GROWTH.factor * path.length - line.length;
    if (allowance < 0)
      throw new RejectedError('its paths grow to more than twice their length when they are normalised');
    lines.push(line);
    yield;
  }
  const nameTokens = tokensOf(name, allUpTo);
  const allTokens = lines.length === 1 ? nameTokens : yield* withTokensOf(lines.slice(1), nameTokens, allUpTo);
  return { name, name_tokens: nameTokens, all: lines.join('\n'), all_tokens: allTokens };
}

/** `known` and the tokens of `lines`, sorted. */
export function* withTokensOf(lines: readonly string[], known: readonly string[], allUpTo = 0): Work<string[]> {
  const tokens = new Set(known);
  for (const line of lines) {
    if (tokens.has(UNINDEXED) || addTokens(tokens, line, allUpTo).size > MAX_TOKENS) return [UNINDEXED];
    yield;
  }
  return [...tokens].sort();
}

function checked(text: string): string {
  if (text.length <= MAX_PATH_CHARACTERS) return text;
  throw new RejectedError(`a name or path has ${text.length} characters, and the most is ${MAX_PATH_CHARACTERS}`);
}
