// Finds the rows of `_search` that match, in the order wanted.

import { inQuerySizes, QueryError, selectRows, type Connection, type Statement } from '../connection/connection.js';
import { latestTorrents } from '../torrents/rows.js';
import { conditionOf, conditionsOf } from './conditions.js';
import { FieldError, type Filters } from './filters.js';
import { readQuery } from './query.js';
import { tiersOf, type Tier } from './tiers.js';

export const SEARCH_ORDERS = ['best', 'newest', 'announces', 'size', 'seeders', 'seen', 'episode'] as const;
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

const IS_GENUINE = "content != 'fake'";

/** The orders that `_search` has the columns for, as what comes before the age. */
const SORT_KEYS = {
  newest: '',
  size: 'size DESC,',
  // A whole season comes before its episodes, a show without seasons has a first, and a daily one goes by its days.
  episode: `${IS_GENUINE} DESC, empty(seasons) AND empty(episodes) AND aired IS NULL,
    if(empty(seasons), ifNull(toYear(aired), 1), seasons[1]), notEmpty(episodes), episodes[1], aired,`,
};

/** As SQL on `_torrents` and, but for `seen`, on `_ranks`. Most torrents have a score of 0. */
const SCORES: Record<Exclude<SearchOrder, keyof typeof SORT_KEYS>, string> = {
  best: 'announces + ifNull(seeders, 0)',
  announces: 'announces',
  // A count of none still comes before no count.
  seeders: 'ifNull(seeders + 1, 0)',
  seen: 'toUnixTimestamp64Micro(last_seen)',
};

/** Up to this many matches are ranked by looking each one up. */
export const FEW_MATCHES = 1000;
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
    const ofText = search.sort === 'best' ? tiersOf(readQuery(search.text).wanted) : [];
    // A fake claims any number of seeders, so it is in no tier of an order that goes by them.
    const tiers = ['best', 'seeders'].includes(search.sort) ? [...ofText, { condition: '1', narrowing: [] }] : [];
    this.tiers = tiers.map((tier) => ({ ...tier, condition: `${IS_GENUINE} AND ${tier.condition}` }));
  }

  async count(): Promise<number> {
    return (this.counted ??= this.countWhere(conditionOf(this.search)));
  }

  /** At least the first `wanted`, or all if there are fewer. A torrent may come twice. */
  async first(wanted: number): Promise<Candidate[]> {
    const { sort } = this.search;
    const condition = conditionOf(this.search);
    if (sort === 'newest' || sort === 'size' || sort === 'episode')
      return this.newest(condition, wanted, SORT_KEYS[sort]);
    const score = SCORES[sort];
    const count = await this.count();
    if (count <= FEW_MATCHES) return count === 0 ? [] : this.rankEach(condition, score, wanted);

    // The last step has no condition of its own. What it repeats of the steps before is less than is wanted.
    const found: Candidate[] = [];
    for (const tier of [...this.tiers, undefined]) {
      found.push(...(await this.rankMany(score, wanted, tier)));
      if (new Set(found.map(({ infohash }) => infohash)).size >= wanted) break;
    }
    return found;
  }

  private newest(condition: string, limit: number, before = ''): Promise<Candidate[]> {
    return this.ask({
      sql: `SELECT infohash, added, revision FROM _search WHERE ${condition} ORDER BY ${before} ${NEWEST} LIMIT ${limit}`,
    });
  }

  private async rankEach(condition: string, score: string, wanted: number): Promise<Candidate[]> {
    const { tiers } = this;
    const tier = `multiIf(${tiers.map((step, index) => `${step.condition}, ${index}, `).join('')}${tiers.length})`;
    const rows = await this.ask<Candidate & { tier: number }>({
      sql: `SELECT infohash, added, revision, ${tiers.length > 0 ? tier : 0} AS tier FROM _search WHERE ${condition}`,
    });
    if (rows.length === 0) return [];
    const hashes = rows.map(({ infohash }) => infohash);
    const scores = await this.ask<{ key: string; score: number }>({
      sql: latestTorrents(`infohash AS key, ${score} AS score`),
      params: { hashes },
    });
    return byScore(rows, scores, (row) => row.infohash)
      .sort((a, b) => a.tier - b.tier)
      .slice(0, wanted);
  }

  /**
   * Comparing the text of all matches costs most. So the leaders are taken from what the index lets through, and only
   * their text is compared. If too few of them match, more are taken, and at last they are taken from the true matches.
   */
  private async rankMany(score: string, wanted: number, tier: Tier | undefined): Promise<Candidate[]> {
    const parts = conditionsOf(this.search);
    const narrowing = [...parts.narrowing, ...(tier?.narrowing ?? [])].join(' AND ');
    const condition = [narrowing || '1', ...parts.onText, tier?.condition ?? 1].join(' AND ');
    const tries = [
      [narrowing, 3 * wanted],
      [narrowing, 40 * wanted],
      [condition, 2 * wanted],
    ] as const;
    let found: Candidate[] = [];
    for (const [among, limit] of tries) {
      const leaders = await this.ask<{ key: string; time: string; score: number }>({
        sql: `SELECT toString(short_hash) AS key, toString(added) AS time, score FROM (
                SELECT short_hash, added, ${score} AS score FROM ${this.search.sort === 'seen' ? '_torrents' : '_ranks'} FINAL
                WHERE score > 0 ${among ? `AND identity(short_hash) IN (SELECT short_hash FROM _search WHERE ${among})` : ''}
                ORDER BY score DESC, added DESC LIMIT ${limit} WITH TIES)`,
      });
      const rows = await inQuerySizes(leaders, (some) =>
        this.ask<Candidate & { key: string }>({
          sql: `SELECT infohash, added, revision, toString(short_hash) AS key FROM _search
                WHERE added IN (${some.map(({ time }) => `'${time}'`).join()})
                  AND short_hash IN (${some.map(({ key }) => key).join()}) AND ${condition}`,
        }),
      );
      found = byScore(rows, leaders, (row) => row.key);
      if (found.length >= wanted) return found.slice(0, wanted);
      if (leaders.length < limit) break;
    }
    // The others have no score, and go by age.
    return [...found, ...(await this.newest(condition, wanted))];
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

/** The highest first, and then the newest. Times are ISO text, which sorts as they do. */
function byScore<Row extends Candidate>(
  rows: Row[],
  scores: { key: string; score: number }[],
  keyOf: (row: Row) => string,
): Row[] {
  const known = new Map(scores.map(({ key, score }) => [key, score]));
  const scoreOf = (row: Row): number => known.get(keyOf(row)) ?? 0;
  return rows.sort((a, b) => scoreOf(b) - scoreOf(a) || (a.added + a.infohash < b.added + b.infohash ? 1 : -1));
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
