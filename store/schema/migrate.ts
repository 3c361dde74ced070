import { WeirError } from '../../base/errors.js';
import { stderrLog, type Log } from '../../base/log.js';
import { insertRows, QueryError, selectRows, UNKNOWN_TABLE, type Connection } from '../connection/connection.js';
import { runStep, stepsDone } from './migration-progress.js';
import { migrations } from './migrations.js';
import { unfinishedRestore } from '../connection/presence.js';
import { upgradeIfSmall } from '../torrents/upgrade.js';

/** A released migration never changes. Each statement must be safe to repeat, and to run in two processes at once. */
export interface Migration {
  version: number;
  statements: readonly string[];
}

export const LATEST_VERSION = Math.max(...migrations.map(({ version }) => version));

export function refuseNewer(version: number, place: string): void {
  if (version <= LATEST_VERSION) return;
  throw new WeirError(
    `the store in ${place} is from a newer Weir (its format is ${version}, this Weir reads up to ${LATEST_VERSION}). ` +
      'It was left as it is; upgrade Weir to open it.',
  );
}

/** Applies the migrations that the store lacks. `place` names it in messages. */
export async function migrate(connection: Connection, place: string, log: Log = stderrLog): Promise<void> {
  const applied = await appliedVersions(connection, place);
  refuseNewer(Math.max(0, ...applied), place);
  for (const { version, statements } of migrations) {
    if (applied.includes(version)) continue;
    const done = await stepsDone(connection, version);
    for (const [index, sql] of statements.entries()) {
      if (index >= done) await runStep(connection, { sql, version, number: index + 1, count: statements.length }, log);
    }
    // Before the last version is noted, so that the next command finishes an upgrade that was cut short.
    if (version === LATEST_VERSION && applied.length > 0) await upgradeIfSmall(connection);
    await insertRows(connection, '_migrations', ['version'], [[version]]);
  }
}

async function appliedVersions(connection: Connection, place: string): Promise<number[]> {
  try {
    const rows = await selectRows<{ version: number }>(connection, { sql: 'SELECT version FROM _migrations' });
    return rows.map(({ version }) => version);
  } catch (error) {
    if (!(error instanceof QueryError && error.code === UNKNOWN_TABLE)) throw error;
    // A new store gets this table first, and a restore gives it back after the torrents.
    const tables = await selectRows<{ name: string }>(connection, { sql: 'SHOW TABLES' });
    const has = (table: string): boolean => tables.some(({ name }) => name === table);
    if (has('_torrents') && !has('_migrations')) throw unfinishedRestore(place);
    await connection.execute({
      sql: `CREATE TABLE IF NOT EXISTS _migrations (version UInt32, applied DateTime('UTC') DEFAULT now())
            ENGINE = ReplacingMergeTree ORDER BY version`,
    });
    return [];
  }
}
