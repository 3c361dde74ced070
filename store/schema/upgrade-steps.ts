import { WeirError } from '../../base/errors.js';
import type { Log } from '../../base/log.js';
import { insertRows, QueryError, selectNumber, selectRows, type Connection } from '../connection/connection.js';

/** A piece of a migration's work. It must be safe to repeat. */
export interface Step {
  /** For the log. With `part`, it names the step. */
  task: string;
  part: string;
  /** Its share of the time, in any unit. */
  weight: number;
  run: () => Promise<void>;
}

const REPORT_MS = 5000;
/** A step that ends sooner is repeated after a cut, which costs less than to note each. */
const NOTED_FROM_MS = 200;
const ALL = 'all';
const MEGABYTE = 1e6;

/** Says how much disk an upgrade needs, and refuses to begin without it. */
export async function requireDisk(
  connection: Connection,
  log: Log,
  bytes: number,
  task = 'upgrading the store',
): Promise<void> {
  const shown = (amount: number): string => `${Math.ceil(Math.max(1, amount) / MEGABYTE).toLocaleString('en')} MB`;
  const free = await selectNumber(connection, { sql: 'SELECT max(free_space) FROM system.disks' }).catch(
    (error: unknown) => {
      // A server's user may lack the right to look.
      if (error instanceof QueryError) return Infinity;
      throw error;
    },
  );
  const need = `${task} needs up to ${shown(bytes)} of free disk`;
  if (free < bytes)
    throw new WeirError(`${need}, and there are ${shown(free)}. Free some, and run this again; nothing is lost`);
  log.info(`${need}. If it is stopped, the next command goes on with it`);
}

/** Runs the steps that an earlier, killed process had not finished, and shows the progress. */
export async function runSteps(connection: Connection, log: Log, plan: () => Promise<Step[]>): Promise<void> {
  await connection.execute({
    sql: 'CREATE TABLE IF NOT EXISTS _upgrade_steps (step String) ENGINE = MergeTree ORDER BY step',
  });
  const note = (step: string): Promise<void> => insertRows(connection, '_upgrade_steps', ['step'], [[step]]);
  const noted = await selectRows<{ step: string }>(connection, { sql: 'SELECT step FROM _upgrade_steps' });
  const finished = new Set(noted.map(({ step }) => step));
  // The old tables may be gone by then, and no plan could be made.
  if (finished.has(ALL)) return;
  const steps = await plan();
  const total = steps.reduce((sum, { weight }) => sum + weight, 1);
  let [done, current] = [0, ''];
  const timer = setInterval(
    () => log.info(`upgrading the store: ${Math.floor((100 * done) / total)}%, ${current}`),
    REPORT_MS,
  );
  try {
    for (const { task, part, weight, run } of steps) {
      const [name, began] = [`${(current = task)} ${part}`, performance.now()];
      if (!finished.has(name)) await run();
      if (performance.now() - began >= NOTED_FROM_MS) await note(name);
      done += weight;
    }
    await note(ALL);
  } finally {
    clearInterval(timer);
  }
}
