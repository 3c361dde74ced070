// Reads a query as best match understands it.

import { CODECS, RESOLUTIONS, usualName } from '../../protocols/release-names/formats.js';
import { foldedWords } from './fold.js';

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
  /** Whether it must be whole words, where a plain term may be a fragment. */
  isWhole: boolean;
  mark?: Mark | undefined;
}

export interface BestQuery {
  wanted: Term[];
  unwanted: Term[];
}

/** A phrase in any usual quotes, of which the closing one may be missing, or a run without white space. */
const PART = /(?<minus>[-−]?)(?:["“”„«「](?<phrase>[^"“”»」]*)["“”»」]?|(?<plain>\S+))/gu;
const VERSION = /^v?\d{1,3}(?:\.\d{1,3})+$/i;
const NUMBERED = [
  /^s(?<season>\d{1,2})(?:ep?(?<episode>\d{1,4}))?$/,
  /^(?<season>\d{1,2})x(?<episode>\d\d)$/,
  /^ep?(?<episode>\d{2,4})$/,
];

export function readQuery(text: string, exclude = ''): BestQuery {
  const query: BestQuery = { wanted: [], unwanted: [] };
  for (const [source, isExcluded] of [
    [text, false],
    [exclude, true],
  ] as const) {
    for (const { groups: { minus, phrase, plain = '' } = {} } of source.matchAll(PART)) {
      const isUnwanted = isExcluded || Boolean(minus);
      const words = foldedWords((phrase ?? plain).replace(/\b([hx])\.(26[45])\b/gi, '$1$2'));
      if (words.length === 0) continue;
      const [only = ''] = words.length === 1 && phrase === undefined ? words : [];
      if (isUnwanted) query.unwanted.push({ words, isWhole: true, mark: markOf(only) });
      else if (phrase !== undefined) query.wanted.push({ words, isWhole: true });
      else if (VERSION.test(plain)) query.wanted.push({ words, isWhole: false });
      else query.wanted.push(...plainTerms(words));
    }
  }
  return query;
}

/** The spellings under which a term may stand in a name, to be marked there. */
export function spellingsOf({ words, mark }: Term): string[] {
  const { resolution, codec, season, episode } = mark ?? {};
  const padded = (letter: string, number?: number): string =>
    number === undefined ? '' : letter + String(number).padStart(2, '0');
  const usual = resolution ?? codec ?? padded('s', season) + padded('e', episode);
  const others = RESOLUTIONS[usual] ?? CODECS[usual] ?? [];
  return [...new Set([words.join(''), usual, ...others])].filter(Boolean);
}

/** "Heron.Man.2002" is three terms, but the letters of "R.E.E.F" stay together. */
function plainTerms(words: string[]): Term[] {
  const terms: Term[] = [];
  const isLetter = (word = ''): boolean => /^\p{L}$/u.test(word);
  for (const word of words) {
    const last = terms.at(-1);
    if (isLetter(word) && isLetter(last?.words[0])) last?.words.push(word);
    else terms.push({ words: [word], isWhole: false, mark: markOf(word) });
  }
  return terms;
}

function markOf(word: string): Mark | undefined {
  const [resolution, codec] = [usualName(RESOLUTIONS, word), usualName(CODECS, word)];
  if (resolution ?? codec) return { resolution, codec };
  const numbers = NUMBERED.map((form) => form.exec(word)?.groups).find(Boolean);
  const numberOf = (digits?: string): number | undefined => (digits ? Number(digits) : undefined);
  return numbers && { season: numberOf(numbers.season), episode: numberOf(numbers.episode) };
}
