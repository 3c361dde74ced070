import type { Run } from '../engine/run.js';
import type { Stage } from '../engine/stage.js';
import { every } from '../base/clock.js';

const SAMPLE_MS = 1000;
export const KEPT_SAMPLES = 60;
/** Sinks write in batches, so the rate over a single second jumps about. */
const RATE_SAMPLES = 5;

/** Samples a run's counters, for the rates of the last minute. */
export class Monitor {
  readonly started: number;
  private readonly samples: { time: number; out: Map<Stage, number> }[] = [];

  constructor(readonly run: Run) {
    this.started = run.clock.now();
  }

  /** Gives the way to stop. */
  start(): () => void {
    const sample = (): void => {
      this.samples.push({
        time: this.run.clock.now(),
        out: new Map(this.run.stages.map((stage) => [stage, stage.out])),
      });
      if (this.samples.length > KEPT_SAMPLES + 1) this.samples.shift();
    };
    sample();
    return every(this.run.clock, SAMPLE_MS, sample);
  }

  /** Events out a second, oldest first. */
  history(stage: Stage): number[] {
    return this.samples.slice(1).map((_, index) => this.rateBetween(stage, index, index + 1));
  }

  rate(stage: Stage): number {
    const latest = this.samples.length - 1;
    return this.rateBetween(stage, Math.max(0, latest - RATE_SAMPLES), latest);
  }

  private rateBetween(stage: Stage, from: number, to: number): number {
    const [first, last] = [this.samples[from], this.samples[to]];
    if (!first || !last || last.time <= first.time) return 0;
    return (((last.out.get(stage) ?? 0) - (first.out.get(stage) ?? 0)) * 1000) / (last.time - first.time);
  }
}
