import { hash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { UsageError } from '../base/errors.js';
import type { Plan } from '../engine/plan.js';
import { Run, type RunOptions } from '../engine/run.js';
import { conduct } from '../engine/runner.js';
import { wirePlan } from '../engine/wire.js';
import { isWarcName } from '../services/recorded-kind.js';
import { startMonitor, type Monitor } from '../services/status/monitor.js';
import { serveTaps } from '../services/tap/server.js';
import { LettersWithOrigin } from './dead-letters/origin.js';
import { Display } from './display.js';

export interface ExecuteOptions extends RunOptions {
  data: string;
  /** Refuses to start while a run of the same name uses the data folder. */
  exclusive?: boolean;
  /** Its streams are not the pipeline's own, so `weir tap` is not to find it. */
  untapped?: boolean;
  /** Called once the stages exist, before they start. */
  beforeStart?(run: Run, monitor: Monitor): Promise<unknown>;
}

/** Runs a plan in the foreground, with its status on standard error, until it ends or is stopped. Gives the exit status. */
export async function execute(plan: Plan, options: ExecuteOptions): Promise<number> {
  const { name = plan.name, data, clickhouse, offline = false, dry, record, exclusive, untapped } = options;
  if (record !== undefined) checkRecording(plan, record);
  const display = new Display();
  const { keepAddresses, restartsPerHour, loadedFrom } = plan;
  const origin = loadedFrom && { ...loadedFrom, folder: process.cwd(), offline, usedServer: Boolean(clickhouse) };
  const deadLetters = new LettersWithOrigin({ data, name, keepAddresses }, origin);
  const text = await readFile(plan.file, 'utf8').catch(() => '');
  const fingerprint = hash('sha256', JSON.stringify([text, loadedFrom?.params, clickhouse]));
  const run = new Run({ fingerprint, keepAddresses, restartsPerHour, log: display, deadLetters, ...options, name });
  let isInterrupted = false;
  try {
    await conduct(run, wirePlan(plan, run), {
      exclusive,
      ownsProcess: true,
      onInterrupt() {
        isInterrupted = true;
        display.info('stopping; writing what has arrived');
      },
      async beforeStart() {
        const monitor = await startMonitor(run);
        if (!dry && !untapped) await serveTaps(run);
        await options.beforeStart?.(run, monitor);
        display.start(run);
      },
    });
  } finally {
    display.finish();
  }
  return !isInterrupted && run.stages.some(({ failed }) => failed > 0) ? 1 : 0;
}

function checkRecording({ streams, file }: Plan, record: string): void {
  const kinds = new Set(streams.flatMap(({ source }) => source?.definition.records ?? []));
  if (kinds.has(isWarcName(record) ? 'pages' : 'packets')) return;
  if (kinds.size === 0) throw new UsageError(`--record: no source in ${file} can record`);
  throw new UsageError(
    `--record: ${kinds.has('pages') ? 'pages need a name that ends in .warc.gz' : 'packets need a name such as dht.pcapng'}`,
  );
}
