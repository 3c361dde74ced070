// Writes the derived columns and the search rows of stored torrents anew, from their names and files.

import { RejectedError } from '../../base/errors.js';
import { inSlices, type Work } from '../../base/slices.js';
import type { Content } from '../../protocols/release-names/classify.js';
import { selectRows, type Connection } from '../connection/connection.js';
import { MAX_PATH_CHARACTERS, searchTextOf, type SearchText } from '../search/tokenize.js';
import { writeTorrents, type WrittenTorrent } from './write.js';

type StoredRow = Omit<WrittenTorrent, 'files' | 'search' | 'content'> & {
  paths: string[];
  sizes: number[];
  content: Content | '';
  preference: string;
};

export interface Sized {
  infohash: string;
  file_count: number;
}

const TORRENTS_PER_PAGE = 5000;
/** A batch is read in one go on the thread that a crawl uses too, so it is bounded by its files as well. */
const FILES_PER_BATCH = 50_000;

/** Derives the rows of those of `hashes` that are stored. It is safe to repeat. */
export async function deriveAgain(
  connection: Connection,
  hashes: readonly string[],
  signal?: AbortSignal,
): Promise<void> {
  const sorted = hashes.toSorted();
  for (let start = 0; start < sorted.length; start += TORRENTS_PER_PAGE) {
    const sql = `SELECT infohash, max(file_count) AS file_count FROM _torrents
                 WHERE infohash IN {hashes:Array(String)} GROUP BY infohash ORDER BY infohash`;
    const params = { hashes: sorted.slice(start, start + TORRENTS_PER_PAGE) };
    await derivePage(connection, await selectRows<Sized>(connection, { sql, params, signal }), signal);
  }
}

/** `page` is in the order of its hashes, so that each batch reads one stretch of the table. */
export async function derivePage(connection: Connection, page: readonly Sized[], signal?: AbortSignal): Promise<void> {
  let [hashes, files] = [[] as string[], 0];
  for (const [index, { infohash, file_count }] of page.entries()) {
    hashes.push(infohash);
    files += file_count;
    if (files < FILES_PER_BATCH && index < page.length - 1) continue;
    const rows = await selectRows<StoredRow>(connection, {
      sql: `SELECT infohash, infohash_v2, toUnixTimestamp64Micro(added) AS time, name, raw_name, comment, size, paths, sizes,
              stated_content AS content, private, toString(t.preference) AS preference
            FROM _torrents AS t PREWHERE infohash IN {hashes:Array(String)}
            ORDER BY t.preference DESC, revision DESC LIMIT 1 BY infohash`,
      params: { hashes },
      signal,
    });
    const preferences = new Map(rows.map((row) => [row.infohash, row.preference]));
    await writeTorrents(connection, await inSlices(torrentsOf(rows), signal), preferences);
    [hashes, files] = [[], 0];
  }
}

function* torrentsOf(rows: readonly StoredRow[]): Work<WrittenTorrent[]> {
  const torrents: WrittenTorrent[] = [];
  for (const { paths, sizes, content, ...row } of rows) {
    const files = paths.map((path, index) => ({ path, size: sizes[index] ?? 0 }));
    torrents.push({ ...row, files, content: content || undefined, search: yield* boundedText(row.name, files) });
    yield;
  }
  return torrents;
}

/** An earlier release stored torrents that are now refused. They stay, and are found by the start of their name. */
function* boundedText(name: string, files: WrittenTorrent['files']): Work<SearchText> {
  try {
    return yield* searchTextOf({ name, files });
  } catch (error) {
    if (!(error instanceof RejectedError)) throw error;
    return yield* searchTextOf({ name: name.slice(0, MAX_PATH_CHARACTERS), files: [] });
  }
}
