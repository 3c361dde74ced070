// The flags that select torrents, the same in every command that takes them.

import type { ArgumentsCamelCase, Argv, InferredOptionTypes } from 'yargs';
import type { Filters } from '../store/search/filters.js';
import { last } from './command.js';

export const single = { type: 'string', requiresArg: true, coerce: last<string> } as const;
const repeatable = { type: 'string', array: true, nargs: 1 } as const;

const FILTERS = {
  match: {
    ...single,
    describe:
      'best forgives spelling, and takes "phrases" and -term; exact takes substrings as typed. Default: best, but exact for purge',
  },
  exclude: { ...repeatable, describe: 'Leave out torrents with these terms. May be repeated' },
  regex: { ...single, describe: 'An RE2 expression that must match too, in any letter case' },
  category: {
    ...repeatable,
    describe: 'video, audio, book, image, software, archive or other. Several are comma-separated',
  },
  content: {
    ...repeatable,
    describe: 'movie, tv, anime, music, audiobook, ebook, comic, software, adult, fake or other',
  },
  title: { ...single, describe: `Whole words that stand together in the title; as '"Reed"', the whole title` },
  year: { ...single, describe: 'The year in the name, or a range such as 2000-2009' },
  resolution: { ...repeatable, describe: 'Such as 1080p or 4k' },
  codec: { ...repeatable, describe: 'Such as x264 or hevc' },
  season: { ...single, describe: 'A season that it holds' },
  episode: { ...single, describe: 'An episode that it holds' },
  'min-size': { ...single, describe: 'At least this large, such as 700MB' },
  'max-size': { ...single, describe: 'At most this large, such as 4GiB' },
  'min-seeders': { ...single, describe: 'At least this many seeders, by the latest estimate' },
  field: { ...repeatable, describe: 'A stored field that it has, as name or name=value. May be repeated' },
  since: { ...single, describe: 'Added on or after a day (2026-01-31), or within an age (7d, 2w, 6mo)' },
  until: { ...single, describe: 'Added on or before a day, or longer ago than an age' },
  'seen-since': { ...single, describe: 'Last seen on or after a day, or within an age' },
  'seen-until': { ...single, describe: 'Last seen on or before a day, or longer ago than an age' },
} as const;
const FILES = { files: { type: 'boolean', default: false, describe: "Also look in the files' paths" } } as const;

export type FilterOptions = InferredOptionTypes<typeof FILES & typeof FILTERS>;

export function filterOptions<Others>(cli: Argv<Others>): Argv<Others & FilterOptions> {
  return cli.options({ ...FILES, ...FILTERS }) as Argv<Others & FilterOptions>;
}

/** The filters that the flags and terms describe. `isEmpty` says that they select every torrent. */
export async function filtersOf(
  args: ArgumentsCamelCase<FilterOptions>,
  terms: readonly string[] = [],
): Promise<Filters & { isEmpty: boolean }> {
  const { joinTyped, parseTyped, typedFilters } = await import('../store/search/filters.js');
  const typed = (Object.keys(FILTERS) as (keyof typeof FILTERS)[]).map((flag): [string, string | undefined] => [
    flag.replace('-', '_'),
    args[flag] && joinTyped(flag, [args[flag]].flat()),
  ]);
  const { match, ...filters } = parseTyped(
    typedFilters,
    Object.fromEntries(typed),
    (field) => `--${field.replace('_', '-')}`,
  );
  const text = terms.join(' ');
  const selects = (value: unknown): boolean => !Array.isArray(value) || value.length > 0;
  return { ...filters, match, text, files: args.files, isEmpty: !text.trim() && !Object.values(filters).some(selects) };
}
