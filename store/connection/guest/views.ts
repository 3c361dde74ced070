import { QueryError, selectRows, type Connection } from '../connection.js';
import { GUEST_DATABASE } from './role.js';

/**
 * Gives guests a view of each table and view whose name doesn't start with `_`. A view normally reads with its
 * caller's rights, which would have to cover the private tables; these read with their own. They last as long as the
 * engine is open, and each has the digest of its original's definition as a comment, to show when it is out of date.
 */
export async function shareViews(connection: Connection, signal: AbortSignal): Promise<void> {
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
  await connection.execute({ sql: `CREATE DATABASE IF NOT EXISTS ${GUEST_DATABASE} ENGINE = Memory` });
  for (const { name, digest } of stale) {
    const table = `\`${name.replace(/[\\`]/g, '\\$&')}\``;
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
