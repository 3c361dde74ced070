import { UsageError } from '../../base/errors.js';
import { bind, type Parameters } from '../connection/connection.js';
import { quoted, requiredTerms, termCondition, tokensOfBest, wholeWords } from './best.js';
import { termsOf, type Filters } from './filters.js';
import { foldedWords } from './fold.js';
import { readQuery } from './query.js';
import { tokensOfTerm, UNINDEXED } from './text.js';

const MAX_QUERY_CHARACTERS = 4096;
/** The index only narrows the rows to compare, and this many tokens narrow them enough. */
const MAX_TOKENS = 32;
const TIME = 'fromUnixTimestamp64Milli({value:Int64})';

interface TextConditions {
  tokens: string[];
  conditions: string[];
}

/** The filters as an SQL condition. `moreTokens` narrow a search of names further. */
export function conditionOf(filters: Filters, moreTokens: string[] = []): string {
  const { narrowing, onText } = partsOf(filters, moreTokens);
  return [...narrowing, ...onText].join(' AND ') || '1';
}

/** The part of it that reads no text, if there is any. */
export function narrowingOf(filters: Filters, moreTokens: string[] = []): string {
  return partsOf(filters, moreTokens).narrowing.join(' AND ');
}

function partsOf(filters: Filters, moreTokens: string[]): { narrowing: string[]; onText: string[] } {
  const { text, exclude = '', regex = '', title = '', files } = filters;
  if (text.length + exclude.length + regex.length + title.length > MAX_QUERY_CHARACTERS) {
    throw new UsageError(`a search can have up to ${MAX_QUERY_CHARACTERS} characters`);
  }
  const { tokens, conditions } = filters.match === 'best' ? bestConditions(filters) : exactConditions(filters);
  const titleWords = foldedWords(title);
  if (title) conditions.push(titleWords.length > 0 ? wholeWords('title_words', titleWords.join('')) : '0');
  // The name and each path are a line, so ^, $ and . keep to one of them.
  if (regex) conditions.push(`match(${textColumn(filters)}, ${quoted(`(?im-s)${regex.normalize('NFC')}`)})`);
  const indexed = indexConditions(
    [...(files ? [] : moreTokens), ...tokens, ...titleWords.flatMap(tokensOfTerm)],
    files,
  );
  return { narrowing: [...indexed, ...fieldConditions(filters), ...totalsConditions(filters)], onText: conditions };
}

const textColumn = ({ files }: Filters): string => (files ? 'all_text' : 'name_text');

function indexConditions(tokens: string[], files: boolean): string[] {
  // With no tokens, hasAllTokens matches nothing.
  if (tokens.length === 0) return [];
  const has = (column: string, wanted: string[]): string =>
    bind({ sql: `hasAllTokens(${column}, {wanted:Array(String)})`, params: { wanted } });
  const chosen = [...new Set(tokens)].slice(0, MAX_TOKENS);
  const inPaths = files ? [has('all_tokens', chosen), has('all_tokens', [UNINDEXED])] : [];
  return [`(${[has('name_tokens', chosen), ...inPaths].join(' OR ')})`];
}

function exactConditions(filters: Filters): TextConditions {
  const place = (term: string): string => `position(${textColumn(filters)}, ${quoted(term)})`;
  const terms = termsOf(filters.text);
  return {
    tokens: terms.flatMap(tokensOfTerm),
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

/** In any letter case. A field that holds a list matches by any of its items too. */
function hasField({ name, value }: NonNullable<Filters['field']>[number]): string {
  const text = `lowerUTF8(fields[${quoted(name)}])`;
  if (value === undefined) return `${text} != ''`;
  return `has(arrayPushBack(JSONExtract(${text}, 'Array(String)'), ${text}), lowerUTF8(${quoted(value)}))`;
}

/** The filters on what the DHT has shown, and on fields. */
function totalsConditions({ seen_since, seen_until, min_seeders, field = [] }: Filters): string[] {
  const bounds = (
    [
      [`last_seen >= ${TIME}`, seen_since],
      [`last_seen < ${TIME}`, seen_until],
      ['seeders >= {value:UInt32}', min_seeders || undefined],
    ] as const
  ).flatMap(([sql, value]) => (value === undefined ? [] : bind({ sql, params: { value } })));
  bounds.push(...field.map(hasField));
  return bounds.length > 0
    ? [`short_hash IN (SELECT short_hash FROM _torrents FINAL WHERE ${bounds.join(' AND ')})`]
    : [];
}
