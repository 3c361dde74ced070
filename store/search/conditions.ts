import { UsageError } from '../../base/errors.js';
import { bind, type Parameters } from '../connection/connection.js';
import { quoted, requiredTerms, termCondition, tokensOfBest, wholeWords } from './best.js';
import { termsOf, type Filters } from './filters.js';
import { foldedWords } from './fold.js';
import { readQuery } from './query.js';
import { tokensOfTerm, UNINDEXED } from './text.js';
import { activitySelect, type ActivityTable } from '../torrents/view.js';

const MAX_QUERY_CHARACTERS = 4096;
/** The index only narrows the rows to compare, and this many tokens narrow them enough. */
const MAX_TOKENS = 32;
const TIME = 'fromUnixTimestamp64Milli({value:Int64})';

/** `_search`, or `_popular`, which has its columns for names but no index. */
export type SearchedTable = '_search' | '_popular';

interface TextConditions {
  tokens: string[];
  /** What every match has in its name's words, when those are run together. */
  runs: string[];
  conditions: string[];
}

/** The filters as an SQL condition. `moreTokens` narrow a search of names further. */
export function conditionOf(filters: Filters, table: SearchedTable = '_search', moreTokens: string[] = []): string {
  const { text, exclude = '', regex = '', title = '', files } = filters;
  if (text.length + exclude.length + regex.length + title.length > MAX_QUERY_CHARACTERS) {
    throw new UsageError(`a search can have up to ${MAX_QUERY_CHARACTERS} characters`);
  }
  const { tokens, runs, conditions } = filters.match === 'best' ? bestConditions(filters) : exactConditions(filters);
  const titleWords = foldedWords(title);
  if (title) conditions.push(titleWords.length > 0 ? wholeWords('title_words', titleWords.join('')) : '0');
  // The name and each path are a line, so ^, $ and . keep to one of them.
  if (regex) conditions.push(`match(${textColumn(filters)}, ${quoted(`(?im-s)${regex.normalize('NFC')}`)})`);
  const indexed = indexConditions(
    [...(files ? [] : moreTokens), ...tokens, ...titleWords.flatMap(tokensOfTerm)],
    files,
  );
  const narrowing = table === '_popular' ? runs.map((run) => `position(name_run, ${quoted(run)}) > 0`) : indexed;
  const ofName = conditions.length > 0 ? [...indexed, ...conditions] : [];
  return (
    [...narrowing, ...conditions, ...fieldConditions(filters), ...activityConditions(filters, ofName)].join(' AND ') ||
    '1'
  );
}

const textColumn = ({ files }: Filters): string => (files ? 'all_text' : 'name_text');

function indexConditions(tokens: string[], files: boolean): string[] {
  // With no tokens, hasAllTokens matches nothing.
  if (tokens.length === 0) return [];
  const has = (column: string, wanted: string[]): string =>
    bind({ sql: `hasAllTokens(${column}, {wanted:Array(String)})`, params: { wanted } });
  const chosen = [...new Set(tokens)].slice(0, MAX_TOKENS);
  return [files ? `(${has('all_tokens', chosen)} OR ${has('all_tokens', [UNINDEXED])})` : has('name_tokens', chosen)];
}

function exactConditions(filters: Filters): TextConditions {
  const place = (term: string): string => {
    const column = textColumn(filters);
    // Rows that an earlier release stored still have ς.
    return `position(${term.includes('σ') ? `replaceAll(${column}, 'ς', 'σ')` : column}, ${quoted(term)})`;
  };
  const terms = termsOf(filters.text);
  return {
    tokens: terms.flatMap(tokensOfTerm),
    runs: [],
    conditions: [
      ...terms.map((term) => `${place(term)} > 0`),
      ...termsOf(filters.exclude ?? '').map((term) => `${place(term)} = 0`),
    ],
  };
}

function bestConditions(filters: Filters): TextConditions {
  const { text, exclude, files } = filters;
  const { wanted, unwanted } = readQuery(text, exclude);
  const without = unwanted.map((term) => `NOT ${termCondition(term, files)}`);
  // A query of nothing but punctuation, such as "!!!", can only mean itself.
  if (readQuery(text).unwanted.length + wanted.length === 0) {
    const literal = exactConditions({ text, files });
    return { ...literal, conditions: [...literal.conditions, ...without] };
  }
  const terms = requiredTerms(wanted);
  return {
    tokens: terms.flatMap((term) => tokensOfBest(term, files)),
    runs: terms.filter(({ mark }) => !mark).map(({ words }) => words.join('')),
    conditions: [...terms.map((term) => termCondition(term, files)), ...without],
  };
}

function fieldConditions(filters: Filters): string[] {
  const conditions: string[] = [];
  const add = (sql: string, value: Parameters[string] | undefined): void => {
    if (value !== undefined) conditions.push(bind({ sql, params: { value } }));
  };
  for (const column of ['category', 'content', 'resolution', 'codec'] as const) {
    if (filters[column]?.length) add(`${column} IN {value:Array(String)}`, filters[column]);
  }
  add('year >= {value:UInt16}', filters.year?.[0]);
  add('year <= {value:UInt16}', filters.year?.[1]);
  add('has(seasons, {value:UInt16})', filters.season);
  add('has(episodes, {value:UInt16})', filters.episode);
  add('size >= {value:Float64}', filters.min_size);
  add('size <= {value:Float64}', filters.max_size);
  add(`added >= ${TIME}`, filters.since);
  add(`added < ${TIME}`, filters.until);
  if (filters.isPublic) conditions.push('NOT private');
  if (filters.condition) conditions.push(`(${filters.condition})`);
  return conditions;
}

/** The filters on what the DHT has shown. Only the torrents that meet `ofName` are looked up, if there is any. */
function activityConditions({ seen_since, seen_until, min_seeders }: Filters, ofName: string[]): string[] {
  const among = (table: ActivityTable, condition: string, within: string[]): string => {
    const hashes = within.length > 0 ? `SELECT infohash FROM _search WHERE ${within.join(' AND ')}` : undefined;
    return `short_hash IN (SELECT cityHash64(torrent) FROM (${activitySelect([table], hashes)}) WHERE ${condition})`;
  };
  const isSeenSince = (value: number): string => {
    const time = bind({ sql: TIME, params: { value } });
    // A torrent that was never sighted was last seen when it was added.
    const isStale = among('_seen', `latest < ${time}`, [...ofName, `added >= ${time}`]);
    return `(${among('_seen', `latest >= ${time}`, ofName)} OR (added >= ${time} AND NOT ${isStale}))`;
  };
  return [
    ...(seen_since === undefined ? [] : [isSeenSince(seen_since)]),
    ...(seen_until === undefined ? [] : [`NOT ${isSeenSince(seen_until)}`]),
    // Few torrents have an estimate, so reading them all costs less than finding the matches twice.
    ...(min_seeders ? [among('_swarms', `seeders >= ${min_seeders}`, [])] : []),
  ];
}
