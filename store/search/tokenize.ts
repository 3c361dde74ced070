import { RejectedError } from '../../base/errors.js';
import type { Work } from '../../base/slices.js';
import { normalise, tokensOf } from './text.js';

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
/** NFKC makes up to 18 characters of one. Real text grows by far less than this allows. */
const MOST_GROWTH = { factor: 2, characters: 2 ** 20 };

export type NormalisedText = Pick<SearchText, 'name' | 'all'>;

export function* searchTextOf(torrent: Named, allUpTo = 0): Work<SearchText> {
  return Object.defineProperties(
    yield* normalisedTextOf(torrent),
    (tokenGetters[allUpTo] ??= gettersFor(allUpTo)),
  ) as SearchText;
}

/** Shared, since an object with getters of its own takes several times the memory. */
const tokenGetters: PropertyDescriptorMap[] = [];

/** ClickHouse takes its tokens from the text itself, so these are worked out only for a stage that reads them. */
function gettersFor(allUpTo: number): PropertyDescriptorMap {
  const getter = (text: keyof NormalisedText): PropertyDescriptor => ({
    enumerable: true,
    get(this: NormalisedText) {
      return tokensOf(this[text], allUpTo);
    },
  });
  return { name_tokens: getter('name'), all_tokens: getter('all') };
}

export function* normalisedTextOf(torrent: Named): Work<NormalisedText> {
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
  return { name, all: lines.join('\n') };
}

function checked(text: string): string {
  if (text.length <= MAX_PATH_CHARACTERS) return text;
  throw new RejectedError(`a name or path has ${text.length} characters, and the most is ${MAX_PATH_CHARACTERS}`);
}
