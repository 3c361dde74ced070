import { setTimeout as sleep } from 'node:timers/promises';
import type { Log } from '../../base/log.js';
import { QueryError, selectNumber, UNKNOWN_TABLE, type Connection } from '../connection/connection.js';

const TABLE_EXISTS = 57;
const BEAT_MS = 2000;
const SILENT_SECONDS = 30;
const RETRY_MS = 500;

/**
 * Lets one process upgrade while the others wait, on whichever machines they run. The lock is a table in memory, to
 * which its holder keeps adding the time. It is free once that stops, or once ClickHouse has restarted and emptied it.
 */
export async function asOnlyUpgrader(connection: Connection, log: Log, upgrade: () => Promise<void>): Promise<void> {
  const run = (sql: string): Promise<void> => connection.execute({ sql });
  const take = (): Promise<boolean> =>
    run('CREATE TABLE _upgrading ENGINE = Memory AS SELECT now() AS beat').then(() => true, unless(TABLE_EXISTS));
  const isHeld = (): Promise<number | boolean> =>
    selectNumber(connection, { sql: `SELECT max(beat) > now() - ${SILENT_SECONDS} FROM _upgrading` }).catch(
      (error: unknown) => !unless(UNKNOWN_TABLE)(error),
    );
  for (let [silences, hasTold] = [0, false]; !(await take()); await sleep(RETRY_MS)) {
    silences = (await isHeld()) ? 0 : silences + 1;
    // Twice, since a new lock is empty for a moment.
    if (silences >= 2) await run('DROP TABLE IF EXISTS _upgrading');
    if (silences === 0 && !hasTold) log.info('another process is upgrading the store; waiting for it');
    hasTold ||= silences === 0;
  }
  const timer = setInterval(() => void run('INSERT INTO _upgrading SELECT now()').catch(() => undefined), BEAT_MS);
  try {
    await upgrade();
  } finally {
    clearInterval(timer);
    // If this fails, the lock ends by its silence.
    await run('DROP TABLE IF EXISTS _upgrading').catch(() => undefined);
  }
}

const unless =
  (code: number) =>
  (error: unknown): false => {
    if (error instanceof QueryError && error.code === code) return false;
    throw error;
  };
