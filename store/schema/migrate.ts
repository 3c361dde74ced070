import { WeirError } from '../../base/errors.js';
import { stderrLog, type Log } from '../../base/log.js';
import {
  insertRows,
  QueryError,
  selectNumber,
  selectRows,
  UNKNOWN_TABLE,
  type Connection,
} from '../connection/connection.js';
import { unfinishedRestore } from '../connection/presence.js';
import { writerId } from '../sightings/origins.js';
import { migrations } from './migrations.js';
import { createStatement } from './table.js';
import { migrationsTable, TABLES } from './tables.js';
import { asOnlyUpgrader } from './upgrade-lock.js';
import { VIEW_STATEMENTS } from './views.js';

/** A released migration never changes what it does. All of it must be safe to repeat after a cut at any point. */
export interface Migration {
  version: number;
  statements: readonly string[];
  /** What follows the statements, where rows have to be rewritten. */
  rewrite?: (connection: Connection, log: Log) => Promise<void>;
}

export const LATEST_VERSION = Math.max(...migrations.map(({ version }) => version));

export function refuseNewer(version: number, place: string): void {
  if (version <= LATEST_VERSION) return;
  throw new WeirError(
    `the store in ${place} is from a newer Weir (its format is ${version}, this Weir reads up to ${LATEST_VERSION}). ` +
      'It was left as it is; upgrade Weir to open it.',
  );
}

/** Creates the store, or upgrades it to its end. The version is noted last, so nothing reads a half-done upgrade. */
export async function migrate(
  connection: Connection,
  place: string,
  log: Log = stderrLog,
  { isShard = false } = {},
): Promise<void> {
  // It runs this on each of its servers.
  if (connection.cluster) return;
  const found = await versionOf(connection, place);
  if (found === LATEST_VERSION) return;
  const finish = async (): Promise<void> => {
    await createMissing(connection, log, [...TABLES.map(({ name }) => name), ...VIEW_STATEMENTS.keys()]);
    // This names the store, before several sinks could each do so.
    if (!isShard) await writerId(connection, '');
    await insertRows(connection, '_migrations', ['version'], [[LATEST_VERSION]]);
  };
  if (found === 0 && !(await hasFirstTables(connection))) return finish();
  await asOnlyUpgrader(connection, log, async () => {
    const reached = await versionOf(connection, place);
    for (const { version, statements, rewrite } of migrations.filter(({ version }) => version > reached)) {
      for (const sql of statements) await connection.execute({ sql });
      await rewrite?.(connection, log);
      await (version === LATEST_VERSION ? finish() : insertRows(connection, '_migrations', ['version'], [[version]]));
    }
  });
}

/** A later release may want a name that a user has taken. Each of Weir's views reads one of its private tables. */
export const isWeirsView = (query: string): boolean => /[ .]_(?!own_)/.test(query);

/** Makes the named tables where they are missing, and the named views anew. */
export async function createMissing(connection: Connection, log: Log, names: readonly string[]): Promise<void> {
  const existing = await selectRows<{ name: string; sql: string }>(connection, {
    sql: 'SELECT name, as_select AS sql FROM system.tables WHERE database = currentDatabase()',
  });
  const statements = [...TABLES.map((table) => [table.name, createStatement(table)] as const), ...VIEW_STATEMENTS];
  for (const [name, sql] of statements.filter(([name]) => names.includes(name))) {
    const isUsers = !name.startsWith('_') && existing.some((one) => one.name === name && !isWeirsView(one.sql));
    if (isUsers)
      log.warn(`the store has a table or view of your own named "${name}", so it lacks Weir's view of that name`);
    else await connection.execute({ sql });
  }
}

/** The first release could be killed between making its first tables and noting their version. */
async function hasFirstTables(connection: Connection): Promise<boolean> {
  const sql = `SELECT count() > 0 AND countIf(name = 'origin') = 0 FROM system.columns
               WHERE database = currentDatabase() AND table = '_sightings'`;
  return (await selectNumber(connection, { sql })) > 0;
}

async function versionOf(connection: Connection, place: string): Promise<number> {
  try {
    const version = await selectNumber(connection, { sql: 'SELECT max(version) FROM _migrations' });
    refuseNewer(version, place);
    return version;
  } catch (error) {
    if (!(error instanceof QueryError && error.code === UNKNOWN_TABLE)) throw error;
    // A new store gets this table first, and a restore gives it back after the torrents.
    const tables = await selectRows<{ name: string }>(connection, { sql: 'SHOW TABLES' });
    const has = (table: string): boolean => tables.some(({ name }) => name === table);
    if (has('_torrents') && !has('_migrations')) throw unfinishedRestore(place);
    await connection.execute({ sql: createStatement(migrationsTable) });
    return 0;
  }
}
