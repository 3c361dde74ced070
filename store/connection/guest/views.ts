import { QueryError, quoteName, selectRows, type Connection } from '../connection.js';
import { CATALOGUE_DATABASE, GUEST_DATABASE } from './role.js';

const isShared = (column: string): string => `${column} = '${GUEST_DATABASE}'`;

/** What a guest gets for the `system` table of each name: the rows about its own views, without the machine's paths. */
export const CATALOGUES = {
  databases: `SELECT * REPLACE ('' AS data_path, '' AS metadata_path) FROM system.databases WHERE ${isShared('name')}`,
  tables: `SELECT * REPLACE (emptyArrayString() AS data_paths, '' AS metadata_path, '' AS comment)
           FROM system.tables WHERE ${isShared('database')}`,
  columns: `SELECT * FROM system.columns WHERE ${isShared('database')}`,
  // Views have no parts, but DBeaver asks.
  parts: `SELECT *, bytes FROM system.parts WHERE ${isShared('database')}`,
};

/**
 * Gives guests a view of each table and view whose name doesn't start with `_`. A view normally reads with its
 * caller's rights, which would have to cover the private tables; these read with their own. They last as long as the
 * engine is open, and each has the digest of its original's definition as a comment, to show when it is out of date.
 */
export async function shareViews(connection: Connection, signal: AbortSignal | undefined): Promise<void> {
  const stale = await selectRows<{ name: string; digest: string }>(connection, {
    sql: `SELECT name, anyIf(toString(cityHash64(create_table_query)), database = currentDatabase()) AS digest
          FROM system.tables
          WHERE database IN (currentDatabase(), {guests:String}) AND NOT match(name, '^[_.]')
          GROUP BY name HAVING digest != anyIf(comment, database = {guests:String})`,
    params: { guests: GUEST_DATABASE },
    interactive: true,
    signal,
  });
  if (stale.length === 0) return;
  for (const name of [GUEST_DATABASE, CATALOGUE_DATABASE])
    await connection.execute({ sql: `CREATE DATABASE IF NOT EXISTS ${name} ENGINE = Memory` });
  for (const [name, sql] of Object.entries(CATALOGUES))
    await connection.execute({
      sql: `CREATE VIEW IF NOT EXISTS ${CATALOGUE_DATABASE}.${name} SQL SECURITY NONE AS ${sql}`,
    });
  for (const { name, digest } of stale) {
    const table = quoteName(name);
    await connection.execute({ sql: `DROP VIEW IF EXISTS ${GUEST_DATABASE}.${table}` });
    if (digest === '') continue;
    const sql = `CREATE VIEW IF NOT EXISTS ${GUEST_DATABASE}.${table} SQL SECURITY NONE
                 AS (SELECT * FROM weir.${table}) COMMENT '${digest}'`;
    // A user's view whose table is gone must not take the others with it.
    await connection.execute({ sql }).catch((error: unknown) => {
      if (!(error instanceof QueryError)) throw error;
    });
  }
}
