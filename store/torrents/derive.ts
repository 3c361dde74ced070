// A torrent's rows, with all that is read from its name and files. It is most of the work of storing one, and pure.
import { RejectedError } from '../../base/errors.js';
import { inSlices, type Work } from '../../base/slices.js';
import type { Task } from '../../base/task.js';
import { classify, type Content } from '../../protocols/release-names/classify.js';
import type { File } from '../../protocols/release-names/file-kinds.js';
import { compactRows, toDateTime } from '../connection/connection.js';
import { textColumnsOf } from '../search/rows.js';
import { MAX_PATH_CHARACTERS, normalisedTextOf, type NormalisedText } from '../search/tokenize.js';
import type { StoredCopy } from './stored.js';

/** All that the rows of one torrent depend on. */
export interface Version {
  time: number;
  infohash: string;
  infohash_v2: string;
  name: string;
  raw_name: string;
  comment: string;
  content: Content | undefined;
  size: number | null;
  files: readonly File[];
  isPrivate: boolean;
  verified: boolean;
  revision: number;
  written: number;
  totals: Partial<StoredCopy['totals']> | undefined;
}

const SHARED = 'added infohash revision size private category content year resolution codec seasons episodes aired';

/** For each table, in the order of the values below. */
export const DERIVED_COLUMNS = {
  _search: `${SHARED} name_text name_words title_words all_text folded_paths`,
  _second_hashes: 'hash infohash',
  _files: 'infohash revision paths sizes',
  _torrents: `${SHARED} infohash_v2 name raw_name comment title stated_content file_count verified version written
    announces first_sighted last_sighted seeders leechers fields`,
};
export type DerivedTable = keyof typeof DERIVED_COLUMNS;

/** `now` is in milliseconds. Gives each table's rows as JSONCompactEachRow. */
export const derivation: Task<{ versions: Version[]; now: number }, Record<DerivedTable, Uint8Array>> = {
  module: import.meta.url,
  work: deriveRows,
};

export async function deriveRows(input: {
  versions: Version[];
  now: number;
}): Promise<Record<DerivedTable, Uint8Array>> {
  const rows: Record<DerivedTable, unknown[][]> = { _search: [], _second_hashes: [], _files: [], _torrents: [] };
  await inSlices(addRows(input.versions, input.now, (table, values) => rows[table].push(values)));
  const entries = Object.entries(rows).map(([table, own]) => [table, compactRows(own)]);
  return Object.fromEntries(entries) as Record<DerivedTable, Uint8Array>;
}

function* addRows(versions: Version[], now: number, add: (table: DerivedTable, values: unknown[]) => void): Work<void> {
  for (const torrent of versions) {
    const { infohash, infohash_v2, name, content, files, revision, totals = {} } = torrent;
    const {
      announces = 0,
      first_sighted = null,
      last_sighted = null,
      seeders = null,
      leechers = null,
      fields = {},
    } = totals;
    const read = classify({ name, files, content });
    const shared = [
      ...[toDateTime(torrent.time), infohash, revision, torrent.size, torrent.isPrivate, read.category, read.content],
      ...[read.year, read.resolution, read.codec, read.seasons, read.episodes, read.aired],
    ];
    const text = yield* textColumnsOf(name, read.title, yield* boundedText(name, files));
    add('_search', [...shared, text.name_text, text.name_words, text.title_words, text.all_text, text.folded_paths]);
    yield;
    if (infohash_v2 && !infohash_v2.startsWith(infohash)) add('_second_hashes', [infohash_v2.slice(0, 40), infohash]);
    if (files.length > 0)
      add('_files', [infohash, revision, files.map(({ path }) => path), files.map(({ size }) => size)]);
    add('_torrents', [
      ...shared,
      ...[infohash_v2, name, torrent.raw_name, torrent.comment, read.title, content ?? '', files.length || null],
      ...[torrent.verified, String((BigInt(revision) << 48n) + BigInt(now)), torrent.written],
      ...[announces, first_sighted, last_sighted, seeders, leechers, fields],
    ]);
    yield;
  }
}

/** An earlier release stored torrents that are now refused. They stay, and are found by the start of their name. */
function* boundedText(name: string, files: readonly File[]): Work<NormalisedText> {
  try {
    return yield* normalisedTextOf({ name, files });
  } catch (error) {
    if (!(error instanceof RejectedError)) throw error;
    return yield* normalisedTextOf({ name: name.slice(0, MAX_PATH_CHARACTERS), files: [] });
  }
}
