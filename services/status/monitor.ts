import { performance } from 'node:perf_hooks';
import { every } from '../../base/clock.js';
import { causeOf } from '../../base/errors.js';
import type { Run } from '../../engine/run.js';
import type { Stage } from '../../engine/stage.js';
import { findBottleneck, type Sample, type StageCounts } from './bottleneck.js';
import { StatusFile } from './files.js';
import type { RunState, RunStatus, StageStatus } from './run-status.js';

const SAMPLE_MS = 1000;
export const KEPT_SAMPLES = 60;
/** Sinks write in batches, so the rate over a single second jumps about. */
const RATE_SAMPLES = 5;
const MOST_INCIDENTS = 10;
/** A program that subscribes to a component for each event has a stage for each. */
const MOST_STAGES = 1000;

/** Samples a run every second, and leaves its status in the data folder. */
export class Monitor {
  private readonly started: number;
  private readonly samples: Sample[] = [];
  private readonly file: StatusFile | undefined;
  private readonly stopSampling: () => void;
  private writing: Promise<void> | undefined;
  private wasStopped: boolean;

  constructor(private readonly run: Run) {
    const { clock, settings, stopped, drained } = run;
    this.started = clock.now();
    this.file = settings.dry ? undefined : new StatusFile(settings.data, settings.name);
    // A run that ends by itself also gives this signal, but only once its sinks have drained.
    this.wasStopped = stopped.aborted;
    stopped.addEventListener('abort', () => (this.wasStopped = !drained.aborted));
    this.sample();
    this.stopSampling = every(clock, SAMPLE_MS, () => this.sample());
  }

  status(): RunStatus {
    const { run, started, state } = this;
    const stages = this.shownStages.map((stage) => this.stageStatus(stage, state));
    const isLive = !run.drained.aborted;
    const alerts = run.stages.flatMap(({ id, alerts, remainder }) =>
      [...(isLive ? alerts : []), ['work remains', () => remainder] as const].flatMap(([name, check]) => {
        const alert = check();
        return alert ? { ...alert, stage: id, name } : [];
      }),
    );
    return {
      name: run.settings.name,
      state,
      started,
      updated: run.clock.now(),
      error: run.failure && causeOf(run.failure.error),
      stages,
      alerts,
      incidents: run.stages
        .flatMap(({ id, incidents }) => incidents.toReversed().map((incident) => ({ ...incident, stage: id })))
        .sort((a, b) => b.time - a.time)
        .slice(0, MOST_INCIDENTS),
      bottleneck: state === 'running' ? findBottleneck({ stages, alerts }, this.samples) : undefined,
    };
  }

  async close(): Promise<void> {
    this.stopSampling();
    await this.writing;
    await this.file?.write(this.status());
  }

  get state(): RunState {
    const { drained, stopped, hasFailed } = this.run;
    if (!drained.aborted) return stopped.aborted ? 'stopping' : 'running';
    return hasFailed ? 'failed' : this.wasStopped ? 'stopped' : 'finished';
  }

  private get shownStages(): Stage[] {
    return this.run.stages.slice(0, MOST_STAGES);
  }

  private sample(): void {
    const counts = this.shownStages.map(({ id, in: entered, out, queued, drops }): [string, StageCounts] => [
      id,
      { in: entered, out, queued, shed: drops.get('queue full') ?? 0 },
    ]);
    this.samples.push({
      time: this.run.clock.now(),
      loop: performance.eventLoopUtilization(),
      stages: new Map(counts),
    });
    if (this.samples.length > KEPT_SAMPLES + 1) this.samples.shift();
    this.writing ??= this.file?.write(this.status()).finally(() => (this.writing = undefined));
  }

  private stageStatus(stage: Stage, state: RunState): StageStatus {
    const { id, role, inputs, out, queued, dropped, failed, drops, gauges, progress } = stage;
    const latest = this.samples.length - 1;
    const figures = [...gauges].map(([name, read]) => [name, read()] as const);
    const isFlowing = state === 'running' || state === 'stopping';
    return {
      ...{ id, role, inputs, in: stage.in, out, queued, dropped, failed, progress },
      drops: Object.fromEntries(drops),
      figures: Object.fromEntries(
        figures.filter(([, value]) => (typeof value === 'number' ? Number.isFinite(value) : value)),
      ),
      rate: isFlowing ? this.rateBetween(id, Math.max(0, latest - RATE_SAMPLES), latest) : 0,
      history: this.samples.slice(1).map((_, index) => Math.round(this.rateBetween(id, index, index + 1))),
    };
  }

  private rateBetween(id: string, from: number, to: number): number {
    const [first, last] = [this.samples[from], this.samples[to]];
    if (!first || !last || last.time <= first.time) return 0;
    return (((last.stages.get(id)?.out ?? 0) - (first.stages.get(id)?.out ?? 0)) * 1000) / (last.time - first.time);
  }
}

/** Call it before the run's other services open, so that it closes after them and has the last word. */
export function startMonitor(run: Run): Promise<Monitor> {
  return run.use<Monitor>({ open: () => new Monitor(run), close: (monitor) => monitor.close() });
}
