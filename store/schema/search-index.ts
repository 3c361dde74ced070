// What the indexes of `_search` hold. ClickHouse works it out from each row's text, so no token is stored twice.
// store/search/index-conditions.ts asks for these tokens. After a change here, a migration must build the indexes again.

/** A character of three bytes or more, as in Chinese, Japanese and Korean, whose words may be one or two long. */
export const FIRST_WIDE = 0x800;
/** Paths with more bytes beyond their first in each character could have millions of distinct trigrams. */
const MOST_EXTRA_BYTES = 2 ** 18;
/** Stands for such paths. A search of paths reads them, with the same result. */
export const UNINDEXED = '\t\t\t';
export const TITLE_WORD = ':';

const WIDE = `\\\\x{${FIRST_WIDE.toString(16)}}-\\\\x{10ffff}`;
const withoutWide = (text: string): string => `replaceRegexpAll(${text}, '[${WIDE}]+', ' ')`;
/** Each wide character between spaces, so that a trigram can stand for one of them or for two. */
const wideApart = (text: string): string =>
  `' ', arrayStringConcat(ngrams(replaceRegexpAll(${text}, '[^${WIDE}]+', ''), 1), ' '), ' '`;
/** The folded words are run together, so that "heronman" leads to "Heron-Man". */
const JOINED = "replaceAll(name_words, ' ', '')";
const IS_INDEXED = `length(all_text) - lengthUTF8(all_text) <= ${MOST_EXTRA_BYTES}`;
const PATHS = `if(length(all_text) = length(name_text), '',
  if(${IS_INDEXED}, concat(all_text, ' ', folded_paths, ' ', ${JOINED}), '${UNINDEXED}'))`;

/** The token of a whole title, from its words run together. Titles may share one, which keeps the dictionary small. */
export const titleToken = (joined: string): string => `concat('=', hex(CRC32(${joined}) % ${2 ** 18}))`;
const titleTokenOf = (words: string): string => titleToken(`replaceAll(replaceAll(${words}, ' and ', ' '), ' ', '')`);
/** A name may give the title in another script first. */
const SECOND_TITLE = `replaceRegexpOne(title_words, '^.*[^ -~][^ ]*', '')`;

/** None may have a lambda, or ClickHouse would not know it again in a query, and would pass over its index. */
export const INDEXED_COLUMNS = {
  name_grams: `String ALIAS concat(name_text, ' ', ${JOINED}, ${wideApart('concat(name_text, name_words)')})`,
  // Empty where the name is all the text.
  path_grams: `String ALIAS concat(${PATHS}, ${wideApart(PATHS)})`,
  // Chinese has no spaces, so nearly every run of it would be a word of its own.
  word_tokens: `String ALIAS concat(${withoutWide('name_words')},
    replaceAll(${withoutWide('title_words')}, ' ', ' ${TITLE_WORD}'),
    ' ', ${titleTokenOf('title_words')}, ' ', ${titleTokenOf(SECOND_TITLE)})`,
};

const textIndex = (tokenizer: string): string =>
  `TYPE text(tokenizer = ${tokenizer}, posting_list_codec = 'bitpacking')`;

export const SEARCH_INDEXES = [
  `name_index name_grams ${textIndex('ngrams(3)')}`,
  `path_index path_grams ${textIndex('ngrams(3)')}`,
  `word_index word_tokens ${textIndex("splitByString([' '])")}`,
];

/** On `_fields`. Torznab asks which torrents have an id. */
export const VALUE_INDEX = 'value_index value TYPE bloom_filter(0.001) GRANULARITY 8';
