// Finds the rows of `_search` that match, in the order wanted.

import { activityByHash, type Activity } from '../torrents/rows.js';
import { QueryError, selectRows, type Connection } from '../connection/connection.js';
import { tiersOf, type Tier } from './best.js';
import { conditionOf } from './conditions.js';
import { FieldError, type Filters } from './filters.js';
import { readQuery } from './query.js';
import { activitySelect, type ActivityTable } from '../torrents/view.js';

export const SEARCH_ORDERS = ['best', 'newest', 'announces', 'size', 'seeders', 'seen'] as const;
export type SearchOrder = (typeof SEARCH_ORDERS)[number];

export interface OrderedSearch extends Filters {
  sort: SearchOrder;
  /** Whether `_popular` and `_scores` may be used, whose counts are some minutes old. */
  usesPopular?: boolean | undefined;
  signal?: AbortSignal | undefined;
}

/** A row of `_search`. It counts only if the torrent's row in `_torrents` has the same `added` and `revision`. */
export interface Candidate {
  infohash: string;
  added: string;
  /** Null stands for any: a torrent in `_popular` may have been written again since. */
  revision: number | null;
}

/** `key` is its `short_hash`, as text. */
type Ranked = Candidate & { key: string; tier: number };
type Scorer = (row: Ranked) => number;

interface Measure {
  /** Its column in `_popular` and `_scores`. */
  column?: string;
  tables: ActivityTable[];
  /** The score as SQL over those tables' activity, and the same in code. */
  sql: string;
  of(activity: Activity | undefined, candidate: Candidate): number;
}

const MEASURES: Record<Exclude<SearchOrder, 'newest' | 'size'>, Measure> = {
  best: {
    column: 'by_popularity',
    tables: ['_announces', '_swarms'],
    sql: 'announces + ifNull(seeders, 0)',
    of: (activity) => (activity?.announces ?? 0) + (activity?.seeders ?? 0),
  },
  announces: {
    column: 'by_announces',
    tables: ['_announces'],
    sql: 'announces',
    of: (activity) => activity?.announces ?? 0,
  },
  // A count of none still comes before no count.
  seeders: {
    column: 'by_seeders',
    tables: ['_swarms'],
    sql: 'ifNull(seeders + 1, 0)',
    of: (activity) => (activity?.seeders ?? -1) + 1,
  },
  seen: {
    tables: ['_seen'],
    sql: 'toUnixTimestamp64Milli(ifNull(latest, added))',
    of: (activity, { added }) => Date.parse(activity?.latest ?? added),
  },
};

/** Up to this many matches are ranked by looking each one up. */
export const FEW_MATCHES = 1000;
/** For more than this many, `_scores` is faster than the tables on disk. */
const LOOKED_UP_QUICKLY = 100;
const NEWEST = 'added DESC, infohash DESC';
const [UNKNOWN_TABLE, CANNOT_COMPILE_REGEXP] = [60, 427];

export class Matches {
  private readonly tiers: Tier[];
  private counted: Promise<number> | undefined;

  /** Matches are counted no further than `mostCounted`, which must be above `FEW_MATCHES` for them to be ordered. */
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
    const measure = MEASURES[sort];
    const [count, leaders] = await Promise.all([this.count(), this.popular(measure, this.tiers[0], wanted)]);
    if (count === 0) return [];
    if (leaders?.rows.length === wanted) return leaders.rows;
    if (count <= FEW_MATCHES) return this.rankEach(condition, measure, wanted, this.tiers);

    // The last step has no condition of its own. What it repeats of the steps before is less than is wanted.
    const found: Candidate[] = [];
    for (const tier of [...this.tiers, undefined]) {
      const popular = tier === this.tiers[0] ? leaders : await this.popular(measure, tier, wanted);
      found.push(...(await this.rankTier(measure, tier, wanted, popular)));
      if (new Set(found.map(({ infohash }) => infohash)).size >= wanted) break;
    }
    return found;
  }

  private async rankTier(
    measure: Measure,
    tier: Tier | undefined,
    wanted: number,
    popular?: Leaders,
  ): Promise<Candidate[]> {
    if (popular?.rows.length === wanted) return popular.rows;
    const condition = `${conditionOf(this.search, '_search', tier?.tokens)} AND ${tier?.condition ?? 1}`;
    // With a floor of 0 no other torrent has a score, so the rest go by age.
    if (popular?.floor === 0) return [...popular.rows, ...(await this.newest(condition, wanted))];
    const count = await (tier ? this.countWhere(condition) : this.count());
    if (count === 0) return [];
    return count <= FEW_MATCHES
      ? this.rankEach(condition, measure, wanted, [])
      : this.rankByJoin(condition, measure, wanted);
  }

  private newest(condition: string, limit: number, before = ''): Promise<Candidate[]> {
    return this.ask(
      `SELECT infohash, added, revision FROM _search WHERE ${condition} ORDER BY ${before} ${NEWEST} LIMIT ${limit}`,
    );
  }

  /** The matches in `_popular` that are above its floor, and so ahead of every torrent that it lacks. */
  private async popular({ column }: Measure, tier: Tier | undefined, wanted: number): Promise<Leaders | undefined> {
    if (!this.search.usesPopular || this.search.files || !column) return undefined;
    const [floor, ...rows] = await this.ask<Candidate & { score: number }>(
      `SELECT infohash, added, NULL AS revision, ${column} AS score FROM _popular
       WHERE short_hash = 0 OR (${conditionOf(this.search, '_popular')} AND ${tier?.condition ?? 1})
       ORDER BY short_hash = 0 DESC, score DESC, ${NEWEST} LIMIT ${wanted + 1}`,
    ).catch(noneIfDropped);
    // A restart of ClickHouse empties the table, and a purge drops it.
    return floor && { floor: floor.score, rows: rows.filter(({ score }) => score > floor.score) };
  }

  private async rankEach(condition: string, measure: Measure, wanted: number, tiers: Tier[]): Promise<Candidate[]> {
    const tier = `multiIf(${tiers.map((step, index) => `${step.condition}, ${index}, `).join('')}${tiers.length})`;
    const rows = await this.ask<Ranked>(
      `SELECT infohash, added, revision, toString(short_hash) AS key, ${tiers.length > 0 ? tier : 0} AS tier
       FROM _search WHERE ${condition}`,
    );
    const scoreOf = (await this.keptScores(rows, measure)) ?? (await this.currentScores(rows, measure));
    const age = (row: Candidate): string => row.added + row.infohash;
    return rows
      .map((row) => ({ ...row, score: scoreOf(row) }))
      .sort((a, b) => a.tier - b.tier || b.score - a.score || (age(a) < age(b) ? 1 : -1))
      .slice(0, wanted);
  }

  private async keptScores(rows: Ranked[], { column }: Measure): Promise<Scorer | undefined> {
    if (!this.search.usesPopular || !column || rows.length <= LOOKED_UP_QUICKLY) return undefined;
    const found = await this.ask<{ key: string; score: number }>(
      `SELECT toString(short_hash) AS key, ${column} AS score FROM _scores
       WHERE short_hash IN (0, ${rows.map(({ key }) => key).join()})`,
    ).catch(noneIfDropped);
    const scores = new Map(found.map(({ key, score }) => [key, score]));
    return scores.has('0') ? ({ key }) => scores.get(key) ?? 0 : undefined;
  }

  private async currentScores(rows: Ranked[], measure: Measure): Promise<Scorer> {
    const hashes = rows.map(({ infohash }) => infohash);
    const activity = await activityByHash(this.connection, hashes, measure.tables, this.search.signal);
    return (row) => measure.of(activity.get(row.infohash), row);
  }

  private rankByJoin(condition: string, { column, tables, sql }: Measure, wanted: number): Promise<Candidate[]> {
    const activity = activitySelect(tables, `SELECT infohash FROM _search WHERE ${condition}`);
    // Only the leaders are joined, so the join stays small. Matches without a score follow them, newest first.
    const leaders = column ? `SELECT * FROM (${activity}) ORDER BY ${sql} DESC LIMIT ${wanted} WITH TIES` : activity;
    return this.ask(`
      SELECT infohash, added, revision FROM (SELECT infohash, added, revision FROM _search WHERE ${condition}) AS matches
      LEFT JOIN (${leaders}) AS activity ON activity.torrent = matches.infohash
      ORDER BY ${sql} DESC, ${NEWEST} LIMIT ${wanted}`);
  }

  private async countWhere(condition: string): Promise<number> {
    const [row] = await this.ask<{ matches: number }>(
      `SELECT count() AS matches FROM (SELECT DISTINCT short_hash FROM _search WHERE ${condition} LIMIT ${this.mostCounted})`,
    );
    return row?.matches ?? 0;
  }

  private ask<Row>(sql: string): Promise<Row[]> {
    return askSearch(this.connection, sql, this.search.signal);
  }
}

function noneIfDropped(error: unknown): never[] {
  if (error instanceof QueryError && error.code === UNKNOWN_TABLE) return [];
  throw error;
}

interface Leaders {
  floor: number;
  rows: Candidate[];
}

/** Runs a statement that has a person's filters in it. */
export async function askSearch<Row>(connection: Connection, sql: string, signal?: AbortSignal): Promise<Row[]> {
  try {
    return await selectRows<Row>(connection, { sql, interactive: true, signal });
  } catch (error) {
    if (!(error instanceof QueryError && error.code === CANNOT_COMPILE_REGEXP)) throw error;
    const cause = /error: (.*?)\. Look at/s.exec(error.message)?.[1]?.replace('(?im-s)', '');
    throw new FieldError('regex', `not valid RE2${cause ? `: ${cause}` : ''}`, 'the regular expression');
  }
}
