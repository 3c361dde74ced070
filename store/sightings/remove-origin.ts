import { selectRows, type Connection } from '../connection/connection.js';
import { originDays } from '../schema/sighting-tables.js';
import { TABLES } from '../schema/tables.js';
import { refreshAll } from '../torrents/totals.js';
import { originName } from './origins.js';
import { dropRawRows, rawDays } from './retention.js';
import { settleOthers } from './settle.js';

const IS_NAMED = `${originName('origin')} = {name:String}`;

export async function originNames(connection: Connection): Promise<string[]> {
  // A killed replay may not have noted its origin.
  await settleOthers(connection, 'all');
  const sql = `SELECT DISTINCT ${originName('origin')} AS name FROM _origin_days ORDER BY name`;
  return (await selectRows<{ name: string }>(connection, { sql })).map(({ name }) => name);
}

/** Removes what the origins of this name brought, or only their raw rows. The torrents stay. */
export async function removeOrigin(connection: Connection, name: string, keepsCounts: boolean): Promise<void> {
  await dropRawRows(connection, await rawDays(connection, IS_NAMED, { name }));
  if (keepsCounts) return;
  const removeFrom = (table: string): Promise<void> =>
    connection.execute({
      sql: `ALTER TABLE ${table} DELETE WHERE ${IS_NAMED} SETTINGS mutations_sync = 1`,
      params: { name },
    });
  for (const table of TABLES) if ('origin' in table.columns && table !== originDays) await removeFrom(table.name);
  await refreshAll(connection);
  // Last, so that a removal that was cut short still finds the name.
  await removeFrom(originDays.name);
}
