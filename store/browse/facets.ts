import type { Connection } from '../connection/connection.js';
import type { Filters } from '../search/filters.js';
import { askSearch } from '../search/order.js';
import { newestMatches } from './newest-matches.js';

export const FACETS = ['content', 'resolution', 'year'] as const;
export type FacetName = (typeof FACETS)[number];

export interface Facet {
  name: FacetName;
  /** By value. Torrents without a value are left out. */
  counts: Map<string, number>;
  /** Only the newest matches were counted, so each count is a lower bound. */
  isCut: boolean;
}

type Group = Record<FacetName, string | number | null> & { torrents: number; is_cut: boolean };

/** How many torrents a search would find with each value. A facet ignores its own filter, so it shows the other choices. */
export function countFacets(
  connection: Connection,
  filters: Filters,
  names: readonly FacetName[] = FACETS,
): Promise<Facet[]> {
  // Facets whose filter is not set share one query.
  const asked = new Map<string, Promise<Group[]>>();
  const count = async (name: FacetName): Promise<Facet> => {
    const matches = newestMatches({ ...filters, [name]: undefined }, FACETS.join());
    const sql = `SELECT *, count() AS torrents FROM (${matches}) GROUP BY ALL`;
    const answer = asked.get(sql) ?? askSearch<Group>(connection, { sql });
    asked.set(sql, answer);
    const groups = await answer;
    const counts = new Map<string, number>();
    for (const { [name]: value, torrents } of groups)
      if (value) counts.set(String(value), (counts.get(String(value)) ?? 0) + torrents);
    return { name, counts, isCut: groups.some(({ is_cut }) => is_cut) };
  };
  return Promise.all(names.map(count));
}
