import { setTimeout as sleep } from 'node:timers/promises';
import type { Handler } from 'hono';
import { hasEnded, obstaclesOf, type RunStatus } from '../services/status/run-status.js';
import { selectRows, type Connection } from '../store/connection/connection.js';
import type { Runs } from './runs.js';

const STORE_PATIENCE_MS = 3000;
/** After this long, a silent run is taken to have been killed, and no longer counts against the others. */
const PRESUMED_DEAD_MS = 600_000;

/** Answers 503 while the store or a run can't work. It needs no token, so it gives only fixed words and stages' names. */
export function readiness(connection: Connection, runs: Runs): Handler {
  // Probes share one query, so that no number of them can crowd the store.
  let asking: Promise<boolean> | undefined;
  const storeAnswers = (): Promise<boolean> => {
    asking ??= selectRows(connection, { sql: 'SELECT 1' })
      .then(
        () => true,
        () => false,
      )
      .finally(() => (asking = undefined));
    return Promise.race([asking, sleep(STORE_PATIENCE_MS, false, { ref: false })]);
  };
  return async (c) => {
    const wanted = c.req.query('run');
    const judged = await judgedRuns(runs, wanted);
    const obstacles = [
      ...(wanted && judged.length === 0 ? ['no such run'] : []),
      ...judged.flatMap((run) => obstaclesOf(run).map((obstacle) => `${run.name}: ${obstacle}`)),
      ...((await storeAnswers()) ? [] : ['the store does not answer']),
    ];
    return obstacles.length === 0 ? c.text('ready\n') : c.text(`${obstacles.join('\n')}\n`, 503);
  };
}

async function judgedRuns(runs: Runs, wanted: string | undefined): Promise<RunStatus[]> {
  if (wanted) return (await runs.all()).filter(({ name }) => name === wanted);
  const own = runs.own();
  return own ? [own] : (await runs.all()).filter(isCurrent);
}

function isCurrent(run: RunStatus): boolean {
  return !hasEnded(run) && Date.now() - run.updated < PRESUMED_DEAD_MS;
}
