import type { Connection } from '../connection/connection.js';
import { originDays } from '../schema/sighting-tables.js';
import { TABLES } from '../schema/tables.js';
import { refreshAll } from '../torrents/totals.js';
import { originName } from './origins.js';
import { dropRawRows, rawDays } from './retention.js';

const IS_NAMED = `${originName('origin')} = {name:String}`;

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
