import type { Log } from '../../base/log.js';
import { selectRows, type Connection } from '../connection/connection.js';

/** A step that ends sooner is neither shown nor noted. */
const LONG_MS = 1000;
const REPORT_MS = 5000;

/** How many of a migration's statements an earlier, killed process had finished. */
export async function stepsDone(connection: Connection, version: number): Promise<number> {
  const [table] = await selectRows<{ result: number }>(connection, { sql: 'EXISTS TABLE _migration_steps' });
  if (!table?.result) return 0;
  const [row] = await selectRows<{ done: number }>(connection, {
    sql: 'SELECT max(done) AS done FROM _migration_steps WHERE version = {version:UInt32}',
    params: { version },
  });
  return row?.done ?? 0;
}

export interface Step {
  sql: string;
  version: number;
  /** From 1. */
  number: number;
  count: number;
}

/** Runs a migration's statement. A long one shows its progress, and is not run again if a later one is cut short. */
export async function runStep(connection: Connection, step: Step, log: Log): Promise<void> {
  const { sql, version, number, count } = step;
  const started = performance.now();
  let isRunning = true;
  const report = async (): Promise<void> => {
    const share = await shareDone(connection, sql).catch(() => '');
    if (isRunning) log.info(`upgrading the store to format ${version}: step ${number} of ${count}${share}`);
  };
  const timer = setInterval(() => void report(), REPORT_MS);
  try {
    await connection.execute({ sql });
  } finally {
    isRunning = false;
    clearInterval(timer);
  }
  if (performance.now() - started < LONG_MS || number === count) return;
  await connection.execute({
    sql: `CREATE TABLE IF NOT EXISTS _migration_steps (version UInt32, done UInt32)
          ENGINE = ReplacingMergeTree(done) ORDER BY version`,
  });
  await connection.execute({
    sql: 'INSERT INTO _migration_steps SELECT {version:UInt32}, {number:UInt32}',
    params: { version, number },
  });
}

/** An `INSERT … SELECT` counts the rows that it has read, and a mutation those of the parts that it rewrites. */
async function shareDone(connection: Connection, sql: string): Promise<string> {
  const [row] = await selectRows<{ done: number; total: number }>(connection, {
    sql: `SELECT sum(done) AS done, sum(total) AS total FROM (
            SELECT read_rows AS done, total_rows_approx AS total FROM system.processes
            WHERE current_database = currentDatabase() AND startsWith(query, {start:String})
            UNION ALL
            SELECT rows_read, 0 FROM system.merges WHERE database = currentDatabase() AND is_mutation
          )`,
    params: { start: sql.trim().slice(0, 100) },
    interactive: true,
  });
  if (!row?.done) return '';
  const total = row.total >= row.done ? ` of ${row.total.toLocaleString('en')}` : '';
  return `, ${row.done.toLocaleString('en')}${total} rows`;
}
