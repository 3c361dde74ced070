import { causeOf } from '../../base/errors.js';
import type { Log } from '../../base/log.js';
import { selectRows, type Connection } from '../connection/connection.js';
import { activitySelect } from '../torrents/view.js';

export const POPULAR_LIMITS = {
  /** In a store with fewer torrents, counting for each search is fast enough, and is never out of date. */
  leastStored: 50_000,
  /** They take about 100 MB of memory. */
  mostKept: 250_000,
  /** Of these only the counts are kept, in up to 100 MB. */
  mostScored: 5_000_000,
};

/** The copy is renewed when it is this many times as old as it took to make, so that making it is a small load. */
const KEEP_FACTOR = 30;
const SHORTEST_KEEP_MS = 60_000;
const LONGEST_KEEP_MS = 600_000;
/** Nothing is renewed while nobody searches, and what is older than this is no longer used. */
const USABLE_MS = 3_600_000;

/** Two of them still fit 32 bits. */
const MOST_COUNTED = 2 ** 31 - 1;

const COLUMNS = `infohash, short_hash, added, size, category, content, year, resolution, codec, seasons, episodes,
  aired, private, name_text, name_words, title_words`;

/**
 * Keeps `_popular`: the search rows of the most announced and seeded torrents, in memory and with their counts.
 * Ordering thousands of matches by popularity then needs no join. Its row without a hash holds the floor, which no
 * torrent that was left out is above. `_scores` has the counts alone, and such a row only if it left no torrent out.
 */
export class PopularTorrents {
  private madeAt = -Infinity;
  private renewAt = -Infinity;
  private hasWarned = false;
  private making: Promise<void> | undefined;
  private readonly closing = new AbortController();

  constructor(
    private readonly connection: Connection,
    private readonly log: Log,
    private readonly limits = POPULAR_LIMITS,
  ) {}

  /** Whether a search may use the table now. If it is due, it is renewed in the background. */
  isUsable(): boolean {
    if (performance.now() >= this.renewAt) void this.renew();
    return performance.now() - this.madeAt < USABLE_MS;
  }

  renew(): Promise<void> {
    const started = performance.now();
    return (this.making ??= this.make()
      .catch((error: unknown) => {
        this.madeAt = -Infinity;
        if (this.closing.signal.aborted || this.hasWarned) return;
        this.hasWarned = true;
        this.log.warn(`searches by popularity will be slower: ${causeOf(error)}`);
      })
      .finally(() => {
        const keep = Math.max(SHORTEST_KEEP_MS, Math.min((performance.now() - started) * KEEP_FACTOR, LONGEST_KEEP_MS));
        [this.renewAt, this.making] = [performance.now() + keep, undefined];
      }));
  }

  async close(): Promise<void> {
    this.closing.abort();
    await this.making;
  }

  private async make(): Promise<void> {
    const { signal } = this.closing;
    const { leastStored, mostKept, mostScored } = this.limits;
    const [stored] = await selectRows<{ rows: number }>(this.connection, {
      sql: 'SELECT count() AS rows FROM _search',
      signal,
    });
    if ((stored?.rows ?? 0) < leastStored) return;
    await this.run(`CREATE OR REPLACE TABLE _scores ENGINE = Memory AS
      SELECT cityHash64(torrent) AS short_hash, toUInt32(least(announces, ${MOST_COUNTED})) AS by_announces,
        toUInt32(least(ifNull(seeders + 1, 0), ${MOST_COUNTED})) AS by_seeders,
        toUInt32(by_announces + greatest(by_seeders, 1) - 1) AS by_popularity
      FROM (${activitySelect(['_announces', '_swarms'])})
      WHERE short_hash IN (SELECT short_hash FROM _search)
      ORDER BY by_popularity DESC LIMIT ${mostScored}
      SETTINGS max_threads = 1, max_bytes_before_external_group_by = 250000000`);
    await this.run(`CREATE OR REPLACE TABLE _popular ENGINE = Memory AS
      WITH (
        SELECT groupArray(leader) FROM (
          SELECT (short_hash, toUInt64(by_announces), toUInt64(by_seeders), toUInt64(by_popularity)) AS leader
          FROM _scores ORDER BY by_popularity DESC LIMIT ${mostKept})
      ) AS leaders,
      toUInt64(if(length(leaders) < ${mostKept}, 0, arrayMin(leaders.4) + 1)) AS floor
      SELECT ${COLUMNS}, replaceAll(name_words, ' ', '') AS name_run, by_announces, by_seeders, by_popularity
      FROM (SELECT ${COLUMNS} FROM _search WHERE short_hash IN (SELECT arrayJoin(leaders.1))) AS named
      RIGHT JOIN (
        SELECT leader.1 AS short_hash, leader.2 AS by_announces, leader.3 AS by_seeders, leader.4 AS by_popularity
        FROM (SELECT arrayJoin(leaders) AS leader)
        UNION ALL SELECT 0, floor, floor, floor
      ) AS counts USING short_hash
      SETTINGS max_threads = 1`);
    await this.run(`INSERT INTO _scores SELECT 0, 0, 0, 0 WHERE (SELECT count() FROM _scores) < ${mostScored}`);
    this.madeAt = performance.now();
  }

  /** As a free statement, it takes no slot from searches or from a pipeline. */
  private async run(sql: string): Promise<void> {
    const { signal } = this.closing;
    for await (const chunk of this.connection.query({ sql, format: 'Null', free: true, signal })) void chunk;
  }
}
