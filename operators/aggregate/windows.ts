import TinyQueue from 'tinyqueue';
import { holdPosition, type Hold } from '../../engine/hold.js';
import { currentTicket, type Ticket } from '../../engine/ticket.js';
import { Groups } from './tally.js';

export class Window {
  readonly groups = new Groups();
  /** On the position of each delivery that it has events from. */
  readonly holds: Hold[] = [];
  /** Some of its events exist nowhere else. */
  hasLiveEvents = false;
  private lastTicket: Ticket | undefined;

  constructor(
    readonly start: number,
    readonly end: number,
  ) {}

  /** Keeps the source of the event that is being delivered from committing it. */
  holdEvent(isLive: boolean): void {
    if (isLive) this.hasLiveEvents = true;
    else if (currentTicket() !== this.lastTicket) {
      this.lastTicket = currentTicket();
      this.holds.push(holdPosition());
    }
  }
}

/** The windows that still take events. Times are in microseconds. */
export class OpenWindows {
  private readonly byStart = new Map<number, Window>();
  private readonly inOrder = new TinyQueue<Window>([], (a, b) => a.start - b.start);
  private recent: Window | undefined;

  constructor(private readonly length: number) {}

  get size(): number {
    return this.byStart.size;
  }

  get oldest(): Window | undefined {
    return this.inOrder.peek();
  }

  /** The window for this time. If it is new, it counts as open only after `keep`. */
  at(time: number): Window {
    const { recent, length } = this;
    if (recent && time >= recent.start && time < recent.end) return recent;
    const start = time - (time % length);
    return this.byStart.get(start) ?? new Window(start, start + length);
  }

  keep(window: Window): void {
    if (window === this.recent) return;
    this.recent = window;
    if (this.byStart.has(window.start)) return;
    this.byStart.set(window.start, window);
    this.inOrder.push(window);
  }

  /** Takes out those that end by `time`, oldest first. */
  *takeUntil(time: number): Generator<Window> {
    for (let window = this.oldest; window && window.end <= time; window = this.oldest) {
      this.inOrder.pop();
      this.byStart.delete(window.start);
      this.recent = undefined;
      yield window;
    }
  }
}
