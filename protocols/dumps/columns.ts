import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { matchName, unknownName } from '../../base/names.js';
import { FormatError } from '../format-error.js';

/**
 * What collections call each field, without letter case and punctuation. An earlier group is preferred to a later one.
 * Two columns from one group are ambiguous.
 */
const NAMES = {
  hash: ['infohash', 'hash', 'magnet', 'btih infohashv1 torrenthash hashb64', 'magneturi magnetlink magneturl'],
  infohash_v2: ['infohashv2'],
  name: ['name', 'title', 'torrentname displayname dn', 'filename'],
  size: ['sizebytes', 'size', 'length', 'totalsize', 'bytes filesize totallength sizeinbytes torrentsize'],
  files: ['files'],
  added: [
    'added',
    'time publishedat discoveredon createdunix dt date pubdate dateadded addedat addedon uploaded uploadedat uploaddate',
    'published createdat created timestamp firstseen',
  ],
  content: ['content contenttype', 'category cat'],
  seeders: ['seeders seeds nseeders'],
  leechers: ['leechers leeches nleechers'],
  scraped: ['scraped scrapeddate scrapedat', 'updatedon updatedat'],
  comment: ['comment'],
  raw_name: ['rawname'],
  private: ['private isprivate'],
  // Other programs' "verified" speaks of the uploader.
  hash_verified: ['hashverified'],
  activity: ['activity'],
  fields: ['fields'],
  imdb: ['imdb', 'imdbid', 'imdbcode', 'imdburl'],
  tmdb: ['tmdb', 'tmdbid'],
  tvdb: ['tvdb', 'tvdbid', 'thetvdb', 'thetvdbid'],
  // bitmagnet names a catalogue in one column, and gives its id in another.
  content_source: ['contentsource'],
  content_id: ['contentid'],
  languages: ['languages', 'language', 'lang'],
  tags: ['tags', 'tagnames', 'tag'],
};

export type Field = keyof typeof NAMES;
export const FIELDS = Object.keys(NAMES) as Field[];
/** These are events of their own, which a reader that gives one event for a row leaves out. */
export const OF_OTHER_EVENTS: readonly Field[] = ['seeders', 'leechers', 'scraped', 'activity'];

export const mappingOption = z
  .array(z.string())
  .default([])
  .describe(`As field=column, where a column's name doesn't tell. The fields are ${FIELDS.join(', ')}`);

/** The column that the user chose for a field. An empty name leaves the field out. */
export type Mapping = Partial<Record<Field, string>>;

export interface ColumnPlan {
  /** For each field the columns that may hold it. The first with a value counts. */
  sources: Record<Field, string[]>;
  unused: string[];
  /** Fields with two equally likely columns, and the advice to give. */
  ambiguities: Partial<Record<Field, string>>;
}

const fold = (column: string): string => column.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');

/** Reads `field=column` pairs. */
export function parseMapping(pairs: readonly string[]): Mapping {
  return Object.fromEntries(
    pairs.map((pair) => {
      const [, word, column = ''] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
      if (word === undefined) throw new FormatError(`expected field=column, not "${pair}"`);
      const field = matchName(word.trim(), ['infohash']) ? 'hash' : matchName(word.trim(), FIELDS);
      if (!field) throw new FormatError(unknownName('field', word, FIELDS));
      return [field, column.trim()];
    }),
  );
}

/** Works out which column holds which field. */
export class Columns {
  /** JSON rows may each have other keys, but mostly repeat a few sets. */
  private readonly plans = new LRUCache<string, ColumnPlan>({
    maxSize: 2 ** 20,
    sizeCalculation: (_, key) => key.length + 1000,
  });

  constructor(
    readonly mapping: Mapping = {},
    private readonly fields: readonly Field[] = FIELDS,
  ) {}

  planFor(columns: readonly string[]): ColumnPlan {
    const key = columns.join('\0');
    let plan = this.plans.get(key);
    if (!plan) this.plans.set(key, (plan = this.plan(columns)));
    return plan;
  }

  /** Like `planFor`, for a table whose rows all have these columns. Throws if none of its rows could be stored. */
  demand(columns: readonly string[]): ColumnPlan {
    const plan = this.planFor(columns);
    const listed = `Its columns are ${columns.slice(0, 40).join(', ')}`;
    const absent = FIELDS.find((field) => this.mapping[field] && plan.sources[field].length === 0);
    if (absent) throw new FormatError(`it has no column "${this.mapping[absent]}". ${listed}`);
    const hasLinks = plan.sources.hash.some((column) => /magnet/i.test(column));
    const missing = plan.sources.hash.length === 0 ? 'hash' : plan.sources.name.length === 0 && !hasLinks && 'name';
    if (missing) throw new FormatError(`say which column holds the ${missing} with --map ${missing}=COLUMN. ${listed}`);
    return plan;
  }

  private plan(columns: readonly string[]): ColumnPlan {
    const byName = new Map<string, string[]>();
    for (const column of columns) {
      const alike = byName.get(fold(column));
      if (alike) alike.push(column);
      else byName.set(fold(column), [column]);
    }
    const chosen = (name: string): string[] => (columns.includes(name) ? [name] : (byName.get(fold(name)) ?? []));
    const taken = new Set(Object.values(this.mapping).flatMap((name) => (name ? chosen(name) : [])));
    const ambiguities: ColumnPlan['ambiguities'] = {};
    const sourcesOf = (field: Field): string[] => {
      const name = this.mapping[field];
      if (name === '' || !this.fields.includes(field)) return [];
      const groups =
        name === undefined
          ? NAMES[field].map((group) =>
              group.split(' ').flatMap((alias) => byName.get(alias)?.filter((column) => !taken.has(column)) ?? []),
            )
          : [chosen(name)];
      const [first, second] = groups.find((group) => group.length > 0) ?? [];
      if (second !== undefined) ambiguities[field] = `both "${first}" and "${second}" could be the field ${field}`;
      return groups.flat();
    };
    const sources = Object.fromEntries(FIELDS.map((field) => [field, sourcesOf(field)])) as ColumnPlan['sources'];
    const used = new Set(Object.values(sources).flatMap((candidates) => candidates.slice(0, 1)));
    return { sources, ambiguities, unused: columns.filter((column) => !used.has(column)) };
  }
}
