import { WeirError } from '../base/errors.js';
import { insertRows, QueryError, selectRows, type Connection } from './connection.js';
import { migrations } from './migrations.js';

/** A released migration never changes. Each statement must be safe to repeat, and to run in two processes at once. */
export interface Migration {
  version: number;
  statements: readonly string[];
}

export const LATEST_VERSION = Math.max(...migrations.map(({ version }) => version));
const UNKNOWN_TABLE = 60;

export function refuseNewer(version: number, place: string): void {
  if (version <= LATEST_VERSION) return;
  throw new WeirError(
    `the store in ${place} is from a newer Weir (its format is ${version}, this Weir reads up to ${LATEST_VERSION}). ` +
      'It was left as it is; upgrade Weir to open it.',
  );
}

/** Applies the migrations that the store lacks. `place` names it in messages. */
export async function migrate(connection: Connection, place: string): Promise<void> {
  const applied = await appliedVersions(connection);
  refuseNewer(Math.max(0, ...applied), place);
  for (const { version, statements } of migrations) {
    if (applied.includes(version)) continue;
    for (const sql of statements) await connection.execute({ sql });
    await insertRows(connection, '_migrations', ['version'], [[version]]);
  }
}

async function appliedVersions(connection: Connection): Promise<number[]> {
  try {
    const rows = await selectRows<{ version: number }>(connection, { sql: 'SELECT version FROM _migrations' });
    return rows.map(({ version }) => version);
  } catch (error) {
    if (!(error instanceof QueryError && error.code === UNKNOWN_TABLE)) throw error;
    await connection.execute({
      sql: `CREATE TABLE IF NOT EXISTS _migrations (version UInt32, applied DateTime('UTC') DEFAULT now())
            ENGINE = ReplacingMergeTree ORDER BY version`,
    });
    return [];
  }
}
