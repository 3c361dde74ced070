import { z } from 'zod';
import { UsageError } from '../base/errors.js';
import { byteSize, duration } from '../base/quantities.js';
import { CATEGORIES, type Category } from './classify.js';
import { bind, type Parameters } from './connection.js';
import { normalise, tokensOfTerm, wordsOf } from './search-text.js';

/** What a torrent must be like. Every part that is given must hold. */
export interface Filters {
  /** Terms, split at white space. */
  text: string;
  /** Whether terms, `exclude` and `regex` also look at the files' paths. */
  files: boolean;
  /** Terms that must not occur. */
  exclude?: string | undefined;
  /** An RE2 expression, in any letter case. */
  regex?: string | undefined;
  category?: readonly Category[] | undefined;
  season?: number | undefined;
  episode?: number | undefined;
  min_size?: number | undefined;
  max_size?: number | undefined;
  /** Bounds on `added`, in milliseconds since 1970. `until` itself is left out. */
  since?: number | undefined;
  until?: number | undefined;
  /** A further SQL condition on `_search`. Never outside text. */
  condition?: string | undefined;
}

const MAX_QUERY_CHARACTERS = 4096;
/** The index only narrows the rows to compare, and this many tokens narrow them enough. */
const MAX_TOKENS = 32;
const DAY_MS = 86_400_000;

export const termsOf = (text: string): string[] => [...new Set(wordsOf(normalise(text)))];

/** The filters as an SQL condition on `_search`. */
export function conditionOf(filters: Filters): string {
  const { text, exclude = '', regex = '', category, since, until } = filters;
  if (text.length + exclude.length + regex.length > MAX_QUERY_CHARACTERS) {
    throw new UsageError(`a search can have up to ${MAX_QUERY_CHARACTERS} characters`);
  }
  const column = filters.files ? 'all' : 'name';
  const conditions: string[] = [];
  const add = (sql: string, value: Parameters[string] | undefined): void => {
    if (value !== undefined) conditions.push(bind({ sql, params: { value } }));
  };
  const terms = termsOf(text);
  const tokens = [...new Set(terms.flatMap(tokensOfTerm))].slice(0, MAX_TOKENS);
  // With no tokens, hasAllTokens matches nothing.
  if (tokens.length > 0) add(`hasAllTokens(${column}_tokens, {value:Array(String)})`, tokens);
  // For a term that is itself a token the index is exact, and the text need not be read.
  const uncertain = terms.filter((term) => !tokens.includes(term));
  for (const term of uncertain) add(`position(${column}_text, {value:String}) > 0`, term);
  for (const term of termsOf(exclude)) add(`position(${column}_text, {value:String}) = 0`, term);
  // The name and each path are a line, so ^, $ and . keep to one of them.
  if (regex) add(`match(${column}_text, {value:String})`, `(?im-s)${regex.normalize('NFC')}`);
  if (category?.length) add('category IN {value:Array(String)}', category);
  add('season = {value:UInt16}', filters.season);
  add('episode = {value:UInt16}', filters.episode);
  add('size >= {value:Float64}', filters.min_size);
  add('size <= {value:Float64}', filters.max_size);
  add('added >= fromUnixTimestamp64Milli({value:Int64})', since);
  add('added < fromUnixTimestamp64Milli({value:Int64})', until);
  if (filters.condition) conditions.push(`(${filters.condition})`);
  return conditions.join(' AND ') || '1';
}

export function wholeNumber(least: number, most: number): z.ZodType<number, string> {
  const expected = `expected a whole number from ${least} to ${most.toLocaleString('en')}`;
  return z
    .string()
    .trim()
    .regex(/^\d+$/, expected)
    .transform(Number)
    .pipe(z.number().min(least, expected).max(most, expected));
}

export function oneOf<const Word extends string>(words: readonly Word[]): z.ZodType<Word, string> {
  return z
    .string()
    .trim()
    .toLowerCase()
    .pipe(z.enum(words, `expected one of ${words.join(', ')}`));
}

/** A day, a time, or an age. A day as an upper bound means its end, so that the day is included. */
function moment(dayOffset: number): z.ZodType<number, string> {
  return z.string().transform((value, context) => {
    const text = value.trim().toUpperCase();
    if (z.iso.date().safeParse(text).success) return Date.parse(text) + dayOffset;
    if (z.iso.datetime({ offset: true }).safeParse(text).success) return Date.parse(text);
    const age = duration.safeParse(text);
    if (age.success) return Math.max(0, Math.round(Date.now() - age.data));
    context.addIssue(`expected a day (2026-01-31), a time (2026-01-31T18:00:00Z) or an age (7d), not "${value}"`);
    return z.NEVER;
  });
}

/** The filters as people type them, the same on the command line and in a URL. */
export const typedFilters = z
  .object({
    exclude: z.string(),
    regex: z.string(),
    category: z
      .string()
      .transform((list) => list.split(',').filter((word) => word.trim()))
      .pipe(z.array(oneOf(CATEGORIES))),
    season: wholeNumber(0, 9999),
    episode: wholeNumber(0, 9999),
    min_size: byteSize,
    max_size: byteSize,
    since: moment(0),
    until: moment(DAY_MS),
  })
  .partial();

/** Reads typed values, of which an empty one counts as not given. `label` names a field as its user knows it. */
export function parseTyped<Value>(
  schema: z.ZodType<Value>,
  values: Record<string, string | undefined>,
  label: (field: string) => string = (field) => field,
): Value {
  const result = schema.safeParse(Object.fromEntries(Object.entries(values).filter(([, value]) => value?.trim())));
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  throw new UsageError(`${label(String(issue?.path[0]))}: ${issue?.message}`);
}
