import { every } from '../../base/clock.js';
import { RejectedError, WeirError } from '../../base/errors.js';
import { formatTime } from '../../base/time.js';
import { timeOf } from '../../engine/event-json.js';
import { Lanes, type Lane } from '../../engine/lanes.js';
import type { Run } from '../../engine/run.js';
import { lanesOf, originsOf, type Stage } from '../../engine/stage.js';
import { currentTicket, type Ticket } from '../../engine/ticket.js';
import type { Row, WeirEvent } from '../../events/index.js';
import { Handover } from './handover.js';
import type { Options } from './options.js';
import { Tally } from './tally.js';
import { Watermark, type Progress } from './watermark.js';
import { OpenWindows, type Window } from './windows.js';

const TICK_MS = 1000;
const MAX_WINDOWS = 100_000;
/** An event that is further ahead of the clock has a wrong time, which must not make all others late. */
const MAX_AHEAD_MS = 3_600_000;

/** The way by which the events of one ticket come. */
interface Way {
  ticket: Ticket | undefined;
  lane: Lane;
  progress: Progress;
  /** Its lane has been rewound since, so the events come again. */
  isStale: boolean;
}

/** Sorts events into windows, and closes each when no more can come for it. Times are in microseconds. */
export class Aggregator {
  private readonly tally: Tally;
  private readonly windows: OpenWindows;
  private readonly watermark: Watermark;
  private readonly handover: Handover;
  private readonly lateness: number;
  /** The sources that events have come from. */
  private readonly heard = new Set<Lanes>();
  /** For events that come from no source, but from a program's own Observable. */
  private readonly strayLane = new Lanes().single({ isCaughtUp: () => true });
  private readonly warned = new Set<string>();
  private way: Way | undefined;
  private ownLane: Lane;
  private closedBefore = -Infinity;
  private plausibleUntil = -Infinity;
  private isSilent = true;
  private hasFinished = false;
  private stopTicks: (() => void) | undefined;

  constructor(
    private readonly options: Options,
    private readonly stage: Stage,
    private readonly run: Run,
    /** Those by which its rows leave, for a further `aggregate`. */
    private readonly ownLanes: Lanes,
    emit: (row: Row) => void,
  ) {
    this.tally = new Tally(options);
    this.windows = new OpenWindows(options.every * 1000);
    this.watermark = new Watermark(stage.id);
    this.handover = new Handover({ id: stage.id, run }, emit);
    this.lateness = options.lateness * 1000;
    ownLanes.rewind([(this.ownLane = this.newLane())]);
    stage.gauges.set('keys', () => this.tally.keys).set('windows', () => this.windows.size);
  }

  add(event: WeirEvent): void {
    const { windows } = this;
    const ticket = currentTicket();
    const { lane, progress, isStale } = this.way && this.way.ticket === ticket ? this.way : this.findWay(ticket);
    const time = timeOf(event);
    if (isStale || time < progress.storedBefore) return this.stage.drop('read twice');
    const window = windows.at(time);
    // Judged by its own lane, so that the result doesn't depend on which lane happened to be read first.
    if (window.end + this.lateness <= progress.newest || window.end <= this.closedBefore) return this.dropLate(time);
    if (time > progress.newest && this.isPlausible(time, lane)) {
      progress.newest = time;
      if (time - this.lateness >= (windows.oldest?.end ?? Infinity))
        this.closeUntil(Math.min(time, this.watermark.time));
    }
    const isSurplus = windows.size >= MAX_WINDOWS && window.groups.keys === 0;
    const bound = isSurplus ? 'windows' : this.tally.add(window.groups, event);
    if (bound) return this.overflow(bound, progress.isLive);
    windows.keep(window);
    window.holdEvent(progress.isLive);
    this.isSilent = false;
    this.stopTicks ??= every(this.run.clock, TICK_MS, () => this.tick());
  }

  /** At the end of the input. A source that a later run resumes stays uncommitted, so that run makes the last windows whole. */
  finish(): void {
    if (!this.watermark.resumes) return this.closeUntil(Infinity);
    this.closeUntil(this.watermark.timeAtEnd);
    this.hasFinished = true;
    // By a lane of their own, these rows don't tell a further `aggregate` that its windows are whole.
    const lane = this.newLane();
    this.ownLanes.current = [this.ownLane, lane];
    for (const window of this.windows.takeUntil(Infinity)) this.give(window, lane, false);
  }

  /** On a stop. Other windows are read again, and a part of one must not replace the whole that an earlier run stored. */
  giveLiveWindows(): boolean {
    const live = [...this.windows.takeUntil(Infinity)].filter(({ hasLiveEvents }) => hasLiveEvents);
    for (const window of live) this.give(window, this.ownLane, false);
    return live.length > 0;
  }

  pause(): void {
    this.stopTicks?.();
    this.stopTicks = undefined;
    this.watermark.forgetSilence();
  }

  private findWay(ticket: Ticket | undefined): Way {
    const { stage, run, watermark } = this;
    const lane = ticket?.options.lane ?? this.strayLane;
    if (!this.heard.has(lane.of)) {
      this.heard.add(lane.of);
      for (const lanes of [lane.of, ...originsOf(stage, run.stages).map(lanesOf)]) this.follow(lanes);
    }
    const progress = watermark.progressOf(lane);
    progress.isLive = lane.isLive?.() ?? !ticket?.isAwaited;
    return (this.way = { ticket, lane, progress, isStale: !lane.of.current.includes(lane) });
  }

  private follow(lanes: Lanes): void {
    const { watermark, windows, tally } = this;
    if (watermark.origins.has(lanes)) return;
    watermark.origins.add(lanes);
    lanes.watch(
      (lane) => tally.isCrowded && watermark.timeOf(lane) - this.lateness >= (windows.oldest?.end ?? Infinity),
      () => this.heard.has(lanes) && this.startOver(),
    );
  }

  /** The events of the open windows come again, or go to another process. */
  private startOver(): void {
    if (this.heard.size > 1) {
      const problem = 'one of its sources went back to its last commit, and the others must too. Run it again';
      return this.run.fail(new WeirError(`${this.stage.id}: ${problem}`));
    }
    for (const window of this.windows.takeUntil(Infinity)) this.discard(window);
    this.pause();
    this.way = undefined;
    this.closedBefore = -Infinity;
    this.ownLanes.rewind([(this.ownLane = this.newLane())]);
  }

  private tick(): void {
    this.watermark.tick(TICK_MS * 1000, this.isSilent);
    this.isSilent = true;
    this.closeUntil(this.watermark.time);
    if (this.windows.size === 0) this.pause();
  }

  private closeUntil(time: number): void {
    for (const window of this.windows.takeUntil(time - this.lateness)) {
      this.closedBefore = window.end;
      this.give(window, this.ownLane, true);
    }
  }

  /** Only a window that `isWhole` lets its sources commit. */
  private give(window: Window, lane: Lane, isWhole: boolean): void {
    const { start, end, groups, holds } = window;
    if (end <= this.watermark.storedBefore) return this.discard(window);
    const debt = isWhole ? { end, holds, lanes: this.watermark.lanes } : { end, holds: [], lanes: [] };
    this.handover.give(this.tally.rowsOf(groups, start), debt, lane);
    this.tally.forget(groups);
  }

  private discard({ groups, holds }: Window): void {
    this.tally.forget(groups);
    for (const hold of holds) hold.release();
  }

  private newLane(): Lane {
    const { watermark } = this;
    return {
      of: this.ownLanes,
      isCaughtUp: () => !this.hasFinished && watermark.lanes.every((lane) => lane.isCaughtUp()),
      isFinite: () => watermark.lanes.every((lane) => lane.isFinite?.()),
      isLive: () => watermark.lanes.every((lane) => watermark.progressOf(lane).isLive),
      get storedBefore() {
        return watermark.resumes ? {} : undefined;
      },
    };
  }

  private isPlausible(time: number, lane: Lane): boolean {
    if (time > this.plausibleUntil) this.plausibleUntil = (this.run.clock.now() + MAX_AHEAD_MS) * 1000;
    if (time <= this.plausibleUntil) return true;
    const problem = `an event's time, ${formatTime(time)}, is more than an hour ahead of the clock`;
    // Its window would keep the source from committing until then.
    if (lane.storedBefore) throw new RejectedError(problem);
    this.warnOnce('ahead', `${problem}. Such events are counted, but close no window`);
    return false;
  }

  private dropLate(time: number): void {
    this.stage.drop('late');
    if (this.warned.has('late')) return;
    const advice = 'Such events are dropped and counted; raise "lateness", or sort the input by time';
    this.warnOnce('late', `an event of ${formatTime(time)} came after its window had closed. ${advice}`);
  }

  private overflow(bound: 'max_keys' | 'max_distinct' | 'windows', isLive: boolean): void {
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
