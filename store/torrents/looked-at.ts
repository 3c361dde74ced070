import { causeOf } from '../../base/errors.js';
import type { Log } from '../../base/log.js';
import { insertRows, selectRows, type Connection } from '../connection/connection.js';

/** The TTL of `_looked_at`. */
export const LOOKS_KEPT_MS = 3 * 86_400_000;
const WRITE_AFTER_MS = 2000;
/** More at once is a program that pages through the store, and no crawl could follow it. */
const MOST_UNWRITTEN = 1000;

/** Notes the torrents that people look at, for a crawl in any process to estimate their swarms again. */
export class LookedAt {
  private readonly unwritten = new Set<string>();
  private timer: NodeJS.Timeout | undefined;
  private hasWarned = false;

  constructor(
    private readonly connection: Connection,
    private readonly log: Log,
  ) {}

  note(hashes: readonly string[]): void {
    for (const hash of hashes) if (this.unwritten.size < MOST_UNWRITTEN) this.unwritten.add(hash);
    this.timer ??= setTimeout(() => void this.write(), WRITE_AFTER_MS).unref();
  }

  async write(): Promise<void> {
    clearTimeout(this.timer);
    this.timer = undefined;
    const now = Math.floor(Date.now() / 1000);
    const rows = [...this.unwritten].map((hash) => [hash, now]);
    this.unwritten.clear();
    await insertRows(this.connection, '_looked_at', ['infohash', 'time'], rows).catch((error: unknown) => {
      if (!this.hasWarned) this.log.warn(`can't note which torrents are looked at: ${causeOf(error)}`);
      this.hasWarned = true;
    });
  }
}

/** The torrents looked at since `lookedSince` whose estimate is older than `scrapedBefore` (both ms), latest first. */
export async function dueForScrape(
  connection: Connection,
  { lookedSince, scrapedBefore, limit }: { lookedSince: number; scrapedBefore: number; limit: number },
): Promise<string[]> {
  const rows = await selectRows<{ infohash: string }>(connection, {
    sql: `SELECT infohash FROM _looked_at
          WHERE time >= fromUnixTimestamp64Milli({lookedSince:Int64}) AND infohash NOT IN (
            SELECT infohash FROM _swarms
            WHERE time >= fromUnixTimestamp64Milli({scrapedBefore:Int64}) AND infohash IN (SELECT infohash FROM _looked_at))
          GROUP BY infohash ORDER BY max(time) DESC, infohash LIMIT {limit:UInt32}`,
    params: { lookedSince: Math.floor(lookedSince), scrapedBefore: Math.floor(scrapedBefore), limit },
  });
  return rows.map(({ infohash }) => infohash);
}
