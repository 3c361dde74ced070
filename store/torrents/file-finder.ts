// Says which files a query means, by the rules with which a search of paths finds their torrent.

import { setImmediate as nextTurn } from 'node:timers/promises';
import { inSlices, type Work } from '../../base/slices.js';
import type { Connection } from '../connection/connection.js';
import { streamRows } from '../connection/row-stream.js';
import { pathPattern, requiredTerms } from '../search/best.js';
import { termsOf, type Filters } from '../search/filters.js';
import { foldLetters } from '../search/fold.js';
import { readQuery, type Term } from '../search/query.js';
import { normalise } from '../search/text.js';
import type { TorrentFile } from './details.js';

export type FileQuery = Pick<Filters, 'text' | 'match'>;

/** A torrent's terms may be spread over its name and several files, so the files with the most terms are taken. */
export interface FoundFiles {
  /** The part that was asked for, in the order of a file manager. */
  files: TorrentFile[];
  count: number;
  /** How many of the query's terms each of them lacks. */
  lacking: number;
}

interface Part {
  offset: number;
  limit: number;
}
/** A path as the search's index has it: normalised, and folded too. */
type PathTest = (normalised: string, folded: string) => boolean;

/** Each term is looked for in every path. */
const MOST_TERMS = 32;
/** As a file manager lists them: folders before files, and numbers by their value. */
const SHOWN_ORDER = String.raw`replaceRegexpAll(replaceRegexpAll(
  replaceAll(replaceRegexpOne(lowerUTF8(path), '([^/]*)$', '\xF4\x8F\xBF\xBF\\1'), '/', '\x01'),
  '(\\d+)', '00000000000\\1'), '0*(\\d{12})', '\\1')`;

/** By torrent, for those that have such a file. A query without terms means every file. */
export async function findFiles(
  connection: Connection,
  hashes: string[],
  query: FileQuery,
  { offset, limit }: Part,
  signal?: AbortSignal,
): Promise<Map<string, FoundFiles>> {
  const found = new Map<string, FoundFiles>();
  if (hashes.length === 0) return found;
  const { wanted, unwanted } = testsOf(query);

  function* take(rows: (TorrentFile & { infohash: string })[]): Work<void> {
    for (const { infohash, path, size } of rows) {
      yield;
      const normalised = normalise(path);
      const folded = foldLetters(normalised);
      const lacking = wanted.filter((test) => !test(normalised, folded)).length;
      if ((lacking > 0 && lacking === wanted.length) || unwanted.some((test) => test(normalised, folded))) continue;
      let best = found.get(infohash);
      if (!best || lacking < best.lacking) found.set(infohash, (best = { files: [], count: 0, lacking }));
      if (lacking > best.lacking) continue;
      if (best.count++ >= offset && best.files.length < limit) best.files.push({ path, size: Number(size) });
    }
  }

  const sql = `SELECT infohash, path, size FROM files WHERE infohash IN {hashes:Array(String)}
               ORDER BY ${SHOWN_ORDER}, path, size`;
  for await (const { rows } of streamRows(connection, { sql, params: { hashes } })) {
    await inSlices(take(rows as unknown as Parameters<typeof take>[0]), signal);
    // A crawl may share this thread.
    await nextTurn(undefined, { signal });
  }
  return found;
}

function testsOf({ text, match }: FileQuery): { wanted: PathTest[]; unwanted: PathTest[] } {
  const { wanted, unwanted } = readQuery(text);
  // As in a search, nothing but punctuation can only mean itself.
  if (match === 'exact' || wanted.length + unwanted.length === 0) {
    const terms = termsOf(text).slice(0, MOST_TERMS);
    return { wanted: terms.map((term) => (normalised) => normalised.includes(term)), unwanted: [] };
  }
  const tests = (terms: readonly Term[]): PathTest[] =>
    terms.slice(0, MOST_TERMS).map((term) => {
      const pattern = new RegExp(pathPattern(term), 'u');
      return (normalised, folded) => pattern.test(normalised) || pattern.test(folded);
    });
  return { wanted: tests(requiredTerms(wanted)), unwanted: tests(unwanted) };
}
