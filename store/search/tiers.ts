// The groups in which best match gives its results.

import { foldedSpellings, isEpisodeNumber, requiredTerms, spread, wholeWords } from './best.js';
import { anyOf, hasAnyWord, isWide, mayHaveTitle, quoted } from './index-conditions.js';
import { YEAR, type Term } from './query.js';

export interface Tier {
  condition: string;
  /** What the index can tell of it. */
  narrowing: string[];
}

/** Words that people type after a title, and that say how it was released. */
const RELEASE_WORD =
  /^(?:bluray|remux|(?:bd|br|dvd|web|hd)rip|web|webdl|dl|hdtv|dvd|hdr|complete|proper|repack|flac|mp3|epub|pdf)$/;
/** Each has its own lookups in the index, and further ones narrow little more. */
const MOST_WORDS_ASKED = 4;
const MOST_PREFIXES = 24;

/** That the title is one of these folded texts and no more, however its words are parted, and with or without "and". */
export function exactTitle(titles: readonly string[]): Tier {
  const distinct = [...new Set(titles)];
  const patterns = distinct.map((title) => {
    // The name may give it in another script first.
    const translation = /^[ -~]*[a-z][ -~]*$/.test(title) ? '(?: \\S*[^ -~]\\S*)*' : '';
    return `${translation} ${spread(title)}`;
  });
  return {
    condition: `match(replaceAll(title_words, ' and ', ' '), ${quoted(`^(?:${patterns.join('|')}) $`)})`,
    narrowing: [mayHaveTitle(distinct)],
  };
}

/** First the title that was typed, then titles with the terms as whole words, then names with them as whole words. */
export function tiersOf(typed: readonly Term[]): Tier[] {
  const terms = requiredTerms(typed);
  const worded = terms.filter(({ mark }) => !mark);
  const plain = worded.filter(
    ({ isWhole, words: [word = ''] }) => isWhole || !(YEAR.test(word) || RELEASE_WORD.test(word)),
  );
  const titled = plain.some(({ number }) => number === undefined) ? plain : worded;
  if (titled.length === 0) return [];
  return [
    typedTitle(terms, titled),
    ...(['title_words', 'name_words'] as const).map((column) => allIn(column, titled)),
  ];
}

function typedTitle(terms: readonly Term[], titled: readonly Term[]): Tier {
  // What looks like a year or a mark may be the title's, as in "Blade Runner 2049" and "Open Season 2".
  const end = terms.indexOf(titled.at(-1) as Term) + 1;
  const titles = [titled, terms.slice(0, end), terms.slice(0, end + 1)].flatMap(titlesOf);
  const whole = exactTitle(titles);
  const episode = titled.at(-1)?.number;
  if (episode === undefined) return whole;
  const shows = titlesOf(titled.slice(0, -1));
  return {
    condition: anyOf([whole.condition, `${exactTitle(shows).condition} AND ${isEpisodeNumber(episode)}`]),
    narrowing: exactTitle([...titles, ...shows]).narrowing,
  };
}

/** The terms run together, as typed and in their other spellings. People and Sonarr leave out a leading "the". */
function titlesOf(terms: readonly Term[]): string[] {
  const spellings = terms.map((term) => {
    const withoutAnd = (words: string[]): string[] => words.filter((word) => word !== 'and');
    return foldedSpellings({
      ...term,
      words: withoutAnd(term.words),
      otherSpellings: term.otherSpellings.map(withoutAnd),
    });
  });
  const titles = [0, 1, -1].map((which) => spellings.map((each) => each.at(which) ?? each[0]).join(''));
  return titles.flatMap((title) => [title, `the${title}`]);
}

function allIn(column: 'name_words' | 'title_words', terms: readonly Term[]): Tier {
  const each = terms.map((term) => {
    const episode = term.number === undefined ? [] : [isEpisodeNumber(term.number)];
    return anyOf([...foldedSpellings(term).map((text) => wholeWords(column, text)), ...episode]);
  });
  // "heronman" may be the words "heron man", so the index is asked for any word that it starts with.
  const startsWith = (texts: string[], longerThan = 0): string[] =>
    texts.some((text) => [...text].some(isWide) || [...text].length > MOST_PREFIXES)
      ? []
      : [
          hasAnyWord(
            column,
            texts.flatMap((text) => prefixesOf(text).slice(longerThan)),
          ),
        ];
  const indexed = terms
    .filter(({ number }) => number === undefined)
    .slice(0, MOST_WORDS_ASKED)
    .flatMap((term) => startsWith(foldedSpellings(term)));
  if (terms.length === 1) return { condition: each.join(), narrowing: indexed };
  // And "heron man" is whole words of "Heronman".
  const [first = '', ...others] = terms.map(({ words }) => words.join(''));
  const joined = first + others.join('');
  const asOne = startsWith([joined], [...first].length);
  return {
    condition: anyOf([each.join(' AND '), ...asOne.map(() => wholeWords(column, joined))]),
    narrowing: indexed.length > 0 ? [anyOf([indexed.join(' AND '), ...asOne])] : [],
  };
}

const prefixesOf = (text: string): string[] => [...text].map((_, last, all) => all.slice(0, last + 1).join(''));
