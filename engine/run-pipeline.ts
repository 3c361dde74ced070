import { Observable, tap } from 'rxjs';
import { withinRun } from './ambient.js';
import { UsageError } from '../base/errors.js';
import { lockPipeline } from '../base/lock.js';
import type { Log } from '../base/log.js';
import { DEFAULT_DATA, Run } from './run.js';

export interface PipelineOptions {
  /** Names the run's lock, dead letters and saved state. Default: "pipeline". */
  name?: string;
  /** The folder of the embedded store and saved state. Default: `$WEIR_DATA` or `./weir-data`. */
  data?: string;
  /** A ClickHouse server's URL, in place of the embedded store. Default: `$WEIR_CLICKHOUSE`. */
  clickhouse?: string;
  /** Stops the run cleanly. Without it, SIGINT and SIGTERM do. */
  signal?: AbortSignal;
  /** Whether only sinks may use the network, as in a replay. */
  offline?: boolean;
  /** Default: standard error. */
  log?: Log;
}

export interface StageCounts {
  id: string;
  in: number;
  out: number;
  dropped: number;
  /** Sent to the dead letters. */
  failed: number;
}

/**
 * Runs a pipeline that ends in sinks, as `weir run` does a YAML one. Resolves when its sources have ended or it was
 * stopped, once the sinks have written what they had. Rejects with the failure that ended it otherwise.
 */
export async function runPipeline(sinks: Observable<never>, options: PipelineOptions = {}): Promise<StageCounts[]> {
  const { name = 'pipeline', signal, offline, log } = options;
  const { data = process.env.WEIR_DATA || DEFAULT_DATA, clickhouse = process.env.WEIR_CLICKHOUSE || undefined } =
    options;
  if (!/^\w[\w.-]{0,99}$/.test(name)) {
    throw new UsageError("a pipeline's name takes up to 100 letters, digits, dots, hyphens and underscores");
  }
  const unlock = lockPipeline(name, data);
  const run = new Run({ name, data, clickhouse, offline, log });
  const stop = (): void => run.stop();
  const refuseStray = (): void =>
    run.fail(new UsageError('an event left the pipeline without reaching a sink; end every branch with one'));
  if (signal) signal.addEventListener('abort', stop);
  else process.on('SIGINT', stop).on('SIGTERM', stop);
  if (signal?.aborted) stop();
  try {
    await run.execute(new Observable((end) => withinRun(run, () => sinks.pipe(tap(refuseStray)).subscribe(end))));
  } finally {
    signal?.removeEventListener('abort', stop);
    process.off('SIGINT', stop).off('SIGTERM', stop);
    unlock();
  }
  return run.stages.map(({ id, in: entered, out, dropped, failed }) => ({ id, in: entered, out, dropped, failed }));
}
