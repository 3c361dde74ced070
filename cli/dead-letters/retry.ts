import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { UsageError, WeirError } from '../../base/errors.js';
import { takeLock } from '../../base/lock.js';
import { stderrLog } from '../../base/log.js';
import { matchName } from '../../base/names.js';
import { refuseForeignFolder } from '../../base/ownership.js';
import { DeadLetterFile, type DeadLetters } from '../../engine/dead-letters.js';
import type { Plan } from '../../engine/plan.js';
import type { Run } from '../../engine/run.js';
import { execute } from '../execute.js';
import { loadPipeline, parseSettings, shippedPipelines } from '../pipelines.js';
import { feeder, type Outcomes } from './feeder.js';
import { LetterFiles, lettersIn, type Choice } from './files.js';
import { originPath, readOrigin } from './origin.js';
import { Reasons } from './reasons.js';
import { retryPlan } from './retry-plan.js';

interface RetryArguments extends Choice {
  set: string[] | undefined;
  clickhouse: string | undefined;
  cluster: string | undefined;
}

const SHOWN_REASONS = 20;

/** Gives status 0 if no letter is left. */
export async function retry(given: RetryArguments): Promise<number> {
  const args = { ...given, data: resolve(given.data) };
  const chosen = await LetterFiles.chosen(given).then((all) => all.map(({ name }) => new LetterFiles(args.data, name)));
  if (chosen.length === 0) stderrLog.info('No dead letters.');
  if (chosen.length > 1 && args.set) throw new UsageError('--set: several pipelines have dead letters; name one');
  refuseForeignFolder(args.data);
  const start = process.cwd();
  let status = 0;
  for (const files of chosen) {
    try {
      const { left, wasStopped } = await retryOne(files, args);
      if (left > 0) status = 1;
      if (wasStopped) break;
    } catch (error) {
      // One pipeline that can't run is no reason to leave the others' letters.
      if (chosen.length === 1 || !(error instanceof WeirError)) throw error;
      for (const line of error.message.split('\n')) stderrLog.warn(`${files.name}: ${line}`);
      status = 1;
    }
    process.chdir(start);
  }
  return status;
}

async function retryOne(files: LetterFiles, args: RetryArguments): Promise<{ left: number; wasStopped: boolean }> {
  const { name } = files;
  const { data, clickhouse, cluster } = args;
  const { original, offline } = await loadAsRun(name, args);
  const unlock = takeLock(join(data, 'locks', `retry-${name}`));
  if (!unlock) throw new WeirError(`another "weir dead-letters retry" is at work on ${name}`);
  const handled = new Set<number>();
  const kept = new Reasons();
  let [total, failedAgain] = [0, 0];
  let run: Run | undefined;
  // From then on the sinks set aside what they hold, and those events still have their old letters.
  const isGivenUp = (): boolean => run !== undefined && (run.hasFailed || run.gaveUp.aborted);
  const file = new DeadLetterFile(files.path, original.keepAddresses);
  const deadLetters: DeadLetters = {
    path: files.path,
    write: (letter) => isGivenUp() || (++failedAgain > 0 && file.write(letter)),
    sync: () => file.sync(),
  };
  const outcomes: Outcomes = {
    handled: (line) => void (isGivenUp() || handled.add(line)),
    kept: ({ stage }, why) => kept.add(stage, why),
  };
  let wasStopped = false;
  try {
    if (!(await files.take())) return { left: 0, wasStopped };
    try {
      const counts = new Map<string, number>();
      for await (const { stage } of lettersIn(files.taken)) counts.set(stage, (counts.get(stage) ?? 0) + 1);
      for (const count of counts.values()) total += count;
      const { plan, obstacles } = retryPlan(original, new Set(counts.keys()), (entry) =>
        feeder(files.taken, entry, outcomes),
      );
      for (const [stage, why] of obstacles) kept.add(stage, why, '', counts.get(stage));
      const beforeStart = (started: Run): Promise<void> => {
        run = started;
        started.stopped.addEventListener('abort', () => (wasStopped = !started.drained.aborted));
        return Promise.resolve();
      };
      if (plan.streams.length > 0)
        await execute(plan, { name, data, clickhouse, cluster, offline, deadLetters, beforeStart, untapped: true });
    } finally {
      await files.putBack(handled);
    }
  } finally {
    unlock();
  }
  for (const { stage, letters, reason } of kept.list().slice(0, SHOWN_REASONS)) {
    stderrLog.warn(`${stage || files.path}: kept ${letters}: ${reason}`);
  }
  const untried = total - handled.size;
  stderrLog.info(
    `${name}: ${handled.size} of ${total} letters fed back, ${failedAgain} failed again, ${untried + failedAgain} left`,
  );
  return { left: untried + failedAgain, wasStopped };
}

/** The pipeline as it is now, with the parameters and in the folder of its run, unless the user names another file. */
async function loadAsRun(name: string, args: RetryArguments): Promise<{ original: Plan; offline: boolean }> {
  const origin = readOrigin(args.data, name);
  const shipped = (pipeline: string): string | undefined => matchName(pipeline, shippedPipelines());
  const isFile = args.pipeline !== undefined && !shipped(args.pipeline) && /[/\\]|\.(ya?ml|json)$/i.test(args.pipeline);
  const pipeline = isFile ? resolve(args.pipeline ?? '') : (origin?.pipeline ?? shipped(args.pipeline ?? name));
  if (pipeline === undefined) {
    throw new UsageError(`name the file of the pipeline, as in: weir dead-letters retry ${name}.yaml`);
  }
  if (origin && origin.usedServer !== Boolean(args.clickhouse)) {
    const store = origin.usedServer
      ? 'a server, so give --clickhouse'
      : 'the embedded store, so leave out --clickhouse';
    throw new UsageError(`${name} ran with ${store}`);
  }
  if (origin && existsSync(origin.folder)) process.chdir(origin.folder);
  else if (origin && !isFile) {
    throw new UsageError(`${name} ran in ${origin.folder}, which is gone; name the file of the pipeline`);
  }
  const changed = parseSettings(args.set);
  const lacking = origin?.withheld.filter((param) => !matchName(param, Object.keys(changed))) ?? [];
  if (lacking.length > 0) {
    const flags = lacking.map((param) => `--set ${param}=…`).join(' ');
    throw new UsageError(
      `${name} ran with values that may be secret, so they were not saved. Give them again: ${flags}`,
    );
  }
  const unchanged = Object.entries(origin?.params ?? {}).filter(([param]) => !matchName(param, Object.keys(changed)));
  const original = await loadPipeline(pipeline, { ...Object.fromEntries(unchanged), ...changed }).catch(
    (error: unknown) => {
      if (!(error instanceof UsageError) || unchanged.length === 0) throw error;
      throw new UsageError(`${error.message}\nThe parameters of the run are in ${originPath(args.data, name)}`);
    },
  );
  return { original, offline: origin?.offline ?? false };
}
