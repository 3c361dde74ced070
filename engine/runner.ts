import { setFlagsFromString } from 'node:v8';
import { threadCount } from '../base/cores.js';
import type { Observable } from 'rxjs';
import { UsageError } from '../base/errors.js';
import { lockPipeline } from '../base/lock.js';
import { runOfCaller, type Run } from './run.js';

export interface RunnerOptions {
  /** Refuses to start while a run of the same name uses the data folder. */
  exclusive?: boolean | undefined;
  /** Stops the run cleanly. Without it, SIGINT, SIGTERM and SIGHUP do. */
  signal?: AbortSignal | undefined;
  /** No other run will share this process, as under the `weir` command. */
  ownsProcess?: boolean;
  onInterrupt?(): void;
  /** Called once the run holds its name, before its stages start. */
  beforeStart?(): Promise<unknown>;
}

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Takes a run from its start to its end, for the command and the library alike. Rejects with the failure that ended it. */
export async function conduct(run: Run, sinks: Observable<unknown>, options: RunnerOptions): Promise<void> {
  const { signal, exclusive, ownsProcess = false } = options;
  // A wrong setting would otherwise be blamed on the first file.
  threadCount();
  const unlock = exclusive ? lockPipeline(run.settings.name, run.settings.data) : undefined;
  // Under a steady flood of short-lived events, V8 would let its heap grow to four times what is in use.
  setFlagsFromString('--heap-growing-percent=100');
  const stop = (): void => {
    if (!run.stopped.aborted) options.onInterrupt?.();
    run.stop();
  };
  // A log that nobody reads any more, as after a closed terminal, must not cost the last write.
  const ignore = (): void => undefined;
  process.stderr.on('error', ignore);
  if (signal) signal.addEventListener('abort', stop);
  else for (const name of STOP_SIGNALS) process.on(name, stop);
  if (signal?.aborted) stop();
  try {
    await options.beforeStart?.().catch(async (error: unknown) => {
      await run.close();
      throw error;
    });
    await (ownsProcess ? run.execute(sinks) : runOfCaller.run(run, () => run.execute(sinks)));
  } finally {
    signal?.removeEventListener('abort', stop);
    // The command keeps both until it exits: its last lines and a second signal may still come.
    if (!ownsProcess) {
      for (const name of STOP_SIGNALS) process.off(name, stop);
      process.stderr.off('error', ignore);
    }
    unlock?.();
  }
}

/** A name becomes part of file names in the data folder. */
export function checkRunName(name: string, what: string): void {
  if (/^\w[\w.-]{0,99}$/.test(name)) return;
  throw new UsageError(`${what} takes up to 100 letters, digits, dots, hyphens and underscores`);
}
