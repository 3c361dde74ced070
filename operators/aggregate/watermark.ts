import type { Lane, Lanes } from '../../engine/lanes.js';

/** How many ticks back a lane that has caught up answers for. It covers the age of that news, and writers' batches. */
const TICKS_OF_DOUBT = 5;

/** How far one lane has come. */
export interface Progress {
  /** The latest time among its events. */
  newest: number;
  /** The time before which it has no more events, judging by its silence. */
  silentUntil: number;
  /** Its events can't wait, so none is ever on its way. */
  isLive: boolean;
  /** An earlier run stored the windows before this time. */
  readonly storedBefore: number;
}

/** Tells how far the events' own time has come in all lanes. Times are in microseconds. */
export class Watermark {
  readonly origins = new Set<Lanes>();
  private readonly progress = new WeakMap<Lane, Progress>();
  /** What the events' time was at each of the last ticks, or would have been had any come. */
  private estimates: number[] = [];

  constructor(private readonly stageId: string) {}

  /** The windows before this time are stored for all lanes. Each source notes that by itself, so the furthest counts. */
  get storedBefore(): number {
    const noted = ({ current }: Lanes): number[] => current.map((lane) => this.progressOf(lane).storedBefore);
    return Math.max(...[...this.origins].map((lanes) => (lanes.current.length > 0 ? Math.min(...noted(lanes)) : 0)));
  }

  /** Whether a later run would read on from a commit. */
  get resumes(): boolean {
    return this.lanes.some(({ storedBefore }) => storedBefore);
  }

  get lanes(): Lane[] {
    return [...this.origins].flatMap(({ current }) => current);
  }

  /** Every lane has passed this time. */
  get time(): number {
    let time = Infinity;
    for (const { current, areNamed } of this.origins) {
      // A source that has not named its lanes yet may bring anything.
      if (!areNamed) return -Infinity;
      for (const lane of current) time = Math.min(time, this.timeOf(lane));
    }
    return time;
  }

  /** The same once reading has ended, when a lane that has caught up is known to have nothing older than the others. */
  get timeAtEnd(): number {
    const { lanes, newest } = this;
    return Math.min(...lanes.map((lane) => (lane.isCaughtUp() ? newest : this.progressOf(lane).newest)));
  }

  private get newest(): number {
    return Math.max(...this.lanes.map((lane) => this.progressOf(lane).newest));
  }

  progressOf(lane: Lane): Progress {
    let progress = this.progress.get(lane);
    if (progress) return progress;
    const storedBefore = lane.storedBefore?.[this.stageId] ?? 0;
    progress = { newest: -Infinity, silentUntil: -Infinity, isLive: false, storedBefore };
    this.progress.set(lane, progress);
    return progress;
  }

  timeOf(lane: Lane): number {
    const { newest, silentUntil } = this.progressOf(lane);
    return Math.max(newest, silentUntil);
  }

  /** A silent lane that has caught up keeps pace with the others. When all are so, time runs on with the clock. */
  tick(elapsed: number, wasSilent: boolean): void {
    const { lanes, newest } = this;
    const caughtUp = new Set(lanes.filter((lane) => lane.isCaughtUp()));
    const isQuiet = wasSilent && caughtUp.size === lanes.length && lanes.some((lane) => !lane.isFinite?.());
    const estimate = isQuiet ? Math.max(newest, (this.estimates.at(-1) ?? newest) + elapsed) : newest;
    this.estimates = [...this.estimates.slice(-TICKS_OF_DOUBT), estimate];
    const certain = this.estimates.length > TICKS_OF_DOUBT ? Math.min(...this.estimates) : -Infinity;
    for (const lane of lanes) {
      const progress = this.progressOf(lane);
      progress.silentUntil = progress.isLive ? estimate : caughtUp.has(lane) ? certain : -Infinity;
    }
  }

  /** For when the ticks pause. */
  forgetSilence(): void {
    this.estimates = [];
    for (const lane of this.lanes) this.progressOf(lane).silentUntil = -Infinity;
  }
}
