import { RejectedError } from '../../base/errors.js';
import { inSlices, type Work } from '../../base/slices.js';
import { classify } from '../../protocols/release-names/classify.js';
import type { File } from '../../protocols/release-names/file-kinds.js';
import { toDateTime, type Connection } from '../connection/connection.js';
import type { Table } from '../schema/table.js';
import { tablesThatHold } from '../schema/tables.js';
import * as tables from '../schema/torrent-tables.js';
import { textColumnsOf } from '../search/rows.js';
import { MAX_PATH_CHARACTERS, searchTextOf, type SearchText } from '../search/tokenize.js';
import { levelTorrents } from './level.js';
import { merged, qualityOf, type Metadata } from './merge.js';
import { storedCopies, withFiles, type StoredCopy } from './stored.js';

export interface GivenTorrent extends Omit<Metadata, 'size' | 'file_count'> {
  size?: number | null | undefined;
  /** Empty if they are not known. */
  files: readonly File[];
  search?: SearchText | undefined;
}

/** A copy without `files` is the stored one. */
type Copy = Metadata & Partial<Pick<GivenTorrent, 'files' | 'search'>>;
/** `copy` is what to write, and `before` the row that it replaces. */
interface Change {
  copy: Copy;
  before: StoredCopy | undefined;
  written: number;
}

const LAST_REVISION = 255;

/** Stores what is new in the torrents, or better than what the store has. `written` is the time of this write. */
export async function storeTorrents(
  connection: Connection,
  torrents: readonly GivenTorrent[],
  written: number,
): Promise<void> {
  const stored = await storedCopies(connection, [...new Set(torrents.map(({ infohash }) => infohash))]);
  const best = new Map<string, Copy>(stored);
  for (const torrent of torrents.toSorted((a, b) => a.time - b.time)) {
    const file_count = torrent.files.length || null;
    // A dump writes 0 for a size that it doesn't know.
    const stated = torrent.size ?? torrent.files.reduce((sum, file) => sum + file.size, 0);
    const size = stated === 0 && !file_count ? null : stated;
    const copy = { ...torrent, file_count, size };
    const kept = best.get(copy.infohash);
    best.set(copy.infohash, kept ? merged(kept, copy) : copy);
  }
  const changes = [...best.values()].map((copy) => ({ copy, before: stored.get(copy.infohash), written }));
  await levelTorrents(
    connection,
    changes.flatMap(({ copy, before }) => (copy === before ? copy.infohash : [])),
  );
  await writeChanges(
    connection,
    changes.filter(({ copy, before }) => copy !== before),
  );
}

/** Reads the names and files of stored torrents again, and writes all that is derived from them. It is safe to repeat. */
export async function deriveAgain(connection: Connection, hashes: readonly string[]): Promise<void> {
  const stored = [...(await storedCopies(connection, hashes)).values()];
  await writeChanges(
    connection,
    stored.map((copy) => ({ copy, before: copy, written: copy.written })),
  );
}

async function writeChanges(connection: Connection, changes: readonly Change[]): Promise<void> {
  await write(
    connection,
    changes.filter(({ copy }) => copy.files),
  );
  const unread = new Map(changes.flatMap((change) => (change.copy.files ? [] : [[change.copy.infohash, change]])));
  const copies = [...unread.values()].map(({ copy }) => copy);
  for await (const batch of withFiles(connection, copies)) {
    await write(
      connection,
      batch.map((copy) => ({ ...(unread.get(copy.infohash) as Change), copy })),
    );
  }
}

async function write(connection: Connection, changes: readonly Change[]): Promise<void> {
  const rows = new Map(tablesThatHold('torrent').map((table) => [table, new Rows()]));
  await inSlices(addRows(changes, (table, ...parts) => rows.get(table)?.add(parts)));
  for (const [{ name }, { columns, lines }] of rows) {
    if (lines.length > 0) await connection.insert(name, columns, Buffer.concat(lines));
  }
}

/** Rows as JSONCompactEachRow, with the columns that the first one names. */
class Rows {
  columns: string[] = [];
  readonly lines: Buffer[] = [];

  /** A row comes in parts, since spreading them into one object would take a seventh of an import's time. */
  add(parts: object[]): void {
    if (this.lines.length === 0) this.columns = parts.flatMap((part) => Object.keys(part));
    const values = ([] as unknown[]).concat(...parts.map((part): unknown[] => Object.values(part)));
    this.lines.push(Buffer.from(`${JSON.stringify(values)}\n`));
  }
}

const NO_TOTALS = { announces: 0, first_sighted: null, last_sighted: null, seeders: null, leechers: null, fields: {} };

function* addRows(changes: readonly Change[], add: (table: Table, ...parts: object[]) => void): Work<void> {
  for (const { copy, before, written } of changes) {
    const { infohash, infohash_v2 = '', name, raw_name = '', comment = '', content, size, files = [] } = copy;
    const { title, category, year, resolution, codec, seasons, episodes, aired, ...read } = classify({
      name,
      files,
      content,
    });
    // Two processes may each store a first copy at once, and the better must win.
    const revision = Math.min(LAST_REVISION, Math.max(before?.revision ?? 0, qualityOf(copy)) + 1);
    const shared = {
      ...{ added: toDateTime(copy.time), infohash, revision, size, private: copy.private ?? false },
      ...{ category, content: read.content, year, resolution, codec, seasons, episodes, aired },
    };
    add(tables.search, shared, yield* textColumnsOf(name, title, copy.search ?? (yield* boundedText(name, files))));
    yield;
    if (infohash_v2 && !infohash_v2.startsWith(infohash))
      add(tables.secondHashes, { hash: infohash_v2.slice(0, 40), infohash });
    if (files.length > 0)
      add(tables.files, { infohash, revision, paths: files.map(({ path }) => path), sizes: files.map((f) => f.size) });
    add(
      tables.torrents,
      shared,
      { infohash_v2, name, raw_name, comment, title, stated_content: content ?? '', file_count: files.length || null },
      { verified: copy.verified ?? false, version: String((BigInt(revision) << 48n) + BigInt(Date.now())), written },
      before?.totals ?? NO_TOTALS,
    );
    yield;
  }
}

/** An earlier release stored torrents that are now refused. They stay, and are found by the start of their name. */
function* boundedText(name: string, files: readonly File[]): Work<SearchText> {
  try {
    return yield* searchTextOf({ name, files });
  } catch (error) {
    if (!(error instanceof RejectedError)) throw error;
    return yield* searchTextOf({ name: name.slice(0, MAX_PATH_CHARACTERS), files: [] });
  }
}
