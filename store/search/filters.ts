import { z } from 'zod';
import { UsageError } from '../../base/errors.js';
import { byteSize, duration } from '../../base/quantities.js';
import { readMoment } from '../../base/time.js';
import { CONTENTS, type Content } from '../../protocols/release-names/content.js';
import { CATEGORIES, type Category } from '../../protocols/release-names/file-kinds.js';
import { CODECS, RESOLUTIONS, usualName } from '../../protocols/release-names/formats.js';
import { HIGHEST_NUMBER } from '../../protocols/release-names/numbering.js';
import { normalise, wordsOf } from './text.js';

export const MATCHES = ['best', 'exact'] as const;
export type Match = (typeof MATCHES)[number];

/** What a torrent must be like. Every part that is given must hold. */
export interface Filters {
  /** Terms, split at white space. */
  text: string;
  /** How `text` and `exclude` are read. The default is best match. */
  match?: Match | undefined;
  /** Whether terms, `exclude` and `regex` also look at the files' paths. */
  files: boolean;
  /** Terms that must not occur. */
  exclude?: string | undefined;
  /** An RE2 expression, in any letter case. */
  regex?: string | undefined;
  category?: readonly Category[] | undefined;
  content?: readonly Content[] | undefined;
  /** Whole words that stand together in the title or, in quotes, the whole title. */
  title?: string | undefined;
  /** The first and the last year. */
  year?: readonly [number, number] | undefined;
  resolution?: readonly string[] | undefined;
  codec?: readonly string[] | undefined;
  season?: number | undefined;
  episode?: number | undefined;
  min_size?: number | undefined;
  max_size?: number | undefined;
  min_seeders?: number | undefined;
  /** Fields that it must have, each with any value or with this one. */
  field?: readonly { name: string; value?: string | undefined }[] | undefined;
  /** Bounds on `added`, in milliseconds since 1970. `until` itself is left out. */
  since?: number | undefined;
  until?: number | undefined;
  /** The same for `last_seen`. */
  seen_since?: number | undefined;
  seen_until?: number | undefined;
  /** Leaves out private torrents (BEP 27), as all that passes torrents on does unless it is asked for them. */
  isPublic?: boolean | undefined;
  /** A further SQL condition on `_search`. Never outside text. */
  condition?: string | undefined;
}

/** A typed value that can't be used. A form marks its field. */
export class FieldError extends UsageError {
  constructor(
    readonly field: string,
    readonly problem: string,
    label = field,
  ) {
    super(`${label}: ${problem}`);
  }
}

const DAY_MS = 86_400_000;
/** The units of an age that a duration lacks. A capital M is a month, since m is a minute. */
const DAYS_IN = { w: 7, mo: 30, y: 365 };
const RANGES = [
  ['min_size', 'max_size', 'is less than the least size'],
  ['since', 'until', 'lies before the start of the range'],
  ['seen_since', 'seen_until', 'lies before the start of the range'],
] as const;

export const termsOf = (text: string): string[] => [...new Set(wordsOf(normalise(text)))];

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

/** A season's or an episode's number, also as a name writes it: S01, E05 or "Season 1". */
export function numberAfter(label: RegExp): z.ZodType<number, string> {
  return z
    .string()
    .transform((text) => text.trim().replace(label, ''))
    .pipe(wholeNumber(0, HIGHEST_NUMBER));
}
export const [SEASON_LABEL, EPISODE_LABEL] = [/^s(?:eason)?/i, /^e(?:pisode|p\.?)?/i];

function listOf<Item>(item: z.ZodType<Item, string>): z.ZodType<Item[], string> {
  return z
    .string()
    .transform((list) => list.split(',').filter((word) => word.trim()))
    .pipe(z.array(item));
}

function format(formats: Record<string, readonly string[]>): z.ZodType<string, string> {
  const usual = (name: string): string => usualName(formats, name) ?? usualName(formats, `${name}p`) ?? name;
  return z
    .string()
    .transform(usual)
    .pipe(oneOf(Object.keys(formats)));
}

function ageOf(text: string): number | undefined {
  const [, amount, unit] = /^([\d.]+)\s*(w|mo|y)$/.exec(text.replace(/M$/, 'mo').toLowerCase()) ?? [];
  const age = duration.safeParse(unit ? `${amount}d` : text).data;
  return age && age * (unit ? DAYS_IN[unit as keyof typeof DAYS_IN] : 1);
}

/** A day, a time, or an age. A day as an upper bound means its end, so that the day is included. */
function momentOrAge(dayOffset: number): z.ZodType<number, string> {
  return z.string().transform((value, context) => {
    const text = value.trim();
    const time = readMoment(text);
    if (time !== undefined) return Math.floor(time / 1000) + (/^\d{4}-\d\d-\d\d$/.test(text) ? dayOffset : 0);
    const age = ageOf(text);
    if (age !== undefined) return Math.max(0, Math.round(Date.now() - age));
    context.addIssue(
      `expected a day (2026-01-31), a time (2026-01-31 18:00) or an age (12h, 7d, 2w, 6mo, 1y), not "${value}"`,
    );
    return z.NEVER;
  });
}

const years = z
  .string()
  .trim()
  .regex(/^\d{4}(?:\s*[-–]\s*\d{4})?$/, 'expected a year (2009) or a range of them (2000-2009)')
  .transform((text): [number, number] => [Number(text.slice(0, 4)), Number(text.slice(-4))])
  .refine(([first, last]) => first <= last, 'the range ends before it starts');

/** A value may have commas, so one parts two fields only before another `name=`. */
const fieldTests = z
  .string()
  .transform((text) => text.split(/\n|,(?=[^,=\n]+=)/).filter((test) => test.trim()))
  .transform((tests) => tests.map((test) => /^(?<name>[^=]*)(?:=(?<value>.*))?$/s.exec(test)?.groups as unknown))
  .pipe(
    z
      .array(
        z.object({
          name: z.string().trim().min(1, 'expected name or name=value'),
          value: z.string().trim().optional(),
        }),
      )
      .max(32),
  );

/** Several values of a filter as the one text that `typedFilters` reads. */
export const joinTyped = (filter: string, values: readonly unknown[]): string =>
  values.join({ exclude: ' ', field: '\n' }[filter] ?? ',');

/** The filters as people type them, the same on the command line and in a URL. */
export const typedFilters = z
  .object({
    exclude: z.string(),
    regex: z.string(),
    category: listOf(oneOf(CATEGORIES)),
    content: listOf(oneOf(CONTENTS)),
    title: z.string(),
    year: years,
    resolution: listOf(format(RESOLUTIONS)),
    codec: listOf(format(CODECS)),
    season: numberAfter(SEASON_LABEL),
    episode: numberAfter(EPISODE_LABEL),
    min_size: byteSize,
    max_size: byteSize,
    min_seeders: wholeNumber(0, 2 ** 31),
    field: fieldTests,
    since: momentOrAge(0),
    until: momentOrAge(DAY_MS),
    seen_since: momentOrAge(0),
    seen_until: momentOrAge(DAY_MS),
  })
  .partial()
  .extend({ match: oneOf(MATCHES).default('best') })
  .superRefine((filters, context) => {
    for (const [lower, upper, problem] of RANGES) {
      const [from = -Infinity, to = Infinity] = [filters[lower], filters[upper]];
      // The end of a range of times is left out of it.
      const isEmpty = upper === 'max_size' ? from > to : from >= to;
      if (isEmpty) context.addIssue({ code: 'custom', path: [upper], message: `${problem}, so nothing can match` });
    }
  });

/** Reads typed values, of which an empty one counts as not given. `label` names a field as its user knows it. */
export function parseTyped<Value>(
  schema: z.ZodType<Value>,
  values: Record<string, string | undefined>,
  label: (field: string) => string = (field) => field,
): Value {
  const result = schema.safeParse(Object.fromEntries(Object.entries(values).filter(([, value]) => value?.trim())));
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  const field = String(issue?.path[0]);
  throw new FieldError(field, String(issue?.message), label(field));
}
