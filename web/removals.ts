import { setTimeout as sleep } from 'node:timers/promises';
import { HTTPException } from 'hono/http-exception';
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import { causeOf } from '../base/errors.js';
import type { Log } from '../base/log.js';
import { dhtHashes } from '../protocols/torrent.js';
import type { Connection } from '../store/connection/connection.js';
import type { StoreLocation } from '../store/open.js';
import { removePurged, storedTorrents } from '../store/torrents/purge.js';
import { keepOut, letIn } from '../store/torrents/purged.js';
import { restoreRows, saveRows, type SavedRows } from '../store/torrents/saved-rows.js';
import { commandFor } from './views/commands.js';

export const REMOVAL_LIMITS = {
  undoMs: 3_600_000,
  bytesEach: 2 ** 26,
  bytes: 2 ** 28,
  kept: 1000,
  underWay: 100,
  /** Erasing takes minutes in a large store, and a request doesn't wait for that. */
  patienceMs: 3000,
};

export interface Removal {
  infohash: string;
  name: string;
  hashes: string[];
  rows: SavedRows;
  /** It is kept out, but the store may still have its rows. */
  isErasing: boolean;
}

/**
 * Purges torrents for the page. A click is easily wrong, so their rows are kept for a while, and only in memory:
 * a purge promises that nothing but the hash stays on the disk.
 */
export class Removals {
  private readonly kept: LRUCache<string, Removal>;
  private readonly underWay = new Map<string, Promise<unknown>>();
  private readonly saving = pLimit(1);
  private readonly erasing = pLimit(1);
  private nextErasure: Promise<void> | undefined;

  constructor(
    private readonly connection: Connection,
    private readonly location: StoreLocation,
    private readonly log: Log,
    private readonly limits = REMOVAL_LIMITS,
  ) {
    this.kept = new LRUCache({
      max: limits.kept,
      maxSize: limits.bytes,
      sizeCalculation: ({ rows }) => [...rows.values()].reduce((sum, { length }) => sum + length, 1),
      ttl: limits.undoMs,
      ttlAutopurge: true,
    });
  }

  /** Those that can still be undone, the latest first. */
  get undoable(): Removal[] {
    return [...this.kept.values()];
  }

  /** A search still finds such a torrent, and the pages show it as removed. */
  isErasing(infohash: string): boolean {
    return this.kept.peek(infohash)?.isErasing ?? false;
  }

  /** Keeps the torrent out, and erases it. Gives false if the erasing still goes on. */
  async remove(infohash: string): Promise<boolean> {
    const removal = await this.alone(infohash, async () => {
      // After a removal that failed half way, the first copy is the whole one.
      const saved = this.kept.peek(infohash) ?? (await this.saving(() => this.save(infohash)));
      // The rule is the hash, as `weir purge HASH` notes it, so that `weir purge --undo HASH` works too.
      const entries = saved.hashes.map((hash): [string, string] => [hash, infohash]);
      await keepOut(this.connection, entries);
      this.kept.set(infohash, saved);
      return saved;
    });
    removal.isErasing = true;
    const erased = this.erase().finally(() => (removal.isErasing = false));
    return Promise.race([erased.then(() => true), sleep(this.limits.patienceMs, false, { ref: false })]);
  }

  /** It need not wait for the erasing, which spares rows that are written later, and hashes that were let in. */
  undo(infohash: string): Promise<void> {
    return this.alone(infohash, async () => {
      const removal = this.kept.peek(infohash);
      if (!removal) {
        const command = commandFor(this.location, 'purge --undo', infohash);
        const message = `This server has no copy of it any more. To let it be stored again, run: ${command}`;
        throw new HTTPException(410, { message });
      }
      await letIn(this.connection, [infohash]);
      await restoreRows(this.connection, removal.rows);
      this.kept.delete(infohash);
    });
  }

  /** Lets the work that has begun finish, so that no torrent is left half removed. */
  async close(): Promise<void> {
    await Promise.allSettled(this.underWay.values());
    if (this.erasing.activeCount > 0) this.log.info('waiting until the removed torrents are erased');
    await this.erasing(() => this.kept.clear());
  }

  /** One turn erases all that was kept out before it, so a row of clicks rewrites the tables only once or twice. */
  private erase(): Promise<void> {
    return (this.nextErasure ??= this.erasing(async () => {
      this.nextErasure = undefined;
      await removePurged(this.connection).catch((error: unknown) => {
        this.log.warn(`a removed torrent was not erased; remove it again: ${causeOf(error)}`);
        throw error;
      });
    }));
  }

  private async save(infohash: string): Promise<Removal> {
    const [torrent] = await storedTorrents(this.connection, [infohash], false);
    if (torrent?.infohash !== infohash) throw new HTTPException(404, { message: 'No stored torrent has this hash.' });
    const hashes = dhtHashes(torrent);
    const rows = await saveRows(this.connection, hashes, this.limits.bytesEach);
    if (rows) return { infohash, name: torrent.name, hashes, rows, isErasing: false };
    const command = commandFor(this.location, 'purge', infohash);
    throw new HTTPException(413, {
      message: `It has too many rows to keep for an undo. To remove it, run: ${command}`,
    });
  }

  private alone<Result>(infohash: string, work: () => Promise<Result>): Promise<Result> {
    if (this.underWay.has(infohash))
      throw new HTTPException(409, { message: 'It is being removed or put back. Try again when that is done.' });
    if (this.underWay.size >= this.limits.underWay)
      throw new HTTPException(503, { message: 'Too many removals are waiting. Try again in a moment.' });
    const done = work().finally(() => this.underWay.delete(infohash));
    this.underWay.set(infohash, done);
    return done;
  }
}
