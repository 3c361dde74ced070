// The terms and filters of `weir search` as a source's options.

import { z } from 'zod';
import { unknownName } from '../base/names.js';
import type { OptionProblem } from '../engine/component.js';
import { FieldError, joinTyped, parseTyped, typedFilters, type Filters } from '../store/search/filters.js';

const FILTER_NAMES = typedFilters.keyof().options;

export const searchOptions = {
  text: z.string().default('').describe('The terms, as for "weir search"'),
  files: z.boolean().default(false).describe("Also look in the files' paths"),
  filters: z
    .record(z.string(), z.union([z.string(), z.number(), z.array(z.union([z.string(), z.number()]))]))
    .default({})
    .describe('The flags of "weir search" with underscores, such as match, exclude, content and min_size'),
  private: z.boolean().default(false).describe('Also give private torrents'),
};
type Options = z.output<z.ZodObject<typeof searchOptions>>;

export function checkFilters(options: Options): OptionProblem[] {
  const stray = Object.keys(options.filters).find((name) => !FILTER_NAMES.some((known) => known === name));
  if (stray) return [{ path: ['filters', stray], message: unknownName('filter', stray, FILTER_NAMES) }];
  try {
    filtersOf(options);
    return [];
  } catch (error) {
    if (!(error instanceof FieldError)) throw error;
    return [{ path: ['filters', error.field], message: error.problem }];
  }
}

/** The filters that have a value, as the command line would have them, in an order that an edit doesn't change. */
export function typedOf({ filters }: Options): Record<string, string> {
  const typed = FILTER_NAMES.map((name) => [name, joinTyped(name, [filters[name] ?? []].flat())]);
  return Object.fromEntries(typed.filter(([, value]) => value?.trim())) as Record<string, string>;
}

/** Made for each search, since an age such as `7d` counts from now. */
export function filtersOf(options: Options): Filters {
  const { text, files } = options;
  return { ...parseTyped(typedFilters, typedOf(options)), text, files, isPublic: !options.private };
}
