import type { Lane, Lanes } from '../../engine/lanes.js';
import { LaneTime } from './lane-time.js';

export const TICK_MS = 1000;
/** How many ticks back a lane that has caught up answers for. It covers the age of that news, and writers' batches. */
const TICKS_OF_DOUBT = 5;

/** Tells how far the events' own time has come in all lanes. Times are in microseconds. */
export class Watermark {
  readonly followed = new Set<Lanes>();
  private readonly times = new WeakMap<Lane, LaneTime>();
  /** What the events' time was at each of the last ticks, or would have been had any come. */
  private estimates: number[] = [];
  private quietTicks = 0;

  constructor(
    private readonly stageId: string,
    private readonly lateness: number,
  ) {}

  /** The windows before this time are stored for all lanes. Each source notes that by itself, so the furthest counts. */
  get storedBefore(): number {
    const noted = ({ current }: Lanes): number[] => current.map((lane) => this.of(lane).storedBefore);
    return Math.max(...[...this.followed].map((lanes) => (lanes.current.length > 0 ? Math.min(...noted(lanes)) : 0)));
  }

  /** Whether a later run reads the open windows' events again from its last commit, as from Kafka. */
  get rereads(): boolean {
    return this.lanes.some(({ storedBefore }) => storedBefore);
  }

  get isFinite(): boolean {
    return this.lanes.every((lane) => lane.isFinite?.());
  }

  get lanes(): Lane[] {
    return [...this.followed].flatMap(({ current }) => current);
  }

  /** Once reading has ended, a lane that has caught up is known to have nothing older than the others. */
  get timeAtEnd(): number {
    const { lanes } = this;
    const newest = Math.max(...lanes.map((lane) => this.of(lane).timeAtEnd));
    return Math.min(newest, ...lanes.map((lane) => (lane.isCaughtUp() ? newest : this.of(lane).timeAtEnd)));
  }

  /** The time that every lane has passed, leaving `except` aside. */
  time(except?: Lane): number {
    let time = Infinity;
    for (const { current, areNamed } of this.followed) {
      // A source that has not named its lanes yet may bring anything.
      if (!areNamed) return -Infinity;
      for (const lane of current) if (lane !== except) time = Math.min(time, this.timeOf(lane));
    }
    return time;
  }

  of(lane: Lane): LaneTime {
    let time = this.times.get(lane);
    if (time) return time;
    time = new LaneTime(Math.max(this.lateness, TICK_MS * 1000), lane.storedBefore?.[this.stageId] ?? 0);
    this.times.set(lane, time);
    return time;
  }

  timeOf(lane: Lane): number {
    const { time, silentUntil } = this.of(lane);
    return Math.max(time, silentUntil);
  }

  /** A lane that has caught up keeps pace with the others. When all have and are silent, time runs on with the clock. */
  tick(now: number): void {
    const { lanes } = this;
    const active = lanes.filter((lane) => this.of(lane).isActive);
    const caughtUp = new Set(lanes.filter((lane) => lane.isCaughtUp()));
    this.quietTicks = active.length === 0 && caughtUp.size === lanes.length && !this.isFinite ? this.quietTicks + 1 : 0;
    if (this.quietTicks >= TICKS_OF_DOUBT) for (const lane of lanes) this.of(lane).acceptLeap(now);
    const estimate = this.newestOf(active.length > 0 ? active : lanes) + this.quietTicks * TICK_MS * 1000;
    this.estimates = [...this.estimates.slice(-TICKS_OF_DOUBT), estimate];
    const certain = this.estimates.length > TICKS_OF_DOUBT ? Math.min(...this.estimates) : -Infinity;
    for (const lane of lanes) {
      const time = this.of(lane);
      time.silentUntil = time.isLive ? estimate : caughtUp.has(lane) ? certain : -Infinity;
      time.isActive = false;
    }
  }

  forgetSilence(): void {
    this.estimates = [];
    this.quietTicks = 0;
    for (const lane of this.lanes) this.of(lane).silentUntil = -Infinity;
  }

  private newestOf(lanes: readonly Lane[]): number {
    return Math.max(...lanes.map((lane) => this.of(lane).time));
  }
}
