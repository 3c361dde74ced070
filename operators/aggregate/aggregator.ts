import { every } from '../../base/clock.js';
import { causeOf, WeirError } from '../../base/errors.js';
import { Lanes, type Lane } from '../../engine/lanes.js';
import { lanesOf, type Stage } from '../../engine/stage.js';
import { currentTicket, type InputKind, type Origin, type Ticket, type TicketOptions } from '../../engine/ticket.js';
import type { Row, WeirEvent } from '../../events/index.js';
import { Counter, type Route } from './counter.js';
import { Handover } from './handover.js';
import type { Options } from './options.js';
import { SavedWindows, type WindowState } from './saved-windows.js';
import { noGroups, Tally } from './tally.js';
import { Uncommitted } from './uncommitted.js';
import { TICK_MS, Watermark } from './watermark.js';
import { OpenWindows, type Window } from './windows.js';

/**
 * Sorts events into windows, and closes each when no more can come for it. An open window outlives the run in the way
 * that suits its input:
 *
 * - A `file` is read again from its start, and a `topic` from a commit that its open windows hold back.
 * - A source with a `position` may not have the events again. They are counted as it commits them, and the windows are
 *   saved together with the position.
 * - Windows of `live` events are saved when the run ends. Those of a `pipe` are only given, since it may well start over.
 */
export class Aggregator {
  private readonly tally: Tally;
  private readonly windows: OpenWindows;
  private readonly counter: Counter;
  private readonly watermark: Watermark;
  private readonly handover: Handover;
  private readonly saved: SavedWindows;
  private readonly uncommitted: Uncommitted;
  private readonly lateness: number;
  /** What events have come from. */
  private readonly heard = { lanes: new Set<Lanes>(), origins: new Set<Origin>(), inputs: new Set<Route['input']>() };
  /** For events that come from no source, but from a program's own Observable. */
  private readonly strayLane = new Lanes().single({ isCaughtUp: () => true });
  private last: { ticket: Ticket | undefined; route: Route; isStale: boolean } | undefined;
  /** A time that the watermark has reached. It holds once the events that were then on their way have arrived. */
  private due: { time: number; barriers: (() => boolean)[] } | undefined;
  private ownLane: Lane;
  private hasPartialInput = false;
  private ending: 'stop' | 'end of input' | undefined;
  private stopTicks: (() => void) | undefined;

  constructor(
    options: Options,
    private readonly stage: Stage,
    /** The nearest stages before it that have lanes, as far as they are known before any event has come. */
    private readonly sources: readonly Stage[],
    /** Those by which its rows leave, for a further `aggregate`. */
    private readonly ownLanes: Lanes,
    emit: (row: Row) => void,
  ) {
    this.lateness = options.lateness * 1000;
    this.saved = new SavedWindows(options, stage, sources);
    this.tally = new Tally(options, this.saved.salt);
    this.windows = new OpenWindows(options.every * 1000);
    this.counter = new Counter(options, stage, this.windows, this.tally, (time, lane) => this.closeOldest(time, lane));
    this.watermark = new Watermark(stage.id, this.lateness);
    this.handover = new Handover(stage, emit, () => this.saveWithPosition());
    this.uncommitted = new Uncommitted(stage);
    ownLanes.rewind([(this.ownLane = this.newLane())]);
    stage.gauges.set('keys', () => this.tally.keys).set('windows', () => this.windows.size);
    const state = this.saved.takeOver(() => this.state());
    if (state) this.restore(state);
  }

  /** The lanes that events have come by, or are known to. */
  get feeders(): (Lanes | undefined)[] {
    return [...this.heard.lanes, ...this.sources.map(({ lanes }) => lanes)];
  }

  add(event: WeirEvent): void {
    const ticket = currentTicket();
    if (this.ending) return;
    if (ticket?.options.isPartial) {
      this.hasPartialInput = true;
      return this.counter.countForNow(event);
    }
    const { route, isStale } = this.last && this.last.ticket === ticket ? this.last : this.beginDelivery(ticket);
    if (isStale) return this.stage.drop('read twice');
    this.stopTicks ??= every(this.stage.run.clock, TICK_MS, () => this.guard(() => this.tick()));
    if (!ticket || route.input !== 'position') return this.counter.count(event, route);
    this.uncommitted.add(event, ticket, (events) =>
      this.guard(() => {
        for (const each of events) this.counter.count(each, route);
        this.saveWithPosition();
      }),
    );
  }

  /** Gives the open windows, and whether there were any to give. */
  end(ending: 'stop' | 'end of input'): boolean {
    if (this.ending) return false;
    const { windows, watermark, handover, tally } = this;
    this.ending = ending;
    this.pause();
    // A program's own Observable that comes to an end, such as an array's, may well give the same events next time.
    if (ending === 'end of input' && this.heard.lanes.has(this.strayLane.of)) this.heard.inputs.add('pipe');
    const goesOn = this.isToBeSaved || watermark.rereads;
    if (ending === 'end of input' && this.uncommitted.isEmpty) this.closeUntil(goesOn ? watermark.timeAtEnd : Infinity);
    for (const event of this.uncommitted.events()) this.counter.countForNow(event);
    // After a stop, a part of a window that is read again must not replace the whole that an earlier run stored.
    const toGive = windows.all().filter((one) => ending !== 'stop' || one.own.keys > 0 || one.hasPartialInput);
    for (const window of toGive) {
      if (!goesOn) this.give(window);
      else if (window.end > watermark.storedBefore) handover.givePartly(tally.rowsOf(window), this.aboutRows(window));
      tally.forget(window.reread);
      window.reread = noGroups();
    }
    if (this.isToBeSaved) void this.saved.checkpoint.save();
    return toGive.length > 0;
  }

  /** For when the stage is left. If that is before its end, it can give nothing more. */
  close(): void {
    this.pause();
    if (this.ending) return;
    this.ending = 'stop';
    if (this.isToBeSaved) void this.saved.checkpoint.save();
  }

  private get isToBeSaved(): boolean {
    const { inputs } = this.heard;
    if (inputs.has('position') || this.hasPartialInput) return true;
    return inputs.has('live') && (this.ending === 'stop' || (this.ending !== undefined && !inputs.has('pipe')));
  }

  private state(): WindowState | undefined {
    if (!this.isToBeSaved) return undefined;
    const hasPosition = this.heard.inputs.has('position');
    // Unstored rows of live events become dead letters, and those of others are given again.
    const unstored = hasPosition ? this.handover.unstored : [];
    const windows = [...unstored, ...this.windows.all()].filter(({ own }) => own.keys > 0);
    if (windows.length === 0 && !hasPosition) return undefined;
    const closedBefore = hasPosition ? (unstored[0]?.start ?? this.windows.closedBefore) : -Infinity;
    return { windows: windows.map(({ start, own }) => ({ start, groups: own })), closedBefore, hasPosition };
  }

  private restore({ windows, closedBefore, hasPosition }: WindowState): void {
    this.heard.inputs.add(hasPosition ? 'position' : 'live');
    this.windows.closedBefore = closedBefore;
    for (const { start, groups } of windows) {
      this.windows.keep(Object.assign(this.windows.at(start), { own: groups }));
      this.tally.remember(groups);
    }
  }

  private saveWithPosition(): void {
    if (this.heard.inputs.has('position')) void this.saved.checkpoint.save();
  }

  /** Windows close between deliveries, since the events of one, such as a feed's page, may be in any order. */
  private beginDelivery(ticket: Ticket | undefined): { route: Route; isStale: boolean } {
    const { heard, watermark } = this;
    const { lane = this.strayLane, origins = [], input: kind = 'live', isRepeat = false } = ticket?.options ?? {};
    const input = lane.storedBefore ? 'topic' : kind;
    if (!heard.lanes.has(lane.of)) for (const lanes of [lane.of, ...this.sources.map(lanesOf)]) this.follow(lanes);
    heard.lanes.add(lane.of);
    heard.inputs.add(input);
    for (const origin of origins) {
      heard.origins.add(origin);
      if (origin.commits.source.lanes !== lane.of) continue;
      if (input === 'position') this.saved.checkpoint.include(origin.commits);
      if (input === 'file') origin.commits.defer();
    }
    const route: Route = { input, lane, time: watermark.of(lane), isRepeat };
    route.time.isLive = input === 'live';
    this.last = { ticket, route, isStale: !lane.of.current.includes(lane) };
    if (input === 'position') watermark.forgetSilence();
    this.closeDue();
    return this.last;
  }

  private follow(lanes: Lanes): void {
    const { watermark, windows, tally } = this;
    if (watermark.followed.has(lanes)) return;
    watermark.followed.add(lanes);
    lanes.watch(
      (lane) =>
        tally.isCrowded &&
        watermark.timeOf(lane) - this.lateness >= (windows.oldest?.end ?? Infinity) &&
        watermark.timeOf(lane) > watermark.time(),
      () => this.heard.lanes.has(lanes) && this.startOver(),
    );
  }

  /** The events of the open windows come again, or go to another process. */
  private startOver(): void {
    const { stage, windows } = this;
    if (this.heard.lanes.size > 1) {
      const problem = 'one of its sources went back to its last commit, and the others must too. Run it again';
      return stage.run.fail(new WeirError(`${stage.id}: ${problem}`));
    }
    for (const window of windows.closeUntil(Infinity)) this.discard(window);
    this.pause();
    this.last = this.due = undefined;
    windows.closedBefore = -Infinity;
    this.ownLanes.rewind([(this.ownLane = this.newLane())]);
  }

  private tick(): void {
    if (!this.uncommitted.isEmpty) return;
    this.watermark.tick(this.stage.run.clock.now() * 1000);
    this.closeDue();
    if (this.windows.size === 0) this.pause();
  }

  private pause(): void {
    this.stopTicks?.();
    this.stopTicks = undefined;
    this.watermark.forgetSilence();
  }

  /** Files may be in any order and overlap, so their windows stay open until the end, or until a bound is reached. */
  private closeDue(): void {
    if (this.watermark.isFinite) return;
    const time = this.watermark.time();
    if (time - this.lateness < (this.windows.oldest?.end ?? Infinity)) return;
    this.due ??= { time, barriers: [...this.heard.origins].map((origin) => origin.barrier()) };
    if (!this.due.barriers.every((isPassed) => isPassed())) return;
    const until = Math.min(this.due.time, time);
    this.due = undefined;
    this.closeUntil(until);
  }

  private closeOldest(time: number, lane: Lane): boolean {
    const until = (this.windows.oldest?.end ?? Infinity) + this.lateness;
    if (this.ending || until > Math.min(time, this.watermark.time(lane))) return false;
    this.closeUntil(until);
    return true;
  }

  private closeUntil(time: number): void {
    for (const window of this.windows.closeUntil(time - this.lateness)) this.give(window);
  }

  private give(window: Window): void {
    const { watermark, tally } = this;
    if (window.end <= watermark.storedBefore) return this.discard(window);
    tally.forget(window.own);
    tally.forget(window.reread);
    this.handover.give(tally.rowsOf(window), window, watermark.lanes, this.aboutRows(window));
    window.reread = noGroups();
    if (!this.heard.inputs.has('position')) window.own = noGroups();
  }

  private discard({ own, reread, holds }: Window): void {
    this.tally.forget(own);
    this.tally.forget(reread);
    for (const hold of holds) hold.release();
  }

  /** A later run can give a row again only if it can all of its events. */
  private aboutRows({ own }: Window): TicketOptions {
    const { inputs, origins } = this.heard;
    const ownKind = (['position', 'pipe'] as const).find((kind) => inputs.has(kind)) ?? 'live';
    const input: InputKind = own.keys > 0 ? ownKind : inputs.has('topic') ? 'position' : 'file';
    return { input, origins: [...origins], lane: this.ownLane };
  }

  private newLane(): Lane {
    const { watermark } = this;
    return {
      of: this.ownLanes,
      isCaughtUp: () => !this.ending && watermark.lanes.every((lane) => lane.isCaughtUp()),
      isFinite: () => watermark.isFinite,
      get storedBefore() {
        return watermark.rereads ? {} : undefined;
      },
    };
  }

  /** For work outside a delivery, where no caller would catch an error. */
  private guard(work: () => void): void {
    try {
      work();
    } catch (error) {
      this.stage.run.fail(error instanceof WeirError ? error : new WeirError(`${this.stage.id}: ${causeOf(error)}`));
    }
  }
}
