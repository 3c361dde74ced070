import { HTTPException } from 'hono/http-exception';
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import { dhtHashes } from '../protocols/torrent.js';
import type { Connection } from '../store/connection/connection.js';
import type { StoreLocation } from '../store/open.js';
import { removePurged, storedTorrents } from '../store/torrents/purge.js';
import { keepOut, letIn } from '../store/torrents/purged.js';
import { restoreRows, saveRows, type SavedRows } from '../store/torrents/saved-rows.js';
import { commandFor } from './views/commands.js';

export const REMOVAL_LIMITS = { undoMs: 3_600_000, bytesEach: 2 ** 26, bytes: 2 ** 28, kept: 1000, underWay: 100 };

export interface Removal {
  infohash: string;
  name: string;
  hashes: string[];
  rows: SavedRows;
}

/**
 * Purges torrents for the page. A click is easily wrong, so their rows are kept for a while, and only in memory:
 * a purge promises that nothing but the hash stays on the disk.
 */
export class Removals {
  private readonly kept: LRUCache<string, Removal>;
  private readonly underWay = new Map<string, Promise<void>>();
  private readonly saving = pLimit(1);
  /** One turn removes all that was noted before it, so a row of clicks rewrites the tables only once or twice. */
  private readonly rewriting = pLimit(1);

  constructor(
    private readonly connection: Connection,
    private readonly location: StoreLocation,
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

  remove(infohash: string): Promise<void> {
    return this.alone(infohash, async () => {
      // After a removal that failed half way, the first copy is the whole one.
      const removal = this.kept.peek(infohash) ?? (await this.saving(() => this.save(infohash)));
      // The rule is the hash, as `weir purge HASH` notes it, so that `weir purge --undo HASH` works too.
      const entries = removal.hashes.map((hash): [string, string] => [hash, infohash]);
      await keepOut(this.connection, entries);
      this.kept.set(infohash, removal);
      await this.rewriting(() => removePurged(this.connection));
    });
  }

  undo(infohash: string): Promise<void> {
    return this.alone(infohash, async () => {
      const removal = this.kept.peek(infohash);
      if (!removal) {
        const command = commandFor(this.location, 'purge --undo', infohash);
        const message = `This server has no copy of it any more. To let it be stored again, run: ${command}`;
        throw new HTTPException(410, { message });
      }
      await this.rewriting(async () => {
        await letIn(this.connection, [infohash]);
        await restoreRows(this.connection, removal.rows);
      });
      this.kept.delete(infohash);
    });
  }

  /** Lets the work that has begun finish, so that no torrent is left half removed. */
  async close(): Promise<void> {
    await Promise.allSettled(this.underWay.values());
    this.kept.clear();
  }

  private async save(infohash: string): Promise<Removal> {
    const [torrent] = await storedTorrents(this.connection, [infohash], false);
    if (torrent?.infohash !== infohash) throw new HTTPException(404, { message: 'No stored torrent has this hash.' });
    const hashes = dhtHashes(torrent);
    const rows = await saveRows(this.connection, hashes, this.limits.bytesEach);
    if (rows) return { infohash, name: torrent.name, hashes, rows };
    const command = commandFor(this.location, 'purge', infohash);
    throw new HTTPException(413, {
      message: `It has too many rows to keep for an undo. To remove it, run: ${command}`,
    });
  }

  private alone(infohash: string, work: () => Promise<void>): Promise<void> {
    if (this.underWay.has(infohash))
      throw new HTTPException(409, { message: 'It is being removed or put back. Try again when that is done.' });
    if (this.underWay.size >= this.limits.underWay)
      throw new HTTPException(503, { message: 'Too many removals are waiting. Try again in a moment.' });
    const done = work().finally(() => this.underWay.delete(infohash));
    this.underWay.set(infohash, done);
    return done;
  }
}
