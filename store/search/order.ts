// Finds the rows of `_search` that match, in the order wanted.

import { inQuerySizes, QueryError, selectRows, type Connection, type Statement } from '../connection/connection.js';
import { isTorrentIn } from '../schema/hashes.js';
import { conditionOf, conditionsOf } from './conditions.js';
import { FieldError, type Filters } from './filters.js';
import { allOf } from './index-conditions.js';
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

/** `key` is the short hash, as text. */
type Keyed = Candidate & { key: string };
const KEYED = 'infohash, added, revision, toString(short_hash) AS key';

/** Where a torrent is in `_search`: its short hash and its `added`. */
interface Place {
  key: string;
  time: string;
}

interface Leader extends Place {
  score: number;
}
const LEADER = 'toString(short_hash) AS key, toString(arrival) AS time, score';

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
  private placed: Promise<Place[]> | undefined;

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
    const places = await this.places();
    return places.length === this.mostCounted ? places.length : new Set(places.map(({ key }) => key)).size;
  }

  /** At least the first `wanted`, or all if there are fewer. A torrent may come twice. */
  async first(wanted: number): Promise<Candidate[]> {
    const { sort } = this.search;
    const condition = conditionOf(this.search);
    if (sort === 'newest' || sort === 'size' || sort === 'episode')
      return this.newest(condition, wanted, SORT_KEYS[sort]);
    const places = await this.places();
    if (places.length <= FEW_MATCHES) return places.length === 0 ? [] : this.rankEach(places, wanted);

    // The last step has no condition of its own. What it repeats of the steps before is less than is wanted.
    const found: Candidate[] = [];
    for (const tier of [...(await this.possibleTiers()), { condition: '1', narrowing: [] }]) {
      found.push(...(await this.rankMany(wanted, tier)));
      if (new Set(found.map(({ infohash }) => infohash)).size >= wanted) break;
    }
    return found;
  }

  private newest(condition: string, limit: number, before = ''): Promise<Candidate[]> {
    return this.ask({
      sql: `SELECT infohash, added, revision FROM _search WHERE ${condition} ORDER BY ${before} ${NEWEST} LIMIT ${limit}`,
    });
  }

  private async rankEach(matches: Place[], wanted: number): Promise<Candidate[]> {
    const { tiers } = this;
    const tier = `multiIf(${tiers.map((step, index) => `${step.condition}, ${index}, `).join('')}${tiers.length})`;
    const reading = this.rowsAt<{ tier: number }>(matches, `${KEYED}, ${tiers.length > 0 ? tier : 0} AS tier`, []);
    const scoresOf = (condition: string, hashes: string[] = []): Promise<Leader[]> =>
      this.ask({ sql: `SELECT ${LEADER} FROM (${this.scoresOf(condition)})`, params: { hashes } });
    const [rows, scores] = await Promise.all([
      reading,
      // The key of `_torrents` takes the whole hash.
      this.search.sort === 'seen'
        ? reading.then((read) =>
            scoresOf(
              isTorrentIn(),
              read.map(({ infohash }) => infohash),
            ),
          )
        : scoresOf(`short_hash IN (${matches.map(({ key }) => key).join()})`),
    ]);
    return byScore(rows, scores)
      .sort((a, b) => a.tier - b.tier)
      .slice(0, wanted);
  }

  /** Without the tiers that the index knows to be empty, which it tells for all of them in the time of ranking one. */
  private async possibleTiers(): Promise<Tier[]> {
    const { indexed } = conditionsOf(this.search);
    const probes = this.tiers.flatMap(({ narrowing }, tier) =>
      narrowing.length > 0
        ? `(SELECT ${tier} AS tier FROM _search WHERE ${allOf([...narrowing, ...indexed])} LIMIT 1)`
        : [],
    );
    const rows = probes.length > 0 ? await this.ask<{ tier: number }>({ sql: probes.join(' UNION ALL ') }) : [];
    return this.tiers.filter(
      ({ narrowing }, index) => narrowing.length === 0 || rows.some(({ tier }) => tier === index),
    );
  }

  /**
   * Comparing the text of all matches costs most. So the leaders are taken from what the index lets through, and only
   * their text is compared. If too few of them match, more are taken, and at last they are taken from the true matches.
   */
  private async rankMany(wanted: number, tier: Tier): Promise<Candidate[]> {
    const { indexed, onColumns, onText } = conditionsOf(this.search);
    const narrowing = [...tier.narrowing, ...indexed, ...onColumns];
    const condition = allOf([...narrowing, ...onText, tier.condition]);
    const tries = [
      [allOf(narrowing), 2 * wanted],
      [allOf(narrowing), 20 * wanted],
      [condition, 2 * wanted],
    ] as const;
    let found: Candidate[] = [];
    for (const [among, limit] of tries) {
      const isAmong = among === '1' ? '1' : `identity(short_hash) IN (SELECT short_hash FROM _search WHERE ${among})`;
      const leaders = await this.ask<Leader>({
        sql: `SELECT ${LEADER} FROM (SELECT * FROM (${this.scoresOf(isAmong)})
                WHERE score > 0 ORDER BY score DESC, arrival DESC LIMIT ${limit} WITH TIES)`,
        colocated: true,
      });
      const rows = await this.rowsAt(leaders, KEYED, [tier.condition]);
      found = byScore(rows, leaders);
      if (found.length >= wanted) return found.slice(0, wanted);
      if (leaders.length < limit) break;
    }
    // The others have no score, and go by age.
    return [...found, ...(await this.newest(condition, wanted))];
  }

  /** A query for the score of each torrent that meets the condition. */
  private scoresOf(condition: string): string {
    const sort = this.search.sort as keyof typeof SCORES;
    const columns = (latest: (value: string) => string): string =>
      `short_hash, ${latest('added')} AS arrival, ${latest(SCORES[sort])} AS score`;
    // FINAL costs the same however few rows are wanted, but unlike grouping it needs no memory for each of millions.
    return sort === 'seen'
      ? `SELECT ${columns((value) => value)} FROM _torrents FINAL WHERE ${condition}`
      : `SELECT ${columns((value) => `argMax(${value}, version)`)} FROM _ranks WHERE ${condition} GROUP BY short_hash`;
  }

  /** The matches at these places. By its key a row is found in less time than the indexes would take. */
  private rowsAt<More>(places: Place[], columns: string, more: string[]): Promise<(Keyed & More)[]> {
    const { onColumns, onText } = conditionsOf(this.search);
    return inQuerySizes(places, (some) =>
      this.ask({
        sql: `SELECT ${columns} FROM _search WHERE added IN (${some.map(({ time }) => `'${time}'`).join()})
                AND short_hash IN (${some.map(({ key }) => key).join()}) AND ${allOf([...onColumns, ...onText, ...more])}`,
      }),
    );
  }

  /** Where the matches are, or as many as are counted. */
  private places(): Promise<Place[]> {
    return (this.placed ??= this.ask({
      sql: `SELECT toString(short_hash) AS key, toString(added) AS time FROM (
              SELECT DISTINCT short_hash, added FROM _search WHERE ${conditionOf(this.search)} LIMIT ${this.mostCounted})
            SETTINGS optimize_distinct_in_order = 0`,
    }));
  }

  private ask<Row>(statement: Statement): Promise<Row[]> {
    return askSearch(this.connection, statement, this.search.signal);
  }
}

/** The highest first, and then the newest. Times are ISO text, which sorts as they do. */
function byScore<Row extends Keyed>(rows: Row[], scores: Leader[]): Row[] {
  const known = new Map(scores.map(({ key, score }) => [key, score]));
  const scoreOf = (row: Row): number => known.get(row.key) ?? 0;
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
