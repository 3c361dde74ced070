import TinyQueue from 'tinyqueue';
import { holdPosition, type Hold } from '../../engine/hold.js';
import { currentTicket, type Ticket } from '../../engine/ticket.js';
import { noGroups } from './tally.js';

export class Window {
  /** Counts the events that no later run reads again, and so is what a checkpoint keeps. */
  own = noGroups();
  /** Counts those that a later run does read again, such as a file's. */
  reread = noGroups();
  /** On the position of each delivery from Kafka that it has events from. */
  readonly holds: Hold[] = [];
  /** Its rows are given on a stop, although it has no `own` events. */
  hasPartialInput = false;
  private lastTicket: Ticket | undefined;

  constructor(
    readonly start: number,
    readonly end: number,
  ) {}

  /** Keeps the source of the event that is being delivered from committing it. */
  holdEvent(): void {
    if (currentTicket() === this.lastTicket) return;
    this.lastTicket = currentTicket();
    this.holds.push(holdPosition());
  }
}

/** The windows that still take events. Times are in microseconds. */
export class OpenWindows {
  /** The end of the last window that was closed. */
  closedBefore = -Infinity;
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

  /** Oldest first. */
  all(): Window[] {
    return [...this.byStart.values()].sort((a, b) => a.start - b.start);
  }

  has({ start }: Window): boolean {
    return this.byStart.has(start);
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
    if (this.has(window)) return;
    this.byStart.set(window.start, window);
    this.inOrder.push(window);
  }

  /** Takes out those that end by `time`, oldest first. */
  *closeUntil(time: number): Generator<Window> {
    for (let window = this.oldest; window && window.end <= time; window = this.oldest) {
      this.inOrder.pop();
      this.byStart.delete(window.start);
      this.recent = undefined;
      this.closedBefore = window.end;
      yield window;
    }
  }
}
