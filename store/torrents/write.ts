import { perform } from '../../base/threads.js';
import type { File } from '../../protocols/release-names/file-kinds.js';
import type { Connection } from '../connection/connection.js';
import { tablesThatHold } from '../schema/tables.js';
import { derivation, DERIVED_COLUMNS, type DerivedTable, type Version } from './derive.js';
import { levelTorrents } from './level.js';
import { merged, qualityOf, type Metadata } from './merge.js';
import { storedCopies, withFiles, type StoredCopy } from './stored.js';

export interface GivenTorrent extends Omit<Metadata, 'size' | 'file_count'> {
  size?: number | null | undefined;
  /** Empty if they are not known. */
  files: readonly File[];
}

/** A copy without `files` is the stored one. */
type Copy = Metadata & Partial<Pick<GivenTorrent, 'files'>>;
/** `copy` is what to write, and `before` the row that it replaces. */
interface Change {
  copy: Copy;
  before: StoredCopy | undefined;
  written: number;
  estimate?: Estimate | undefined;
}

interface Estimate {
  infohash: string;
  seeders: number;
  leechers: number;
}

const LAST_REVISION = 255;
/** A job of about 20 ms. A name takes as long as this many paths. */
const [NAMES_PER_JOB, PATHS_PER_NAME] = [400, 20];

/**
 * Stores what is new in the torrents, or better than what the store has. `written` is the time of this write. A new
 * torrent starts with its totals from `estimates`, which are stored already, so that settling needn't write it again.
 */
export async function storeTorrents(
  connection: Connection,
  torrents: readonly GivenTorrent[],
  written: number,
  estimates: readonly Estimate[] = [],
): Promise<void> {
  const stored = await storedCopies(connection, [...new Set(torrents.map(({ infohash }) => infohash))]);
  const best = new Map<string, Copy>(stored);
  for (const torrent of torrents.toSorted((a, b) => a.time - b.time)) {
    const file_count = torrent.files.length || null;
    // A dump writes 0 for a size that it doesn't know.
    const stated = torrent.size ?? torrent.files.reduce((sum, file) => sum + file.size, 0);
    const size = stated === 0 && !file_count ? null : stated;
    // Six times as quick as a spread with further fields.
    const copy = Object.assign({}, torrent, { file_count, size });
    const kept = best.get(copy.infohash);
    best.set(copy.infohash, kept ? merged(kept, copy) : copy);
  }
  const estimateOf = new Map(estimates.map((estimate) => [estimate.infohash, estimate]));
  const changes = [...best].map(([hash, copy]) => ({
    copy,
    before: stored.get(hash),
    written,
    estimate: estimateOf.get(hash),
  }));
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
  const now = Date.now();
  const parts = await Promise.all(inJobs(changes).map((versions) => perform(derivation, { versions, now })));
  for (const { name } of tablesThatHold('torrent')) {
    const rows = Buffer.concat(parts.flatMap((part) => part[name as DerivedTable] ?? []));
    if (rows.length > 0) await connection.insert(name, DERIVED_COLUMNS[name as DerivedTable].split(/\s+/), rows);
  }
}

function inJobs(changes: readonly Change[]): Version[][] {
  const jobs: Version[][] = [];
  let weight = Infinity;
  for (const version of changes.map(versionOf)) {
    if (weight >= NAMES_PER_JOB) [jobs[jobs.length], weight] = [[], 0];
    jobs.at(-1)?.push(version);
    weight += 1 + version.files.length / PATHS_PER_NAME;
  }
  return jobs;
}

function versionOf({ copy, before, written, estimate }: Change): Version {
  return {
    time: copy.time,
    infohash: copy.infohash,
    infohash_v2: copy.infohash_v2 ?? '',
    name: copy.name,
    raw_name: copy.raw_name ?? '',
    comment: copy.comment ?? '',
    content: copy.content,
    size: copy.size,
    files: copy.files ?? [],
    isPrivate: copy.private ?? false,
    verified: copy.verified ?? false,
    // Two processes may each store a first copy at once, and the better must win.
    revision: Math.min(LAST_REVISION, Math.max(before?.revision ?? 0, qualityOf(copy)) + 1),
    written,
    totals: before?.totals ?? (estimate && { seeders: estimate.seeders, leechers: estimate.leechers }),
  };
}
