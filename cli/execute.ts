import { setFlagsFromString } from 'node:v8';
import { UsageError } from '../base/errors.js';
import { lockPipeline } from '../base/lock.js';
import type { Plan } from '../engine/plan.js';
import { Run, type RunOptions } from '../engine/run.js';
import { wirePlan } from '../engine/wire.js';
import { Display } from './display.js';

export interface ExecuteOptions extends RunOptions {
  data: string;
  /** Refuses to start while a run of the same name uses the data folder. */
  exclusive?: boolean;
  /** Called once the stages exist, before they start. */
  beforeStart?(run: Run): Promise<unknown>;
}

/** Runs a plan in the foreground, with its status on standard error, until it ends or is stopped. Gives the exit status. */
export async function execute(plan: Plan, options: ExecuteOptions): Promise<number> {
  const { name = plan.name, data, record } = options;
  if (record !== undefined && !plan.streams.some(({ source }) => source?.definition.records)) {
    throw new UsageError(`--record: no source in ${plan.file} can record`);
  }
  // Under a steady flood of short-lived events, V8 would let its heap grow to four times what is in use.
  setFlagsFromString('--heap-growing-percent=100');
  const unlock = options.exclusive ? lockPipeline(name, data) : undefined;
  const display = new Display();
  const { keepAddresses, restartsPerHour } = plan;
  const run = new Run({ keepAddresses, restartsPerHour, log: display, ...options, name });
  let isInterrupted = false;
  const interrupt = (): void => {
    if (!isInterrupted) display.info('stopping; writing what has arrived');
    isInterrupted = true;
    run.stop();
  };
  process.on('SIGINT', interrupt).on('SIGTERM', interrupt);
  try {
    const sinks = wirePlan(plan, run);
    await options.beforeStart?.(run).catch(async (error: unknown) => {
      await run.close();
      throw error;
    });
    display.start(run);
    await run.execute(sinks);
  } finally {
    display.finish();
    unlock?.();
  }
  return !isInterrupted && run.stages.some(({ failed }) => failed > 0) ? 1 : 0;
}
