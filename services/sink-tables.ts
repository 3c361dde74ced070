// Sinks make their tables when they open. A query that is asked before the sources start must wait for that.

import type { Stage } from '../engine/stage.js';

type Run = Stage['run'];

const making = new WeakMap<Run, Promise<unknown>>();

/** Notes `work` as making tables, and gives it back. Call it before a sink's first `await`, so that no query is earlier. */
export function makingTables<Result>(run: Run, work: Promise<Result>): Promise<Result> {
  making.set(
    run,
    Promise.allSettled([making.get(run), work]).then(() => undefined),
  );
  return work;
}

/** For a stage that is being subscribed: resolves when the sinks have made their tables. A failure is the sink's to report. */
export async function tablesMade(run: Run): Promise<void> {
  // Stages are subscribed in one synchronous step, so a microtask later every sink has begun to open.
  await Promise.resolve();
  await making.get(run);
}
