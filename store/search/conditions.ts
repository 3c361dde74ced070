import { UsageError } from '../../base/errors.js';
import { bind, type Parameters } from '../connection/connection.js';
import { hasSeason, markNarrowing, requiredTerms, termCondition, waysOf, wholeWords } from './best.js';
import { termsOf, type Filters } from './filters.js';
import { foldedWords } from './fold.js';
import { allOf, gramCondition, gramsOf, quoted } from './index-conditions.js';
import { readQuery, withoutCommas } from './query.js';
import { exactTitle } from './tiers.js';

const MAX_QUERY_CHARACTERS = 4096;
const TIME = 'fromUnixTimestamp64Milli({value:Int64})';
const IN_QUOTES = /^\s*["“„«「].*["“”»」]\s*$/s;

interface TextConditions {
  indexed: string[];
  conditions: string[];
}

/** The filters as SQL on `_search`, from the cheapest to the dearest. */
export interface Conditions {
  /** These only narrow the rows: `onText` implies them. */
  indexed: string[];
  onColumns: string[];
  onText: string[];
}

/** The filters as one condition. */
export function conditionOf(filters: Filters): string {
  const { indexed, onColumns, onText } = conditionsOf(filters);
  return allOf([...indexed, ...onColumns, ...onText]);
}

export function conditionsOf(filters: Filters): Conditions {
  const { text, exclude = '', regex = '', title = '' } = filters;
  if (text.length + exclude.length + regex.length + title.length > MAX_QUERY_CHARACTERS) {
    throw new UsageError(`a search can have up to ${MAX_QUERY_CHARACTERS} characters`);
  }
  const { indexed, conditions } = filters.match === 'exact' ? exactConditions(filters) : bestConditions(filters);
  // The name and each path are a line, so ^, $ and . keep to one of them.
  if (regex) conditions.push(`match(${textColumn(filters)}, ${quoted(`(?im-s)${regex.normalize('NFC')}`)})`);
  const titled = titleConditions(title);
  return {
    indexed: [...indexed, ...titled.indexed],
    onColumns: [...fieldConditions(filters), ...totalsConditions(filters)],
    onText: [...conditions, ...titled.conditions],
  };
}

const textColumn = ({ files }: Pick<Filters, 'files'>): string => (files ? 'all_text' : 'name_text');

/** In quotes it is the whole title, and otherwise whole words of it. */
function titleConditions(title: string): TextConditions {
  const words = foldedWords(title);
  if (words.length === 0) return { indexed: [], conditions: title ? ['0'] : [] };
  if (IN_QUOTES.test(title)) {
    const { narrowing, condition } = exactTitle([words.filter((word) => word !== 'and').join('')]);
    return { indexed: narrowing, conditions: [condition] };
  }
  return {
    indexed: gramCondition([[words.flatMap(gramsOf)]], false),
    conditions: [wholeWords('title_words', words.join(''))],
  };
}

function exactConditions(filters: Pick<Filters, 'text' | 'exclude' | 'files'>): TextConditions {
  const place = (term: string): string => `position(${textColumn(filters)}, ${quoted(term)})`;
  const terms = termsOf(filters.text);
  return {
    indexed: gramCondition(
      terms.map((term) => [gramsOf(term)]),
      filters.files,
    ),
    conditions: [
      ...terms.map((term) => `${place(term)} > 0`),
      ...termsOf(withoutCommas(filters.exclude ?? '')).map((term) => `${place(term)} = 0`),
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
    indexed: [
      ...gramCondition(
        terms.map((term) => waysOf(term, files)),
        files,
      ),
      ...(files ? [] : terms.flatMap(markNarrowing)),
    ],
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
  // Exact match, which `purge` uses, takes only a season that the torrent states.
  if (filters.match === 'exact') add('has(seasons, {value:UInt16})', filters.season);
  else if (filters.season !== undefined) conditions.push(hasSeason(filters.season));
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
