import { inSlices, type Work } from '../../base/slices.js';
import { classify, type Content } from '../../protocols/release-names/classify.js';
import { toDateTime, type Connection } from '../connection/connection.js';
import type { File } from '../../protocols/release-names/file-kinds.js';
import { textColumnsOf } from '../search/rows.js';
import type { SearchText } from '../search/tokenize.js';

export interface WrittenTorrent {
  /** Microseconds since 1970. */
  time: number;
  infohash: string;
  infohash_v2?: string | undefined;
  name: string;
  raw_name?: string | undefined;
  comment?: string | undefined;
  content?: Content | undefined;
  private?: boolean | undefined;
  size: number;
  files: readonly File[];
  search: SearchText;
}

/**
 * Tells apart rows of one torrent and time, so that a search counts only the last. Rows with 0 were stored before
 * names were understood.
 */
const REVISIONS = { withoutFiles: 1, withFiles: 2 };

/** Rows as JSONCompactEachRow, with the columns that the first one names. */
class Rows {
  private columns: string[] = [];
  private readonly lines: Buffer[] = [];

  constructor(private readonly table: string) {}

  /** A row comes in parts, since spreading them into one object would take a seventh of an import's time. */
  add(...parts: object[]): void {
    if (this.lines.length === 0) this.columns = parts.flatMap((part) => Object.keys(part));
    const values = ([] as unknown[]).concat(...parts.map((part): unknown[] => Object.values(part)));
    this.lines.push(Buffer.from(`${JSON.stringify(values)}\n`));
  }

  async insert(connection: Connection): Promise<void> {
    if (this.lines.length > 0) await connection.insert(this.table, this.columns, Buffer.concat(this.lines));
  }
}

/**
 * `_torrents` comes last: a row there says that the torrent is stored, and makes its rows in the others count.
 * `preferences` are those of torrents that are written again, by hash.
 */
export async function writeTorrents(
  connection: Connection,
  torrents: readonly WrittenTorrent[],
  preferences?: ReadonlyMap<string, string>,
): Promise<void> {
  for (const rows of await inSlices(rowsOf(torrents, preferences))) await rows.insert(connection);
}

function* rowsOf(torrents: readonly WrittenTorrent[], preferences?: ReadonlyMap<string, string>): Work<Rows[]> {
  const [searched, secondHashes, stored] = [new Rows('_search'), new Rows('_second_hashes'), new Rows('_torrents')];
  for (const torrent of torrents) {
    const { infohash, infohash_v2 = '', name, raw_name = '', comment = '', size, files } = torrent;
    const { title, ...understood } = classify(torrent);
    const revision = files.length > 0 ? REVISIONS.withFiles : REVISIONS.withoutFiles;
    const shared = { added: toDateTime(torrent.time), infohash, size, revision, private: torrent.private ?? false };
    searched.add(shared, understood, yield* textColumnsOf(name, title, torrent.search));
    yield;
    if (infohash_v2 && !infohash_v2.startsWith(infohash))
      secondHashes.add({ hash: infohash_v2.slice(0, 40), infohash });
    stored.add(
      shared,
      understood,
      { infohash_v2, name, raw_name, comment, title, stated_content: torrent.content ?? '' },
      { file_count: files.length, paths: files.map((file) => file.path), sizes: files.map((file) => file.size) },
      preferences ? { preference: preferences.get(infohash) } : {},
    );
    yield;
  }
  return [searched, secondHashes, stored];
}
