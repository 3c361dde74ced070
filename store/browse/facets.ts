import { selectNumber, type Connection } from '../connection/connection.js';
import type { Filters } from '../search/filters.js';
import { askSearch } from '../search/order.js';
import { MOST_COUNTED, newestMatches } from './newest-matches.js';

export const FACETS = ['content', 'resolution', 'year'] as const;
export type FacetName = (typeof FACETS)[number];

export interface Facet {
  name: FacetName;
  /** By value. Torrents without a value are left out. */
  counts: Map<string, number>;
  /** Set if only this many of the newest matches were counted, which makes each count a lower bound. */
  cutAt: number | undefined;
}

/** In a larger store the matches lie so far apart that each costs a block of its own, so fewer are counted. */
const LARGE_STORE = { torrents: 500_000, mostCounted: 1000 };

type Group = Record<FacetName, string | number | null> & { torrents: number; is_cut: boolean };

/** How many torrents a search would find with each value. A facet ignores its own filter, so it shows the other choices. */
export async function countFacets(
  connection: Connection,
  filters: Filters,
  names: readonly FacetName[] = FACETS,
): Promise<Facet[]> {
  const stored = await selectNumber(connection, { sql: 'SELECT count() FROM _search' });
  const most = stored > LARGE_STORE.torrents ? LARGE_STORE.mostCounted : MOST_COUNTED;
  // Facets whose filter is not set share one query.
  const asked = new Map<string, Promise<Group[]>>();
  const count = async (name: FacetName): Promise<Facet> => {
    const matches = newestMatches({ ...filters, [name]: undefined }, FACETS.join(), most);
    const sql = `SELECT *, count() AS torrents FROM (${matches}) GROUP BY ALL`;
    const answer = asked.get(sql) ?? askSearch<Group>(connection, { sql });
    asked.set(sql, answer);
    const groups = await answer;
    const counts = new Map<string, number>();
    for (const { [name]: value, torrents } of groups)
      if (value) counts.set(String(value), (counts.get(String(value)) ?? 0) + torrents);
    return { name, counts, cutAt: groups.some(({ is_cut }) => is_cut) ? most : undefined };
  };
  return Promise.all(names.map(count));
}
