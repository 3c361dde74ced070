// A report need not know of spans and origins: each view that it reads is shadowed by a narrower one of the same name.

import { UsageError } from '../../base/errors.js';
import { unknownName } from '../../base/names.js';
import type { Connection } from '../connection/connection.js';
import { publicViews, type PublicView } from '../schema/public-views.js';
import { parseTyped, typedFilters } from '../search/filters.js';
import { originNames } from '../sightings/origins.js';
import { nameOf, narrowedViews, textOf, timeOf, type Span } from './narrowed-views.js';
import { fillIn, namesReadBy, withoutDatabases } from './sql-text.js';

export interface Scope extends Span {
  /** None for all rows. Two are set side by side. */
  origins: string[];
  /** Tables of one's own are narrowed by their columns `time` and `origin`. */
  ownViews: PublicView[];
}

export interface TypedScope {
  since?: string | undefined;
  until?: string | undefined;
  origin?: string[] | undefined;
}

export const WHOLE_STORE: Scope = { origins: [], ownViews: [] };

/** Reads a span and origins as people type them. `label` names a field as its user knows it. */
export async function readScope(
  connection: Connection,
  typed: TypedScope,
  label?: (field: string) => string,
): Promise<Scope> {
  const { since, until } = parseTyped(typedFilters, { since: typed.since, until: typed.until }, label);
  const origins = [...new Set(typed.origin?.filter(Boolean))];
  if (origins.length > 2) throw new UsageError('a report takes one origin, or two to set side by side');
  const known = origins.length > 0 ? await originNames(connection) : [];
  const unknown = origins.find((name) => !known.includes(name));
  if (unknown !== undefined) throw new UsageError(unknownName('origin', unknown, known));
  return { since, until, origins, ownViews: (await publicViews(connection)).filter(({ isOwn }) => isOwn) };
}

/** Whether a span, and whether an origin, changes what the query reads. */
export function narrowingsOf(query: string, { ownViews }: Scope): Record<'span' | 'origin', boolean> {
  const reads = (views: Map<string, string>): boolean => namesReadBy(query).some((name) => views.has(name));
  return {
    span: reads(narrowedViews({ since: 0 }, undefined, ownViews)) || withBounds(query, {}) !== query,
    origin: reads(narrowedViews({}, '', ownViews)),
  };
}

/** What the scope asks for and the query's rows don't have. To give all of them instead would mislead. */
export function lackedBy(query: string, scope: Scope): 'time' | 'origin' | undefined {
  const { span, origin } = narrowingsOf(query, scope);
  if (!origin && scope.origins.length > 0) return 'origin';
  return !span && (scope.since ?? scope.until) !== undefined ? 'time' : undefined;
}

/** The query over only the rows in the scope. With two origins it gives the rows of each, and a column `origin`. */
export function inScope(query: string, scope: Scope): string {
  const of = (origin: string | undefined): string =>
    shadowed(withBounds(query, scope), narrowedViews(scope, origin, scope.ownViews));
  if (scope.origins.length < 2) return of(scope.origins[0]);
  const sides = scope.origins.map(
    (origin, side) => `SELECT *, ${textOf(origin)} AS origin, (${side}, rowNumberInAllBlocks()) AS _place
FROM (SELECT * EXCEPT origin FROM (\n${of(origin)}\n))`,
  );
  return `SELECT * EXCEPT _place FROM (\n${sides.join('\nUNION ALL\n')}\n) ORDER BY _place`;
}

const withBounds = (query: string, { since, until }: Span): string =>
  fillIn(query, { since: timeOf(since), until: timeOf(until) });

function shadowed(query: string, views: Map<string, string>): string {
  const needed = new Set(namesReadBy(query));
  const shadows: string[] = [];
  for (const [name, sql] of [...views].reverse()) {
    if (!needed.has(name)) continue;
    shadows.unshift(`  ${nameOf(name)} AS (${sql.replace(/\n +/g, '\n    ')})`);
    for (const other of namesReadBy(sql)) needed.add(other);
  }
  // With its database, a name would reach past the shadow.
  return shadows.length === 0 ? query : `WITH\n${shadows.join(',\n')}\nSELECT * FROM (\n${withoutDatabases(query)}\n)`;
}
