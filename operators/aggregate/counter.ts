import { RejectedError, WeirError } from '../../base/errors.js';
import { formatTime } from '../../base/time.js';
import { timeOf } from '../../engine/event-json.js';
import type { Lane } from '../../engine/lanes.js';
import type { Stage } from '../../engine/stage.js';
import type { InputKind } from '../../engine/ticket.js';
import type { WeirEvent } from '../../events/index.js';
import type { LaneTime } from './lane-time.js';
import type { Options } from './options.js';
import type { Tally } from './tally.js';
import type { OpenWindows, Window } from './windows.js';

const MAX_WINDOWS = 100_000;
/** An event that is further ahead of the clock has a wrong time, however many agree with it. */
const MAX_AHEAD = 3600e6;

type Bound = 'max_keys' | 'max_distinct' | 'windows';

/** Where the events of one ticket come from. A `topic` is read again from its last commit, as Kafka is. */
export interface Route {
  input: InputKind | 'topic';
  lane: Lane;
  time: LaneTime;
  /** These events may have been counted by an earlier run. */
  isRepeat: boolean;
}

/** Counts each event in its window, or says why it can't. Times are in microseconds. */
export class Counter {
  private readonly warned = new Set<string>();

  constructor(
    private readonly options: Options,
    private readonly stage: Stage,
    private readonly windows: OpenWindows,
    private readonly tally: Tally,
    /** Asked at a bound, with the event's time and lane. Gives whether it has closed a window. */
    private readonly closeOldest: (time: number, lane: Lane) => boolean,
  ) {}

  /** Throws a `WeirError` at a bound that input which can wait has reached. */
  count(event: WeirEvent, route: Route): void {
    try {
      this.countOrThrow(event, route);
    } catch (error) {
      if (error instanceof WeirError) throw error;
      this.stage.fail(event, error);
    }
  }

  /** For the last rows of a run: an event that a later run gets again, so nothing is refused here. */
  countForNow(event: WeirEvent): void {
    try {
      const window = this.windows.at(timeOf(event));
      if (window.end <= this.windows.closedBefore) return;
      this.tally.add(window.reread, event, false);
      window.hasPartialInput = true;
      this.windows.keep(window);
    } catch {
      // It fails again when it is counted for good, and becomes a dead letter then.
    }
  }

  private countOrThrow(event: WeirEvent, route: Route): void {
    const { windows, stage } = this;
    const { input, lane } = route;
    const time = timeOf(event);
    const window = windows.at(time);
    const wasStored = time < route.time.storedBefore;
    if (wasStored && route.isRepeat) return stage.drop('read twice');
    if (wasStored || window.end <= windows.closedBefore) return this.refuseLate(time, route);
    const now = stage.run.clock.now() * 1000;
    route.time.isActive = true;
    if (time <= now + MAX_AHEAD) route.time.see(time, now);
    else this.noteAhead(time, route);
    let bound = this.add(window, event, route);
    while (bound && this.closeOldest(time, lane)) bound = this.add(window, event, route);
    if (bound) return this.overflow(bound, route);
    windows.keep(window);
    if (input === 'topic') window.holdEvent();
  }

  private add(window: Window, event: WeirEvent, { input }: Route): Bound | undefined {
    if (this.windows.size >= MAX_WINDOWS && !this.windows.has(window)) return 'windows';
    return this.tally.add(input === 'file' || input === 'topic' ? window.reread : window.own, event);
  }

  private noteAhead(time: number, { input }: Route): void {
    if (input !== 'topic' && this.warned.has('ahead')) return;
    const problem = `an event's time, ${formatTime(time)}, is more than an hour ahead of the clock`;
    // Its window would keep the source from committing until then.
    if (input === 'topic') throw new RejectedError(problem);
    this.warnOnce('ahead', `${problem}. Such events are counted, but close no window`);
  }

  private refuseLate(time: number, { input, lane }: Route): void {
    if (input === 'live') this.stage.drop('late');
    if (input === 'live' && this.warned.has('late')) return;
    const remedy = lane.isFinite?.() ? 'raise "max_keys" and "max_distinct"' : 'raise "lateness"';
    const problem = `an event of ${formatTime(time)} came after its window had closed`;
    if (input !== 'live') throw new RejectedError(`${problem}; ${remedy}, or sort the input by time`);
    this.warnOnce('late', `${problem}. Such live events are dropped and counted; ${remedy}`);
  }

  private overflow(bound: Bound, { input }: Route): void {
    const isLive = input === 'live';
    if (isLive) this.stage.drop(bound === 'windows' ? 'too many windows' : bound);
    if (isLive && this.warned.has(bound)) return;
    const problem =
      bound === 'windows'
        ? `${MAX_WINDOWS} windows are open; lengthen "every" or shorten "lateness"`
        : `the open windows have reached ${bound} (${this.options[bound]}); raise it, or shorten "every" or "lateness"`;
    if (!isLive) throw new WeirError(`${this.stage.id}: ${problem}`);
    this.warnOnce(bound, `${problem}. Events that would add more are dropped and counted`);
  }

  private warnOnce(topic: string, message: string): void {
    if (!this.warned.has(topic)) this.stage.warn(message);
    this.warned.add(topic);
  }
}
