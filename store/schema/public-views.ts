import { selectFromAnyServer, selectFromEachShard } from '../connection/cluster/servers.js';
import { QueryError, quoteName, selectRows, type Connection } from '../connection/connection.js';
import { MEANINGS } from './meanings.js';
import { isWeirsView } from './migrate.js';

/** A view of Weir's, or a table or view that a pipeline, a plug-in or the store's owner made. */
export interface PublicView {
  name: string;
  isOwn: boolean;
  columns: { name: string; type: string }[];
}

/** Weir's come first. */
export async function publicViews(connection: Connection): Promise<PublicView[]> {
  const views = await selectFromAnyServer<Omit<PublicView, 'isOwn'> & { sql: string }>(connection, {
    sql: `SELECT name, sql, columns FROM (
            SELECT table AS name, CAST(arraySort((_, place) -> place, groupArray((c.name, type)), groupArray(position))
              AS Array(Tuple(name String, type String))) AS columns
            FROM system.columns AS c WHERE database = currentDatabase() AND NOT match(table, '^[_.]') GROUP BY table
          ) AS described
          JOIN (SELECT name, as_select AS sql FROM system.tables WHERE database = currentDatabase()) AS made USING name
          ORDER BY nullIf(indexOf({known:Array(String)}, name), 0) NULLS LAST, name`,
    params: { known: Object.keys(MEANINGS) },
    interactive: true,
  });
  return views.map(({ sql, ...view }) => ({
    ...view,
    isOwn: !Object.hasOwn(MEANINGS, view.name) || !isWeirsView(sql),
  }));
}

/** Those of Weir's views that have no rows. It reads none to find out. */
export async function emptyViews(connection: Connection): Promise<string[]> {
  const sql = 'SELECT name FROM system.tables WHERE database = currentDatabase() AND total_rows > 0';
  const filled = await selectFromEachShard<{ name: string }>(connection, { sql, interactive: true });
  return Object.entries(MEANINGS).flatMap(([view, { table }]) =>
    filled.some(({ name }) => name === table) ? [] : view,
  );
}

/** Undefined for a view that can't be read, as when its table is gone. */
export async function countRows(connection: Connection, view: string): Promise<number | undefined> {
  try {
    const sql = `SELECT count() AS rows FROM ${quoteName(view)}`;
    return (await selectRows<{ rows: number }>(connection, { sql, interactive: true }))[0]?.rows;
  } catch (error) {
    if (error instanceof QueryError) return undefined;
    throw error;
  }
}
