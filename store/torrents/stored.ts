// Reads torrents back in the form in which they are written.

import type { File } from '../../protocols/release-names/file-kinds.js';
import { inQuerySizes, selectRows, type Connection } from '../connection/connection.js';
import type { Metadata } from './merge.js';
import { latestTorrents } from './rows.js';

export interface StoredCopy extends Metadata {
  revision: number;
  written: number;
  /** By column, as an insert takes them. */
  totals: { fields: Record<string, string> } & Record<string, unknown>;
}

/** A batch is read in one go on the thread that a crawl uses too, so it is bounded by its files. */
const FILES_PER_BATCH = 50_000;
const TORRENTS_PER_BATCH = 5000;

const COLUMNS = `infohash, infohash_v2, toUnixTimestamp64Micro(added) AS time, name, raw_name, comment,
  stated_content AS content, private, verified, size, file_count, revision, written,
  announces, first_sighted, last_sighted, seeders, leechers, fields`;

type Row = StoredCopy & StoredCopy['totals'];

/** Those of `hashes` that are stored, by hash. */
export async function storedCopies(
  connection: Connection,
  hashes: readonly string[],
): Promise<Map<string, StoredCopy>> {
  const rows = await inQuerySizes(hashes, (some) =>
    selectRows<Row>(connection, {
      sql: `${latestTorrents(COLUMNS)} SETTINGS date_time_output_format = 'simple'`,
      params: { hashes: some },
    }),
  );
  return new Map(
    rows.map(({ announces, first_sighted, last_sighted, seeders, leechers, fields, content, ...copy }) => {
      const totals = { announces, first_sighted, last_sighted, seeders, leechers, fields };
      return [copy.infohash, { ...copy, content: content || undefined, totals }];
    }),
  );
}

/** The copies with their stored files, in batches. One whose list was lost is no longer verified, and has none. */
export async function* withFiles<Copy extends Metadata>(
  connection: Connection,
  copies: readonly Copy[],
): AsyncIterable<(Copy & { files: File[] })[]> {
  // In the order of their hashes, so that each batch reads one stretch of the table.
  const sorted = copies.toSorted((a, b) => (a.infohash < b.infohash ? -1 : 1));
  for (let [start, end, files] = [0, 0, 0]; start < sorted.length; [start, files] = [end, 0]) {
    while (end < sorted.length && end - start < TORRENTS_PER_BATCH && files < FILES_PER_BATCH) {
      files += sorted[end++]?.file_count ?? 0;
    }
    const batch = sorted.slice(start, end);
    const rows = await selectRows<{ infohash: string; files: File[] }>(connection, {
      sql: `SELECT infohash, ${FILES} AS files FROM _files PREWHERE infohash IN {hashes:Array(String)}
            ORDER BY revision DESC LIMIT 1 BY infohash`,
      params: { hashes: batch.map(({ infohash }) => infohash) },
    });
    const lists = new Map(rows.map((row) => [row.infohash, row.files]));
    yield batch.map((copy) => {
      const list = lists.get(copy.infohash) ?? [];
      return { ...copy, files: list, verified: copy.verified && (list.length > 0 || !copy.file_count) };
    });
  }
}

/** A row of `_files` as JSON has it. */
export const FILES = "CAST(arrayZip(paths, sizes), 'Array(Tuple(path String, size UInt64))')";
