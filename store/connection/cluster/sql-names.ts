// The little that a cluster has to read in a statement: where it goes, and which tables it names.

import { quoteName } from '../connection.js';

/** Text or a comment. A pattern that starts with it passes over them. */
const TEXT = String.raw`'(?:[^'\\]|\\.)*'|(?:--|# ).*|/\*[^]*?\*/`;
const NAME = String.raw`\w+|\`(?:[^\`\\]|\\.)+\`|"[^"]+"`;
/** Comments and brackets may come first. */
const LEAD = String.raw`^(?:\s|(?:--|#).*\n|/\*[^]*?\*/|\()*`;
const CHANGING_VERBS = `CREATE ALTER DROP RENAME EXCHANGE REPLACE TRUNCATE OPTIMIZE DELETE UPDATE ATTACH DETACH UNDROP
  SYSTEM KILL GRANT REVOKE BACKUP RESTORE CHECK`.split(/\s+/);

export const unquoted = (name: string): string => (/^\w/.test(name) ? name : name.slice(1, -1).replace(/\\(.)/g, '$1'));

/** A read or an insert goes through the `Distributed` tables, and any other change to each server. */
export function routeOf(sql: string): 'read' | 'insert' | 'each' {
  const verb = new RegExp(`${LEAD}(\\w*)`).exec(sql)?.[1]?.toUpperCase() ?? '';
  return verb === 'INSERT' ? 'insert' : CHANGING_VERBS.includes(verb) ? 'each' : 'read';
}

/** Changes the table that an INSERT fills. Its database, if it names one, is given too. */
export function withTarget(sql: string, change: (table: string, database?: string) => string | undefined): string {
  const target = new RegExp(
    `(${LEAD}INSERT\\s+INTO\\s+(?:TABLE\\s+)?)(?!(?:TABLE\\s+)?FUNCTION\\b)(?:(${NAME})\\.)?(${NAME})`,
    'i',
  );
  return sql.replace(target, (all, start: string, database: string | undefined, table: string) => {
    const changed = change(unquoted(table), database && unquoted(database));
    return changed ? start + changed : all;
  });
}

/** Moves each of `tables` that is named with the database `from` to the database `to`. */
export function movedTo(sql: string, from: string, to: string, tables: ReadonlySet<string>): string {
  const qualified = new RegExp(`${TEXT}|(${NAME})(?:\\.(${NAME}))?`, 'g');
  return sql.replace(qualified, (all, database?: string, table?: string) =>
    database && table && unquoted(database) === from && tables.has(unquoted(table)) ? `${quoteName(to)}.${table}` : all,
  );
}

/** Makes the subqueries of a DELETE or an UPDATE read `tables` from the database `to`. */
export function readingFrom(sql: string, to: string, tables: ReadonlySet<string>): string {
  const source = new RegExp(`${TEXT}|(?:DELETE\\s+FROM|ARRAY\\s+JOIN)\\b|\\b(FROM|JOIN)\\s+(${NAME})(?![\\w.(])`, 'gi');
  return sql.replace(source, (all, word?: string, table?: string) =>
    table && tables.has(unquoted(table)) ? `${word} ${quoteName(to)}.${table}` : all,
  );
}

/**
 * Has each IN-subquery run once and sent to the shards, where each shard would otherwise ask all others for it.
 * ClickHouse's own settings for this fail on a subquery with a UNION.
 */
export function withGlobalSubqueries(sql: string): string {
  const named = [...sql.matchAll(/\b(\w+)\s+AS\s*\(\s*(?:SELECT|WITH)\b/gi)].map(
    ([, name]) => `|\\s+${name}\\b(?![.(])`,
  );
  const subquery = `(?=\\s*\\([\\s(]*(?:SELECT|WITH)\\b${named.join('')})`;
  const operator = new RegExp(`${TEXT}|(GLOBAL\\s+)?((?:NOT\\s+)?IN\\b)${subquery}|${NAME}`, 'gi');
  return sql.replace(operator, (all, isGlobal?: string, words?: string) =>
    words && !isGlobal ? `GLOBAL ${words}` : all,
  );
}

export const hasSubquery = (sql: string): boolean =>
  new RegExp(`${LEAD}(?:(?:ALTER\\s[^]*?\\s)?(?:DELETE|UPDATE))\\s[^]*\\bSELECT\\b`, 'i').test(sql);

/** Whether it is `CREATE TABLE … AS SELECT`, which would put all of the rows on every shard. */
export const fillsNewTable = (sql: string): boolean =>
  new RegExp(
    `${LEAD}(?:CREATE\\s+(?:OR\\s+REPLACE\\s+)?|REPLACE\\s+)TABLE\\s[^]*?(?<!EMPTY\\s+)\\bAS[\\s(]+(?:SELECT|WITH)\\b`,
    'i',
  ).test(sql.replace(new RegExp(TEXT, 'g'), "''"));
