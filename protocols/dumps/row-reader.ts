import { causeOf } from '../../base/errors.js';
import { AmbiguousDateError, TimeError, type DateOrder } from '../../base/time.js';
import { FormatError } from '../format-error.js';
import { magnetName } from '../magnet.js';
import type { TorrentDetails } from '../torrent.js';
import { CATALOGUES, readFields, readId, readWords } from './catalogue-fields.js';
import type { Columns, Field } from './columns.js';
import {
  readContent,
  readCount,
  readDate,
  readFiles,
  readHash,
  readName,
  readSize,
  type StatedContent,
} from './values.js';

/** A torrent as another program's collection has it. A size that it doesn't give is left out. */
export interface TorrentRow {
  details: Omit<TorrentDetails, 'size'> & { size?: number; content?: StatedContent; fields?: Record<string, string> };
  added: number | undefined;
  swarm: { seeders: number; leechers: number; scraped: number | undefined } | undefined;
  /** What `weir export` adds, unchecked. */
  activity: unknown;
}

/** A row can be read in two ways, and only the user knows which is right. */
export class AmbiguityError extends Error {
  override readonly name = 'AmbiguityError';
}

type Details = TorrentRow['details'];
type FieldReader = <Value>(name: Field, read: (value: unknown) => Value) => Value | undefined;

interface RowOptions {
  dates?: DateOrder | undefined;
  /** Whether doubt about a column is only remarked on. Otherwise it is an error. */
  tolerates?(column: string): boolean;
}

/** What tables hold in a cell without a value. A name may be any of these but the first. */
const NO_VALUE = /^\s*(|\\N|null|n\/a|nan|none|-)\s*$/i;
/** A torrent is worth keeping without these, so a value that can't be read is only remarked on. */
const DISPENSABLE = new Set<Field>([...CATALOGUES, 'content_id', 'languages', 'tags', 'fields']);
const MAX_REMARKED = 20;
const QUOTED_CHARACTERS = 60;

/** Reads the rows of one file, and keeps note of what it had to leave out. */
export class RowReader {
  private readonly remarked = new Map<string, Set<string>>();

  constructor(
    readonly columns: Columns,
    private readonly options: RowOptions = {},
  ) {}

  /** Throws an `AmbiguityError` where the whole file is in doubt, and a `FormatError` for a bad row. */
  read(values: Record<string, unknown>): TorrentRow {
    const plan = this.columns.planFor(Object.keys(values));
    const { sources, unused } = plan;
    this.noteUnused(unused);
    const field = this.fieldsIn(values, plan);
    const date = (value: unknown): number | undefined => readDate(value, this.options.dates);

    const infohash = hashIn(field);
    const name =
      field('name', readName) ??
      sources.hash.map((column) => magnetName(String(values[column]))).find(Boolean) ??
      (values.name === '' && values.files ? '' : refuse("name: expected the torrent's name"));
    const files = field('files', readFiles) ?? [];
    const stated = field('size', (value) => readSize(value, () => this.remark('sizes are rounded, such as', value)));
    const size = stated ?? files.reduce((sum, file) => sum + file.size, 0);
    if (!Number.isSafeInteger(size)) refuse('its files add up to more than 8 PiB');
    const details: Details = size > 0 || files.length > 0 ? { infohash, name, size, files } : { infohash, name, files };
    const set = <Name extends keyof Details>(key: Name, value: Details[Name] | undefined): void => {
      if (value !== undefined) details[key] = value;
    };
    set(
      'infohash_v2',
      field('infohash_v2', (value) => readHex(value, /^[0-9a-f]{64}$/, '64 hex digits')),
    );
    set(
      'raw_name',
      field('raw_name', (value) => readHex(value, /^[0-9a-f]+$/, "the name's bytes in hex")),
    );
    set('comment', field('comment', String));
    set('private', field('private', readFlag) || undefined);
    set('verified', field('hash_verified', readFlag) || undefined);
    set(
      'content',
      field('content', (value) => this.contentOf(String(value))),
    );
    set('fields', fieldsOf(field));
    const seeders = field('seeders', readCount);
    return {
      details,
      added: field('added', date),
      swarm:
        seeders === undefined
          ? undefined
          : { seeders, leechers: field('leechers', readCount) ?? 0, scraped: field('scraped', date) },
      activity: field('activity', (value) => value),
    };
  }

  /** For a row that need have nothing else. */
  hashOf(values: Record<string, unknown>): string {
    return hashIn(this.fieldsIn(values));
  }

  noteUnused(columns: readonly string[]): void {
    for (const column of columns) this.remark('columns not used', column);
  }

  /** A line for each kind of thing that was left out or is inexact. */
  remarks(): string[] {
    return [...this.remarked].map(([what, examples]) => {
      const more = examples.size > MAX_REMARKED ? ' and more' : '';
      return `${what}: ${[...examples].slice(0, MAX_REMARKED).join(', ')}${more}`;
    });
  }

  private fieldsIn(
    values: Record<string, unknown>,
    { sources, ambiguities } = this.columns.planFor(Object.keys(values)),
  ): FieldReader {
    return (name, read) => {
      if (sources[name].length === 0) return undefined;
      const column = sources[name].find((candidate) => hasValue(values[candidate], name));
      if (column === undefined) return undefined;
      const isTolerated = DISPENSABLE.has(name) || this.options.tolerates?.(column);
      const ambiguity = ambiguities[name];
      if (ambiguity && !this.options.tolerates && !DISPENSABLE.has(name)) {
        throw new AmbiguityError(`${ambiguity}; choose with --map ${name}=COLUMN`);
      }
      if (ambiguity) this.remark('took the first of two columns', ambiguity);
      try {
        return read(values[column]);
      } catch (error) {
        if (isTolerated) return void this.remark('left out values that it could not read, in', column);
        if (error instanceof AmbiguousDateError) {
          throw new AmbiguityError(`${column}: ${error.message}; say which with --dates dmy or --dates mdy`);
        }
        throw new FormatError(
          `${column}: ${causeOf(error)}${error instanceof TimeError ? '' : quoted(values[column])}`,
        );
      }
    };
  }

  private contentOf(label: string): StatedContent | undefined {
    const content = readContent(label);
    if (!content && !/^others?$/i.test(label)) this.remark('the name decides the content in the categories', label);
    return content;
  }

  private remark(what: string, example: unknown): void {
    const examples = this.remarked.get(what) ?? new Set();
    if (examples.size <= MAX_REMARKED) this.remarked.set(what, examples.add(String(example).slice(0, 100)));
  }
}

function hashIn(field: FieldReader): string {
  return field('hash', (value) => readHash(value) ?? refuse(NO_HASH)) ?? refuse(`hash: ${NO_HASH}`);
}

function fieldsOf(field: FieldReader): Record<string, string> | undefined {
  const source = field('content_source', (value) => String(value).trim().toLowerCase());
  const found = Object.entries(field('fields', readFields) ?? {});
  const keep = (name: string, text: string | undefined): unknown => text && found.push([name, text]);
  for (const name of CATALOGUES) {
    const read = (value: unknown): string | undefined => readId(name, value);
    keep(name, field(name, read) ?? (name === source ? field('content_id', read) : undefined));
  }
  for (const name of ['languages', 'tags'] as const) keep(name, field(name, readWords));
  return found.length > 0 ? Object.fromEntries(found) : undefined;
}

const NO_HASH = 'expected an info-hash in hex or base32, or a magnet link';

function hasValue(value: unknown, field: Field): boolean {
  if (typeof value !== 'string') return value !== undefined && value !== null;
  return field === 'name' || field === 'comment' ? value !== '' : !NO_VALUE.test(value);
}

function readHex(value: unknown, form: RegExp, expected: string): string {
  const hex = String(value).toLowerCase();
  return form.test(hex) ? hex : refuse(`expected ${expected}`);
}

/** As JSON, SQLite and PostgreSQL write it. */
function readFlag(value: unknown): boolean {
  const word = String(value).trim();
  if (/^(1|t|true|y|yes)$/i.test(word)) return true;
  return /^(0|f|false|n|no)$/i.test(word) ? false : refuse('expected true or false');
}

function quoted(value: unknown): string {
  const text = typeof value === 'string' || typeof value === 'number' ? String(value) : '';
  return text && text.length <= QUOTED_CHARACTERS ? ` (it is "${text}")` : '';
}

function refuse(problem: string): never {
  throw new FormatError(problem);
}
