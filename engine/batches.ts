import { sizeOf, type WeirEvent } from './event.js';
import type { HoldKind, Ticket } from './ticket.js';

/**
 * Events in the form in which their sink will write them. As objects, they would take several times the memory while
 * they wait, and keep the garbage collector busy.
 */
export interface BatchBuffer<Event> {
  /** Gives the bytes that the event now takes, or 0 if it must stay as it is. */
  add(event: Event): number;
  /** The events again, for the dead letters or to find one that is at fault. */
  toEvents(): Event[];
}

/** The events of one write, and the holds on their tickets. */
export class Batch<Event extends WeirEvent> {
  /** Those that are not in the buffer. */
  readonly events: Event[] = [];
  count = 0;
  bytes = 0;
  /** What `events` take of that. */
  looseBytes = 0;
  isDue = false;
  /** Some of its events count towards back-pressure. */
  isBlocking = false;
  /** Whether its first event can be read again, and those that differ in this. They stay out of the buffer. */
  private canBeReadAgain = false;
  private readonly exceptions = new Set<Event>();
  private readonly holds: { ticket: Ticket; kind: HoldKind }[] = [];

  constructor(readonly buffer: BatchBuffer<Event> | undefined) {}

  /** Gives whether the buffer took the event. */
  add(event: Event, canBeReadAgain: boolean): boolean {
    if (this.count === 0) this.canBeReadAgain = canBeReadAgain;
    const isException = canBeReadAgain !== this.canBeReadAgain;
    const bufferedBytes = isException ? 0 : this.buffer?.add(event);
    const bytes = bufferedBytes || sizeOf(event);
    this.bytes += bytes;
    this.count++;
    if (bufferedBytes) return true;
    this.events.push(event);
    if (isException) this.exceptions.add(event);
    this.looseBytes += bytes;
    return false;
  }

  hold(ticket: Ticket, kind: HoldKind): void {
    const last = this.holds.at(-1);
    if (last?.ticket === ticket && last.kind === kind) return;
    ticket.take(kind);
    this.holds.push({ ticket, kind });
    if (kind === 'queue') this.isBlocking = true;
  }

  release(): void {
    for (const { ticket, kind } of this.holds) ticket.release(kind);
  }

  allEvents(): Event[] {
    return this.buffer?.toEvents().concat(this.events) ?? this.events;
  }

  /** Those that no later run can read again. */
  irreplaceableEvents(): Event[] {
    return this.canBeReadAgain ? [...this.exceptions] : this.allEvents().filter((event) => !this.exceptions.has(event));
  }
}
