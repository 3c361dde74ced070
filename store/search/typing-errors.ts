// Finds what a word that matches nothing was meant to be.

import { distance } from 'fastest-levenshtein';
import type { Connection } from '../connection/connection.js';
import { requiredTerms } from './best.js';
import { conditionOf } from './conditions.js';
import { foldedWords } from './fold.js';
import { gramCondition, gramsOf, hasAnyWord, isWide, quoted } from './index-conditions.js';
import { askSearch } from './order.js';
import { readQuery } from './query.js';
import { countTorrents, findTorrents, type Search } from './search.js';
import { NOT_ASCII } from './text.js';

/** Too many words are one letter from a shorter one. */
const SHORTEST = 3;
const LONGEST = 40;
const TWO_ERRORS_FROM = 8;
/** A longer query, or one with more wrong words, is no slip of the hand. */
const [MOST_WORDS, MOST_WRONG_WORDS] = [12, 3];
const MOST_NEIGHBOURS = 200;
/** Of equally near words the most frequent wins, as counted in this many names. */
const NAMES_COUNTED = 200;
const TYPED_WORD = /[\p{L}\p{N}\p{M}'’]+/gu;

/** Words that are equally near: a pattern with them as its group, and what the index can tell of it. */
interface Neighbours {
  pattern: string;
  narrowing: string[];
}

/** The search's text with each word that matches nothing replaced by the nearest one, if the search then has results. */
export async function suggestionFor(connection: Connection, search: Search): Promise<string | undefined> {
  const terms = requiredTerms(readQuery(search.text).wanted).filter(({ mark }) => !mark);
  const words = [...new Set(terms.flatMap((term) => term.words))];
  if (words.length > MOST_WORDS) return undefined;
  const wrong: string[] = [];
  for (const text of words.filter(isCorrectable)) {
    const alone = { text, match: 'best', files: search.files, signal: search.signal } as const;
    if ((await countTorrents(connection, alone, 1)) === 0) wrong.push(text);
  }
  if (wrong.length === 0 || wrong.length > MOST_WRONG_WORDS) return undefined;

  const right = words.filter((word) => !wrong.includes(word));
  let { text } = search;
  for (const word of wrong) {
    const meant = await nearest(connection, word, { ...search, match: 'best', text: right.join(' ') });
    if (!meant) return undefined;
    right.push(meant);
    text = text.replace(TYPED_WORD, (typed) => replaced(typed, word, meant));
  }
  const found = await findTorrents(connection, { ...search, text, sort: 'newest', limit: 1, offset: 0 });
  return found.length > 0 ? text : undefined;
}

const foldOf = (typed: string): string => foldedWords(typed).join('');

/** Chinese may run on into a mark, such as 第2集. */
const replaced = (typed: string, word: string, meant: string): string =>
  foldOf(typed) === word ? meant : [...word].some(isWide) ? typed.replace(word, meant) : typed;

function isCorrectable(word: string): boolean {
  const { length } = [...word];
  // Another year or number is another thing, and no correction.
  return length >= SHORTEST && length <= LONGEST && /^[\p{L}\p{M}]+$/u.test(word);
}

/** The nearest word in the names that meet the rest of the search, as one of them spells it. */
async function nearest(connection: Connection, word: string, rest: Search): Promise<string | undefined> {
  const letters = [...word];
  const isRun = letters.some(isWide);
  for (const errors of letters.length >= TWO_ERRORS_FROM && !isRun ? [1, 2] : [1]) {
    const near = isRun ? nearRuns(letters) : await nearWords(connection, word, errors, rest.signal);
    if (!near) continue;
    const conditions = [...near.narrowing, conditionOf(rest), `match(name_words, ${quoted(near.pattern)})`];
    const [found] = await askSearch<{ word: string; name: string }>(
      connection,
      {
        sql: `SELECT extract(name_words, ${quoted(near.pattern)}) AS word, min(name_text) AS name FROM (
                SELECT name_words, name_text FROM _search WHERE ${conditions.join(' AND ')} LIMIT ${NAMES_COUNTED})
              GROUP BY word ORDER BY count() DESC, lengthUTF8(word) DESC, word LIMIT 1`,
      },
      rest.signal,
    );
    if (found) return found.name.match(TYPED_WORD)?.find((spelt) => foldOf(spelt) === found.word) ?? found.word;
  }
  return undefined;
}

/** From the dictionary of the index, which has each word of each name. Only the word's own script is read. */
async function nearWords(
  connection: Connection,
  word: string,
  errors: number,
  signal: AbortSignal | undefined,
): Promise<Neighbours | undefined> {
  const letters = [...word];
  // An error spoils at most one of these pieces, since a letter is left out between them. So one is whole.
  const step = (letters.length + 1) / (errors + 1);
  const pieces = Array.from({ length: errors + 1 }, (_, piece) =>
    letters.slice(Math.round(piece * step), Math.round((piece + 1) * step) - 1).join(''),
  );
  const rows = await askSearch<{ word: string }>(
    connection,
    {
      sql: `SELECT token AS word FROM _search_words
            WHERE ${NOT_ASCII.test(word) ? "token >= '\x7f'" : "token >= 'a' AND token <= '\x7f'"}
              AND if(abs(lengthUTF8(word) - ${letters.length}) <= ${errors} AND multiSearchAny(word, {pieces:Array(String)}),
                editDistanceUTF8(word, {typed:String}) <= ${2 * errors}, 0)
            GROUP BY word ORDER BY editDistanceUTF8(word, {typed:String}), sum(names) DESC, word LIMIT ${25 * MOST_NEIGHBOURS}`,
      params: { pieces, typed: word },
    },
    signal,
  );
  const words = rows
    .map((row) => row.word)
    .filter((near) => /^[\p{L}\p{M}]+$/u.test(near) && isWithin(errors, word, near))
    .slice(0, MOST_NEIGHBOURS);
  return words.length > 0
    ? { pattern: ` (${words.join('|')}) `, narrowing: [hasAnyWord('name_words', words)] }
    : undefined;
}

/** Two letters in the wrong order are one error, where the library counts two. */
function isWithin(errors: number, typed: string, word: string): boolean {
  if (distance(typed, word) <= errors) return true;
  return errors > 0 && swapsOf([...typed]).some((swapped) => isWithin(errors - 1, swapped, word));
}

const swapsOf = (letters: string[]): string[] =>
  letters.slice(1).map((letter, at) => letters.toSpliced(at, 2, letter, letters[at] ?? '').join(''));

/** Chinese has no spaces, and so no list of words. The names are asked for the run with one character changed. */
function nearRuns(letters: string[]): Neighbours {
  const part = (from: number, to?: number): string => letters.slice(from, to).join('');
  // Each is the parts that are as typed, with one unknown character between them.
  const forms = [
    ...swapsOf(letters).map((swapped) => [swapped]),
    ...letters.slice(1).map((_, at) => [part(0, at + 1), part(at + 1)]),
    ...letters.map((_, at) => [part(0, at), part(at + 1)]),
    // Without one of three characters, too little would be left.
    ...(letters.length > SHORTEST ? letters.map((_, at) => [part(0, at) + part(at + 1)]) : []),
  ];
  return {
    pattern: `(${forms.map((parts) => parts.join('[^ -~]')).join('|')})`,
    narrowing: gramCondition([forms.map((parts) => parts.flatMap(gramsOf))], false),
  };
}
