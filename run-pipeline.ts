import { tap, type Observable } from 'rxjs';
import { UsageError } from './base/errors.js';
import type { Log } from './base/log.js';
import { DEFAULT_DATA, Run } from './engine/run.js';
import { checkRunName, conduct } from './engine/runner.js';
import { startMonitor } from './services/status/monitor.js';

export interface PipelineOptions {
  /** Names the run's lock, dead letters and saved state. Default: "pipeline". */
  name?: string;
  /** The folder of the embedded store and saved state. Default: `$WEIR_DATA` or `./weir-data`. */
  data?: string;
  /** A ClickHouse server's URL, in place of the embedded store. Default: `$WEIR_CLICKHOUSE`. */
  clickhouse?: string;
  /** The name of a ClickHouse cluster, whose URLs `clickhouse` then lists with commas. Default: `$WEIR_CLUSTER`. */
  cluster?: string;
  /** Stops the run cleanly. Without it, SIGINT, SIGTERM and SIGHUP do. */
  signal?: AbortSignal;
  /** Whether only sinks may use the network, as in a replay. */
  offline?: boolean;
  /** A new file that sources record their traffic to, as with `--record`. */
  record?: string;
  /** How often one source or sink may crash within an hour before the run ends. Default 10. */
  restartsPerHour?: number;
  /** Whether dead letters keep peers' addresses. */
  keepAddresses?: boolean;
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
  const { name = 'pipeline', signal, offline, log, record, restartsPerHour, keepAddresses } = options;
  const { data = process.env.WEIR_DATA || DEFAULT_DATA, clickhouse = process.env.WEIR_CLICKHOUSE || undefined } =
    options;
  const { cluster = process.env.WEIR_CLUSTER || undefined } = options;
  checkRunName(name, "a pipeline's name");
  const run = new Run({ name, data, clickhouse, cluster, offline, log, record, restartsPerHour, keepAddresses });
  const refuseStray = (): void =>
    run.fail(new UsageError('an event left the pipeline without reaching a sink; end every branch with one'));
  await conduct(run, sinks.pipe(tap(refuseStray)), { exclusive: true, signal, beforeStart: () => startMonitor(run) });
  return run.stages.map(({ id, in: entered, out, dropped, failed }) => ({ id, in: entered, out, dropped, failed }));
}
