// Finds the rows of `_search` that match, in the order wanted.

import { QueryError, selectRows, type Connection, type Statement } from '../connection/connection.js';
import { latestTorrents } from '../torrents/rows.js';
import { tiersOf, type Tier } from './best.js';
import { conditionOf } from './conditions.js';
import { FieldError, type Filters } from './filters.js';
import { readQuery } from './query.js';

export const SEARCH_ORDERS = ['best', 'newest', 'announces', 'size', 'seeders', 'seen'] as const;
export type SearchOrder = (typeof SEARCH_ORDERS)[number];

export interface OrderedSearch extends Filters {
  sort: SearchOrder;
  signal?: AbortSignal | undefined;
}

/** A row of `_search`. It counts only if the torrent's row in `_torrents` has the same `added` and `revision`. */
export interface Candidate {
  infohash: string;
  added: string;
  revision: number;
}

type Scored = Candidate & { score: number };

/** As SQL on `_torrents`. Most torrents have a score of 0. */
const SCORES: Record<Exclude<SearchOrder, 'newest' | 'size'>, string> = {
  best: 'announces + ifNull(seeders, 0)',
  announces: 'announces',
  // A count of none still comes before no count.
  seeders: 'ifNull(seeders + 1, 0)',
  seen: 'toUnixTimestamp64Micro(last_seen)',
};

/** Up to this many matches are ranked by looking each one up. */
export const FEW_MATCHES = 1000;
/** Where more match, the page is first looked for among this many rows with the highest scores. */
const LEADERS = 4000;
const NEWEST = 'added DESC, infohash DESC';
const CANNOT_COMPILE_REGEXP = 427;

export class Matches {
  private readonly tiers: Tier[];
  private counted: Promise<number> | undefined;

  /** Matches are counted no further than `mostCounted`. */
  constructor(
    private readonly connection: Connection,
    private readonly search: OrderedSearch,
    private readonly mostCounted = FEW_MATCHES + 1,
  ) {
    this.tiers = search.sort === 'best' ? tiersOf(readQuery(search.text).wanted) : [];
  }

  async count(): Promise<number> {
    return (this.counted ??= this.countWhere(conditionOf(this.search)));
  }

  /** At least the first `wanted`, or all if there are fewer. A torrent may come twice. */
  async first(wanted: number): Promise<Candidate[]> {
    const { sort } = this.search;
    const condition = conditionOf(this.search);
    if (sort === 'newest') return this.newest(condition, wanted);
    if (sort === 'size') return this.newest(condition, wanted, 'size DESC,');
    const score = SCORES[sort];
    if ((await this.count()) <= FEW_MATCHES) return this.rankEach(condition, score, wanted, this.tiers);

    // The last step has no condition of its own. What it repeats of the steps before is less than is wanted.
    const found: Candidate[] = [];
    for (const tier of [...this.tiers, undefined]) {
      const ofTier = `${conditionOf(this.search, tier?.tokens)} AND ${tier?.condition ?? 1}`;
      const isFew = tier && (await this.countWhere(ofTier)) <= FEW_MATCHES;
      found.push(...(await (isFew ? this.rankEach(ofTier, score, wanted, []) : this.rankMany(ofTier, score, wanted))));
      if (new Set(found.map(({ infohash }) => infohash)).size >= wanted) break;
    }
    return found;
  }

  private newest(condition: string, limit: number, before = ''): Promise<Candidate[]> {
    return this.ask({
      sql: `SELECT infohash, added, revision FROM _search WHERE ${condition} ORDER BY ${before} ${NEWEST} LIMIT ${limit}`,
    });
  }

  private async rankEach(condition: string, score: string, wanted: number, tiers: Tier[]): Promise<Candidate[]> {
    const tier = `multiIf(${tiers.map((step, index) => `${step.condition}, ${index}, `).join('')}${tiers.length})`;
    const rows = await this.ask<Candidate & { tier: number }>({
      sql: `SELECT infohash, added, revision, ${tiers.length > 0 ? tier : 0} AS tier FROM _search WHERE ${condition}`,
    });
    return (await this.byScore(rows, score)).sort((a, b) => a.tier - b.tier).slice(0, wanted);
  }

  /**
   * These scans also meet replaced versions of rows, which costs far less than to leave them out. So they only say
   * which torrents may lead, and a floor that no other is above. The order is that of the current scores.
   */
  private async rankMany(condition: string, score: string, wanted: number): Promise<Candidate[]> {
    const leaders = await this.ask<{ key: string; score: number }>({
      sql: `SELECT toString(short_hash) AS key, score FROM (
              SELECT short_hash, ${score} AS score FROM _torrents WHERE score > 0 ORDER BY score DESC LIMIT ${LEADERS})`,
    });
    const isLeader = `short_hash IN (0, ${leaders.map(({ key }) => key).join()})`;
    const floor = leaders[LEADERS - 1]?.score ?? 0;
    const among = await this.ask<Candidate>({
      sql: `SELECT infohash, added, revision FROM _search WHERE ${isLeader} AND ${condition}`,
    });
    let found: Candidate[] = (await this.byScore(among, score)).filter((row) => row.score > floor);
    for (let limit = 2 * wanted; floor > 0 && found.length < wanted; limit *= 4) {
      const rows = await this.ask<Scored>({
        sql: `SELECT infohash, added, revision, ${score} AS score FROM _torrents
              PREWHERE score > 0 AND (short_hash, revision) IN (SELECT short_hash, revision FROM _search WHERE ${condition})
              ORDER BY score DESC, ${NEWEST} LIMIT ${limit}`,
      });
      const last = rows[limit - 1];
      found = (await this.byScore(rows, score)).filter((row) => row.score > 0 && (!last || inOrder(row, last) <= 0));
      if (!last) break;
    }
    // The others have no score, and go by age.
    return found.length >= wanted ? found.slice(0, wanted) : [...found, ...(await this.newest(condition, wanted))];
  }

  /** Each row once, with its current score, the highest first. */
  private async byScore<Row extends Candidate>(rows: Row[], score: string): Promise<(Row & Scored)[]> {
    if (rows.length === 0) return [];
    const distinct = [...new Map(rows.map((row) => [`${row.infohash} ${row.added} ${row.revision}`, row])).values()];
    const current = await this.ask<{ infohash: string; score: number }>({
      sql: latestTorrents(`infohash, ${score} AS score`),
      params: { hashes: distinct.map(({ infohash }) => infohash) },
    });
    const scores = new Map(current.map((row) => [row.infohash, row.score]));
    return distinct.map((row) => ({ ...row, score: scores.get(row.infohash) ?? 0 })).sort(inOrder);
  }

  private async countWhere(condition: string): Promise<number> {
    const [row] = await this.ask<{ matches: number }>({
      sql: `SELECT count() AS matches FROM (SELECT DISTINCT short_hash FROM _search WHERE ${condition} LIMIT ${this.mostCounted})`,
    });
    return row?.matches ?? 0;
  }

  private ask<Row>(statement: Statement): Promise<Row[]> {
    return askSearch(this.connection, statement, this.search.signal);
  }
}

/** Times are ISO text, which sorts as they do. */
function inOrder(a: Scored, b: Scored): number {
  const [first, second] = [a.added + a.infohash, b.added + b.infohash];
  return b.score - a.score || Number(first < second) - Number(first > second);
}

/** Runs a statement that has a person's filters in it. */
export async function askSearch<Row>(
  connection: Connection,
  statement: Statement,
  signal?: AbortSignal,
): Promise<Row[]> {
  try {
    return await selectRows<Row>(connection, { ...statement, interactive: true, signal });
  } catch (error) {
    if (!(error instanceof QueryError && error.code === CANNOT_COMPILE_REGEXP)) throw error;
    const cause = /error: (.*?)\. Look at/s.exec(error.message)?.[1]?.replace('(?im-s)', '');
    throw new FieldError('regex', `not valid RE2${cause ? `: ${cause}` : ''}`, 'the regular expression');
  }
}
