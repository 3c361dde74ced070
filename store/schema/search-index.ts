// What the indexes of `_search` hold. ClickHouse works it out from each row's text, so no token is stored twice.
// store/search/index-conditions.ts asks for these tokens. After a change here, a migration must build the indexes again.

/** A character of three bytes or more, as in Chinese, Japanese and Korean, whose words may be one or two long. */
export const FIRST_WIDE = 0x800;
/** Paths with more bytes beyond their first in each character could have millions of distinct trigrams. */
const MOST_EXTRA_BYTES = 2 ** 18;
/** Stands for such paths. A search of paths reads them, with the same result. */
export const UNINDEXED = '\t\t\t';
/** Longer words are indexed under this length. */
export const LONGEST_WORD = 40;
export const TITLE_WORD = '~';

/** Each wide character between spaces, so that a trigram can stand for one of them or for two. */
const wideApart = (text: string): string =>
  `' ', arrayStringConcat(ngrams(replaceRegexpAll(${text}, '[^\\\\x{${FIRST_WIDE.toString(16)}}-\\\\x{10ffff}]+', ''), 1), ' '), ' '`;
/** The folded words are run together, so that "heronman" leads to "Heron-Man". */
const JOINED = "replaceAll(name_words, ' ', '')";
const IS_INDEXED = `length(all_text) - lengthUTF8(all_text) <= ${MOST_EXTRA_BYTES}`;
const PATHS = `if(length(all_text) = length(name_text), '',
  if(${IS_INDEXED}, concat(all_text, ' ', folded_paths, ' ', ${JOINED}), '${UNINDEXED}'))`;

const wordsOf = (column: string, condition: string): string =>
  `arrayFilter(word -> word != '' AND ${condition}, splitByChar(' ', ${column}))`;
/** Chinese has no spaces, so nearly every run of it would be a token of its own. */
const IS_NARROW = 'length(word) <= 2 * lengthUTF8(word)';

/** The token of a whole title, from its words run together. Titles may share one, which keeps the dictionary small. */
export const titleToken = (joined: string): string => `concat('}', hex(CRC32(${joined}) % ${2 ** 18}))`;

export const INDEXED_COLUMNS = {
  name_grams: `String ALIAS concat(name_text, ' ', ${JOINED}, ${wideApart('concat(name_text, name_words)')})`,
  // Empty where the name is all the text.
  path_grams: `String ALIAS concat(${PATHS}, ${wideApart(PATHS)})`,
  // A word comes after its length, as a character from "0" on, so that the words of one length lie together.
  // A name may give the title in another script first, so its ASCII words are a title too.
  word_tokens: `Array(String) ALIAS arrayConcat(
    arrayMap(word -> concat(char(48 + least(lengthUTF8(word), ${LONGEST_WORD})), word), ${wordsOf('name_words', IS_NARROW)}),
    arrayMap(word -> concat('${TITLE_WORD}', word), ${wordsOf('title_words', IS_NARROW)}),
    arrayMap(words -> ${titleToken('arrayStringConcat(words)')}, [${wordsOf('title_words', "word != 'and'")},
      ${wordsOf('title_words', "word != 'and' AND length(word) = lengthUTF8(word)")}]))`,
};

const textIndex = (tokenizer: string): string =>
  `TYPE text(tokenizer = ${tokenizer}, posting_list_codec = 'bitpacking')`;

export const SEARCH_INDEXES = [
  `name_index name_grams ${textIndex('ngrams(3)')}`,
  `path_index path_grams ${textIndex('ngrams(3)')}`,
  `word_index word_tokens ${textIndex('array')}`,
];

/** On `_fields`. Torznab asks which torrents have an id. */
export const VALUE_INDEX = 'value_index value TYPE bloom_filter(0.001) GRANULARITY 8';
